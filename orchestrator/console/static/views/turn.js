// One task in a conversation: its goal, what it asks, its answer, and the way to its details.
import { filesOf } from "../model/conversation.js";
import { endingOf } from "../model/ending.js";
import { ago, counted, spending, stateLabel } from "../model/format.js";
import { textOf } from "../model/parts.js";
import { isWaiting, titleOf, updatedAt } from "../model/summary.js";
import { address, go } from "../routes.js";
import { html, useEffect, useMemo, useNow, useRef, useState } from "../view.js";
import { Answer } from "./answer.js";
import { File, Text } from "./content.js";
import { Icon } from "./icons.js";
import { OutsideQuestion, Question } from "./question.js";
import { TurnActions } from "./turn_actions.js";
import { TurnDetails } from "./turn_details.js";
import { useTask } from "./watching.js";
import { Empty, Facts, Loading, Problem, StateIcon, toneOf } from "./widgets.js";

const TASK_NOT_FOUND = -32001;
const GOAL_CHARACTERS = 1200;
const SHOWN_STEPS = 12;

const troubleOf = (error) => (error?.passing ? `${error.message} Trying again…` : error?.message);

/** What stands for a task that the page does not have. */
export function Unread({ error }) {
  if (error?.code !== TASK_NOT_FOUND) {
    return error ? html`<${Problem} text=${troubleOf(error)} />` : html`<${Loading} />`;
  }
  return html`
    <${Empty} title="There is no such task">It was removed, or it belongs to someone else.<//>
  `;
}

/** `options`, `retried` and `retry` are from `relate`. A `forwarded` task has no retry or review. */
export function Turn({ id, stepId, tasks, options, retried, retry, forwarded }) {
  const { run, error } = useTask(tasks, id);
  const article = useRef();
  const [open, setOpen] = useState(Boolean(stepId));
  useEffect(() => void (stepId && setOpen(true)), [stepId]);
  if (!run) return html`<${Unread} error=${error} />`;

  async function send(reply) {
    // The question's form is about to go, and the focus would go with it.
    article.current.focus({ preventScroll: true });
    await tasks.answer(id, reply);
  }
  const asked = (each) =>
    each.id
      ? html`<${Question} key=${each.id} taskId=${id} question=${each} send=${send} />`
      : html`<${OutsideQuestion} key=${each.at} taskId=${id} text=${each.text} send=${send} />`;
  function toggle() {
    if (stepId) go("tasks", id);
    setOpen(!open);
  }
  const name = titleOf(run.task).slice(0, 80);
  return html`
    <article class="turn" ref=${article} tabindex="-1" data-task=${id} aria-label=${name}>
      <${Goal} task=${run.task} options=${options} retried=${retried} />
      ${run.exchanges.map((exchange) => html`<${Exchange} ...${exchange} />`)}
      ${!run.ended && html`<${Doing} run=${run} />`}
      <${Answer} run=${run} forwarded=${forwarded} />
      <div class="stack" aria-live="polite">${run.questions.map(asked)}</div>
      <${Failure} run=${run} forwarded=${forwarded} />
      <${Problem} text=${troubleOf(error)} />
      <footer class="row wrap">
        <${Standing} run=${run} />
        <div class="row push">
          <${TurnActions} run=${run} tasks=${tasks} retry=${retry} final=${forwarded} />
          <button type="button" class="plain opener" aria-expanded=${open} onClick=${toggle}>
            Details<${Icon} name="chevron" />
          </button>
        </div>
      </footer>
      ${open && html`<${TurnDetails} run=${run} stepId=${stepId} forwarded=${forwarded} />`}
    </article>
  `;
}

function Goal({ task, options: { agent, approve } = {}, retried }) {
  const files = useMemo(
    () => filesOf(task).map((part) => html`<${File} part=${part} />`),
    [task.id],
  );
  const facts = [
    retried && html`<a href=${address("tasks", retried)}>A retry of an earlier turn</a>`,
    agent && `Sent to ${agent}`,
    approve && "Approve the plan first",
  ];
  return html`
    <header class="goal">
      <div class="bubble stack"><${Text} text=${titleOf(task)} limit=${GOAL_CHARACTERS} /></div>
      ${files.length > 0 && html`<div class="row wrap end">${files}</div>`}
      ${facts.some(Boolean) && html`<${Facts} items=${facts} />`}
    </header>
  `;
}

const Exchange = ({ question, words }) => html`
  <div class="exchange">
    <details>
      <summary class="row">
        <${Icon} name="chevron" />
        <span class="clip">${question.text.slice(0, 300).split("\n")[0]}</span>
      </summary>
      <${Text} text=${question.text} />
    </details>
    <div class="bubble stack"><${Text} text=${words} limit=${GOAL_CHARACTERS} /></div>
  </div>
`;

/** The steps at a glance, and what goes on outside them: planning, reviewing, loading a model. */
function Doing({ run: { loading, note, plan, state, task } }) {
  const starting = !plan.length && ["submitted", "working"].includes(state);
  const text = loading?.text || note || (starting && "Working");
  const chip = (step) => html`
    <a class="chip" href=${address("tasks", task.id, step.id)}>
      <${StateIcon} state=${step.state} />${step.id}
    </a>
  `;
  const { total, done } = loading ?? {};
  const begun = plan.some((step) => step.spans.length) ? plan : [];
  return html`
    <div class="doing row wrap">
      ${begun.slice(0, SHOWN_STEPS).map(chip)}
      ${begun.length > SHOWN_STEPS && html`<small>and ${begun.length - SHOWN_STEPS} more</small>`}
      ${
        text &&
        html`
        <p class="row muted" role="status"><${StateIcon} state="running" />${text}</p>
        ${total > 0 && html`<progress max=${total} value=${done} aria-label=${text} />`}
      `
      }
    </div>
  `;
}

function Failure({ run, forwarded }) {
  const reason = textOf(run.task.status.message?.parts) || "It gave no reason.";
  // A denial is the person's own choice, and is in the turn already.
  if (run.state === "denied" && !run.exchanges.length)
    return html`<p class="text muted">${reason}</p>`;
  const told = !forwarded && endingOf(run)?.outcome === "not-found";
  return html`<${Problem} text=${["failed", "rejected"].includes(run.state) && !told && reason} />`;
}

function Standing({ run }) {
  const now = useNow(true, 30_000);
  const updated = updatedAt(run.task);
  const anothers = run.questions.length > 0 && run.questions.every((each) => each.approver);
  const facts = [
    html`<span title=${new Date(updated * 1000).toLocaleString()}>${ago(updated, now)}</span>`,
    run.plan.length > 1 && counted(run.plan.length, "step"),
    ...spending(run.task.metadata.usage),
  ];
  return html`
    <span class="standing ${toneOf(run.state)}" role="status" aria-label="Task state">
      ${anothers && isWaiting(run.state) ? "Waiting" : stateLabel(run.state)}
    </span>
    <${Facts} items=${facts} />
  `;
}
