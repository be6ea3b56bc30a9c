// The plan as a graph and as a timeline, and the step that is open.
import { counted, duration } from "../model/format.js";
import { layOut } from "../model/layout.js";
import { extentOf, isActive, secondsOf, withParts } from "../model/run.js";
import { stepAddress } from "../routes.js";
import { html, useEffect, useMemo, useNow, useRef, useState } from "../view.js";
import { StepDetails } from "./step.js";
import { Panel, StateIcon, toneOf } from "./widgets.js";

const SMALLEST_SCALE = 0.7;

export function PlanPanels({ run, stepId }) {
  const now = useNow(run.plan.some(isActive));
  const done = run.plan.filter((step) => step.state === "completed").length;
  const progress = html`<small>${done} of ${counted(run.plan.length, "step")} done</small>`;
  const layouts = useMemo(
    () => [true, false].map((across) => layOut(run.plan, across)),
    [run.plan],
  );
  const begun = run.replaced.length > 0 || run.plan.some((step) => step.spans.length);
  const open = run.steps.get(stepId);
  /** A step's link opens it, or closes it if it is open. */
  const link = ({ id }) => ({
    href: stepAddress(run.task.id, id === stepId ? "" : id),
    "aria-current": id === stepId ? "true" : undefined,
  });
  return html`
    <div class="plan">
      <${Panel} title="Plan" aside=${progress}>
        <${Graph} run=${run} layouts=${layouts} now=${now} link=${link} />
      <//>
      ${open && html`<${StepDetails} key=${open.id} run=${run} step=${open} now=${now} />`}
      ${(begun || !layouts[0]) && html`<${Timeline} run=${run} now=${now} link=${link} />`}
    </div>
  `;
}

function useWidth(element) {
  const [width, setWidth] = useState(0);
  useEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(entry.contentRect.width));
    observer.observe(element.current);
    return () => observer.disconnect();
  }, []);
  return width;
}

function Graph({ run, layouts: [across, down], now, link }) {
  const frame = useRef();
  const room = useWidth(frame);
  let drawing = null;
  if (!across) {
    drawing = html`<p class="muted">Too large to draw. The timeline has every step.</p>`;
  } else if (room) {
    const fits = across.width * SMALLEST_SCALE <= room || across.width <= down.width;
    const { width, height, places, arrows } = fits ? across : down;
    const zoom = Math.min(Math.max(room / width, SMALLEST_SCALE), 1);
    const arrow = ({ from, to, path }) => {
      const used =
        run.steps.get(from).state === "completed" && run.steps.get(to).state !== "pending";
      return html`<path d=${path} class=${used ? "used" : ""} marker-end="url(#head)" />`;
    };
    const node = (step, index) =>
      html`<${Node} key=${step.id} step=${step} place=${places[index]} now=${now} link=${link} />`;
    drawing = html`
      <div class="drawing" style=${{ width: `${width}px`, height: `${height}px`, zoom: `${zoom}` }}>
        <svg width=${width} height=${height} aria-hidden="true">
          <marker id="head" refY="2" markerWidth="4" markerHeight="4" orient="auto">
            <path d="M0 0L4 2L0 4z" />
          </marker>
          ${arrows.map(arrow)}
        </svg>
        ${run.plan.map(node)}
      </div>
    `;
  }
  return html`<div class="graph" ref=${frame}>${drawing}</div>`;
}

function Node({ step, place, now, link }) {
  const seconds = secondsOf(step, now);
  const done = step.parts.filter((part) => part.state === "completed").length;
  const box = Object.entries(place).map(([name, value]) => [name, `${value}px`]);
  return html`
    <a
      class="node ${toneOf(step.state)}"
      style=${Object.fromEntries(box)}
      title=${step.needs.length ? `${step.id}, after ${step.needs.join(", ")}` : step.id}
      ...${link(step)}
    >
      <${StateIcon} state=${step.state} />
      <strong>${step.id}</strong>
      <small class="agent clip">
        ${step.parts.length > 0 && `${done}/${step.parts.length} · `}${step.agent}
      </small>
      <small class="time">${seconds !== null && duration(seconds)}</small>
    </a>
  `;
}

function Timeline({ run, now, link }) {
  const steps = [...run.replaced, ...run.plan.flatMap(withParts)];
  const extent = extentOf(steps, now);
  const length = extent ? Math.max(extent.to - extent.from, 0.001) : 0;
  const percent = (seconds) => `${(100 * seconds) / length}%`;
  const bar = ({ state, outcome, from, to = now }) => html`
    <span
      class="bar ${state} ${toneOf(outcome ?? state)}"
      title="${state === "waiting" ? "Waited" : "Ran"} for ${duration(to - from)}"
      style=${{ left: percent(from - extent.from), width: percent(Math.max(to - from, 0)) }}
    />
  `;
  const row = (step) => {
    const seconds = secondsOf(step, now);
    const current = run.steps.get(step.id) === step;
    return html`
      <li>
        <a class=${step.whole ? "part" : ""} ...${current ? link(step) : {}}>
          <span class="row">
            <${StateIcon} state=${step.state} />
            <span>${step.id}${!current && html` <small>earlier plan</small>`}</span>
          </span>
          <span class="track">${step.spans.map(bar)}</span>
          <small>${seconds !== null && duration(seconds)}</small>
        </a>
      </li>
    `;
  };
  return html`
    <${Panel} title="Timeline" aside=${extent && html`<small>${duration(length)} in all</small>`}>
      <ul class="timeline">${steps.map(row)}</ul>
    <//>
  `;
}
