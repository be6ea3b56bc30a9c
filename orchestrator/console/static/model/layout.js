// Where a plan's steps and arrows go.
import { Graph, layout } from "../vendor/dagre.js";

// A step's id is in a monospaced font, so its box can be made to hold all of it.
const LETTER = { width: 7.9, height: 18 };
const LINE_LETTERS = { least: 15, most: 26 };
const PADDING = { width: 54, height: 42 };
const ARROWHEAD = 7;
const MAX_STEPS = 100;
const MAX_ARROWS = 300;

function boxFor(steps) {
  const letters = ({ id }) => id.length + (id.match(/[\u1100-\uffff]/g)?.length ?? 0);
  const longest = Math.max(...steps.map(letters), LINE_LETTERS.least);
  const lines = Math.ceil(longest / LINE_LETTERS.most);
  return {
    width: PADDING.width + Math.ceil(Math.ceil(longest / lines) * LETTER.width),
    height: PADDING.height + lines * LETTER.height,
  };
}

/** Null for a plan that is too large to read as a graph, or to lay out quickly. */
export function layOut(steps, across) {
  // Indexes name the nodes, since a step may be called `__proto__`.
  const index = new Map(steps.map((step, number) => [step.id, String(number)]));
  const arrows = steps.flatMap((step) =>
    step.needs.filter((need) => index.has(need)).map((need) => [need, step.id]),
  );
  if (steps.length > MAX_STEPS || arrows.length > MAX_ARROWS) return null;

  const box = boxFor(steps);
  const graph = new Graph();
  const spacing = { nodesep: 14, edgesep: 10, ranksep: across ? 52 : 36, marginx: 4, marginy: 4 };
  graph.setGraph({ rankdir: across ? "LR" : "TB", ...spacing });
  for (const name of index.values()) graph.setNode(name, { ...box });
  for (const [from, to] of arrows) graph.setEdge(index.get(from), index.get(to), {});
  layout(graph);

  const centre = (id) => graph.node(index.get(id));
  const half = (across ? box.width : box.height) / 2;
  const along = ({ x, y }, by) => (across ? { x: x + by, y } : { x, y: y + by });
  const path = (from, to) => {
    // Dagre's points alternate between gaps and ranks. Those in ranks steer around other steps.
    const { points } = graph.edge(index.get(from), index.get(to));
    const bends = points.slice(1, -1).filter((_, number) => number % 2);
    const past = bends.flatMap((bend) => [along(bend, -half), along(bend, half)]);
    const [start, end] = [along(centre(from), half), along(centre(to), -half - ARROWHEAD)];
    return curve([start, ...past, end], across);
  };
  return {
    width: graph.graph().width,
    height: graph.graph().height,
    places: steps.map(({ id }) => ({
      left: centre(id).x - box.width / 2,
      top: centre(id).y - box.height / 2,
      ...box,
    })),
    arrows: arrows.map(([from, to]) => ({ from, to, path: path(from, to) })),
  };
}

function curve([first, ...rest], across) {
  let last = first;
  const pieces = rest.map((next) => {
    const [x, y] = [(last.x + next.x) / 2, (last.y + next.y) / 2];
    const handles = across ? [x, last.y, x, next.y] : [last.x, y, next.x, y];
    last = next;
    return `C${handles.join(" ")} ${next.x} ${next.y}`;
  });
  return `M${first.x} ${first.y}${pieces.join("")}`;
}
