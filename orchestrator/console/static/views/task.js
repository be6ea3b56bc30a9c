// One task's page.
import { spending } from "../model/format.js";
import { contentsOf, jsonOf, textOf } from "../model/parts.js";
import { isDraft, Run } from "../model/run.js";
import { titleOf } from "../model/summary.js";
import { announce, follow } from "../network/a2a.js";
import { html, useEffect, useRef, useState, useTitle, useVisible } from "../view.js";
import { Composer } from "./composer.js";
import { Contents, Copy, Downloads, Text } from "./content.js";
import { PlanPanels } from "./plan.js";
import { Question } from "./question.js";
import { Review } from "./review.js";
import { TaskHeader } from "./task_header.js";
import { Empty, Loading, Panel, Problem, StateIcon } from "./widgets.js";

const TASK_NOT_FOUND = -32001;
const SHOWN_ACTIVITY = 500;

function useRun(id) {
  const latest = useRef(null);
  const [view, setView] = useState({});
  const visible = useVisible();
  useEffect(() => {
    if (!visible || latest.current?.ended) return undefined;
    const stop = new AbortController();
    let frame = 0;
    // However fast events come, the page is drawn once a frame.
    function draw(error) {
      cancelAnimationFrame(frame);
      frame = requestAnimationFrame(() => {
        setView({ run: latest.current, error });
        if (latest.current) announce(latest.current.task);
      });
    }
    function onEvent(event) {
      if (event.task) latest.current = new Run(event.task);
      else latest.current.apply(event);
      draw();
      return latest.current.ended;
    }
    follow(id, { signal: stop.signal, onEvent, onError: draw });
    return () => stop.abort();
  }, [id, visible]);
  return view;
}

export function TaskPage({ id, stepId, session }) {
  const { run, error } = useRun(id);
  const asking = run?.questions.length ? "Needs you: " : "";
  useTitle(run ? asking + titleOf(run.task).slice(0, 60) : "Task");

  if (error?.code === TASK_NOT_FOUND) {
    return html`
      <${Empty} title="There is no such task">It was removed, or it belongs to someone else.<//>
    `;
  }
  const trouble = error?.passing ? `${error.message} Trying again…` : error?.message;
  if (!run) return error ? html`<${Problem} text=${trouble} />` : html`<${Loading} />`;

  const { task } = run;
  const mayRun = session.scopes.includes("tasks:run");
  const failed = ["failed", "rejected"].includes(run.state);
  return html`
    <div class="page">
      <${TaskHeader} run=${run} mayRun=${mayRun} facts=${spending(task.metadata.usage)} />
      <${Problem} text=${trouble} />
      <${Problem} text=${failed && (textOf(task.status.message?.parts) || "It gave no reason.")} />
      <div class="stack" aria-live="polite">
        ${run.questions.map(
          (question) => html`<${Question} key=${question.id} task=${task} question=${question} />`,
        )}
      </div>
      <${Answer} run=${run} />
      <${Drafts} artifacts=${task.artifacts.filter(isDraft)} />
      <${Doing} run=${run} />
      ${run.plan.length > 0 && html`<${PlanPanels} run=${run} stepId=${stepId} />`}
      ${run.verdicts.length > 0 && html`<${Review} taskId=${id} run=${run} />`}
      <${Artifacts} artifacts=${task.artifacts.filter((each) => !isDraft(each))} />
      <${Activity} entries=${run.activity} />
      ${
        run.ended &&
        mayRun &&
        html`
        <${Composer}
          session=${session}
          contextId=${task.contextId}
          label="Follow-up"
          placeholder="Follow up on this task"
        />
      `
      }
    </div>
  `;
}

function Answer({ run }) {
  const answer = run.artifact("answer");
  if (!answer) return null;
  const text = () =>
    contentsOf(answer.parts)
      .filter((content) => !content.file)
      .map((content) => content.text ?? jsonOf(content))
      .join("\n\n");
  const title = run.state === "completed" ? "Answer" : "Best attempt";
  return html`
    <${Panel} title=${title} aside=${html`<${Copy} label="Copy the answer" text=${text} />`}>
      <div class="body answer"><${Contents} parts=${answer.parts} /></div>
    <//>
  `;
}

const Drafts = ({ artifacts }) =>
  artifacts
    .filter((each) => each.parts.some((part) => part.text))
    .map(
      ({ artifactId, parts }) => html`
        <${Panel} key=${artifactId} title="Step ${artifactId} is writing">
          <div class="body draft"><${Contents} parts=${parts} /></div>
        <//>
      `,
    );

/** What goes on outside the steps: waiting for a turn, planning, reviewing, loading a model. */
function Doing({ run: { loading, note, plan, state } }) {
  const starting = !plan.length && ["submitted", "working"].includes(state);
  const text = loading?.text || note || (starting && "Starting");
  if (!text) return null;
  return html`
    <div class="notice tone-busy" role="status">
      <${StateIcon} state="running" />
      <p class="text">${text}</p>
      ${loading?.total > 0 && html`<progress max=${loading.total} value=${loading.done} />`}
    </div>
  `;
}

const Artifacts = ({ artifacts }) =>
  artifacts.length > 0 &&
  html`
    <${Panel} title="Artifacts">
      <div class="body row wrap">
        ${artifacts.map((each) => html`<${Downloads} key=${each.artifactId} artifact=${each} />`)}
      </div>
    <//>
  `;

function Activity({ entries }) {
  const [open, setOpen] = useState(false);
  const earlier = entries.length - SHOWN_ACTIVITY;
  const line = ({ by, text }) => html`
    <li class="by-${by}"><${Text} text=${by === "you" ? `You: ${text}` : text} /></li>
  `;
  return html`
    <details class="panel activity" onToggle=${(event) => setOpen(event.target.open)}>
      <summary>Activity <small>${entries.length}</small></summary>
      ${
        open &&
        html`
        <ol class="body">
          ${earlier > 0 && html`<li>The task's JSON has ${earlier} earlier events.</li>`}
          ${entries.slice(-SHOWN_ACTIVITY).map(line)}
        </ol>
      `
      }
    </details>
  `;
}
