// A context's page: its turns from the first to the last, and the box for the next goal.
import { relate } from "../model/conversation.js";
import { counted } from "../model/format.js";
import { rowOf } from "../model/summary.js";
import { html, useEffect, useEvent, useRef, useState, useTitle } from "../view.js";
import { Composer } from "./composer.js";
import { Turn, Unread } from "./turn.js";
import { useListing, useTask } from "./watching.js";
import { Empty, Loading, Problem } from "./widgets.js";

const TURNS = 10;
const NEAR_THE_END_PIXELS = 40;

const needsYou = (run) => run.questions.some((question) => !question.approver);

/** `id` is the task to scroll to. */
export function ConversationPage({ id, stepId, session }) {
  const { run, error } = useTask(session.tasks, id, "moved");
  if (run) {
    const { contextId } = run.task;
    return html`<${Conversation} key=${contextId} ...${{ contextId, id, stepId, session }} />`;
  }
  if (session.tasks.mayRead) return html`<${Unread} error=${error} />`;
  return html`
    <${Empty} title="This task cannot be shown">
      Without the scope tasks:read, a task is shown only in the tab that started it, until a reload.
    <//>
  `;
}

function Conversation({ contextId, id, stepId, session }) {
  const { tasks } = session;
  const listing = useListing(tasks, "tasks", { context: contextId }, Infinity);
  // A turn that has been shown stays, whatever is added after it.
  const opened = useRef(new Set()).current;
  const [, redraw] = useState();
  const open = (some) => some.forEach((each) => opened.add(each));
  const list = useRef();

  // A task that was just sent is shown before the listing has it.
  const sent = [...tasks.sent, tasks.get(id).run.task].filter(
    (each) => each.contextId === contextId,
  );
  const rows = [...(listing.rows?.toReversed() ?? []), ...sent.map(rowOf)];
  const ids = [...new Set(rows.map((row) => row.id))];
  const listed = !tasks.mayRead || Boolean(listing.rows);
  const at = ids.indexOf(id);
  if (listed) open([...ids.slice(at, at + TURNS), ...ids.slice(-TURNS)]);
  const shown = listed ? ids.filter((each) => opened.has(each)) : [id];
  const runs = shown.map((each) => tasks.get(each).run).filter(Boolean);
  const turns = relate(runs.map((run) => run.task));
  // A task that went to an agent's own address names its agent in no part of its message.
  for (const { id: each, address: agent } of rows) {
    if (agent && turns.has(each)) turns.set(each, { options: { agent }, forwarded: true });
  }
  const ready = listed && shown.every((each) => tasks.get(each).run || tasks.get(each).error);

  const title = rows[0].title || "Untitled task";
  const asking = runs.some(needsYou) ? "Needs you: " : "";
  useTitle(asking + title.slice(0, 60));
  const last = listed && tasks.get(ids.at(-1)).run;
  useScrolling(list, { id, stepId, ready, live: id === ids.at(-1) && !last?.ended });

  function earlier(each) {
    const place = ids.indexOf(each);
    if (!listed || place === 0 || opened.has(ids[place - 1])) return null;
    function onClick() {
      open(ids.slice(0, place).slice(-TURNS));
      redraw({});
    }
    return html`<button type="button" class="plain" onClick=${onClick}>Show earlier turns</button>`;
  }
  const turn = (each) => [
    earlier(each),
    html`
      <${Turn}
        key=${each}
        id=${each}
        stepId=${each === id ? stepId : undefined}
        tasks=${tasks}
        ...${turns.get(each)}
      />
    `,
  ];
  // The next turn is told only of those that have ended, and takes its options from the last.
  let wait = last && needsYou(last) ? "Reply above first" : "Waiting for the answer";
  if (last?.ended) wait = "";
  return html`
    <div class="conversation">
      <header class="row">
        <h1 class="clip" dir="auto">${title.slice(0, 300)}</h1>
        ${ids.length > 1 && html`<small>${counted(ids.length, "turn")}</small>`}
      </header>
      <div class="turns" ref=${list}>
        ${listed || listing.error ? shown.flatMap(turn) : html`<${Loading} />`}
        ${!listed && html`<${Problem} text=${listing.error} />`}
      </div>
      ${
        tasks.mayRun &&
        html`
        <footer>
          <${Composer}
            session=${session}
            contextId=${contextId}
            label="Follow-up"
            placeholder="Follow up"
            kept=${turns.get(ids.at(-1))?.options}
            wait=${wait}
          />
        </footer>
      `
      }
    </div>
  `;
}

/** Go to the turn `id` once. While the reader stays at the end, keep the end in view. */
function useScrolling(list, { id, stepId, ready, live }) {
  const place = useRef({ following: false, top: 0, height: 0, at: null }).current;
  const page = document.documentElement;
  const remember = () => Object.assign(place, { top: scrollY, height: page.scrollHeight });
  function toEnd() {
    scrollTo(0, page.scrollHeight);
    remember();
  }
  useEffect(() => {
    if (!ready || place.at === id) return;
    Object.assign(place, { at: id, following: live && !stepId });
    if (place.following) toEnd();
    else
      document
        .querySelector(stepId ? ".step" : `[data-task="${CSS.escape(id)}"]`)
        ?.scrollIntoView();
  }, [id, ready]);
  useEffect(() => {
    const observer = new ResizeObserver(() => place.following && toEnd());
    observer.observe(list.current);
    return () => observer.disconnect();
  }, []);
  useEvent(window, "scroll", () => {
    const left = page.scrollHeight - innerHeight - scrollY;
    // A page whose height has changed may have scrolled up by itself.
    const readerWentUp = scrollY < place.top && page.scrollHeight === place.height;
    if (readerWentUp && left > 1) place.following = false;
    else if (scrollY > place.top && left < NEAR_THE_END_PIXELS) place.following ||= live;
    remember();
  });
  // The browser would glide to where the end was, and a growing page would have left it behind.
  useEvent(document, "keydown", (event) => {
    const typing = event.target.closest("input, textarea, select, dialog");
    if (event.key !== "End" || event.shiftKey || typing || !live) return;
    event.preventDefault();
    place.following = true;
    toEnd();
  });
  // What the reader opens must not move from under them.
  useEvent(document, "click", ({ target }) => {
    if (target.closest(".turns :is(a, summary, button):not(.question *)")) place.following = false;
  });
}
