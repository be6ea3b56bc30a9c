// What can be done to a turn: copy its answer, cancel it, retry it.
import { contentsOf, jsonOf } from "../model/parts.js";
import { address, go } from "../routes.js";
import { html, useAction, useState } from "../view.js";
import { Icon } from "./icons.js";
import { Confirm, Copy, Problem } from "./widgets.js";

/** `retry` is the id of the task's retry, if it has one. A `final` one can have none. */
export function TurnActions({ run, tasks, retry, final }) {
  const { task } = run;
  if (!run.ended) return tasks.mayRun && html`<${Cancel} task=${task} tasks=${tasks} />`;
  const written = contentsOf(run.artifact("answer")?.parts).filter((content) => !content.file);
  const text = () => written.map((content) => content.text ?? jsonOf(content)).join("\n\n");
  const mayRetry = tasks.mayRun && run.state !== "completed" && !retry && !final;
  return html`
    ${retry && html`<a href=${address("tasks", retry)}>See its retry</a>`}
    ${mayRetry && html`<${Retry} task=${task} tasks=${tasks} />`}
    ${written.length > 0 && html`<${Copy} label="Copy the answer" text=${text} />`}
  `;
}

function Cancel({ task, tasks }) {
  const [asking, setAsking] = useState(false);
  return html`
    <button type="button" class="plain" onClick=${() => setAsking(true)}>Cancel</button>
    ${
      asking &&
      html`
      <${Confirm}
        title="Cancel this task?"
        verb="Cancel the task"
        onConfirm=${() => tasks.cancel(task.id)}
        onClose=${() => setAsking(false)}
      >
        Its running steps are stopped. A retry keeps the ones that finished.
      <//>
    `
    }
  `;
}

function Retry({ task, tasks }) {
  const action = useAction();
  const retry = async () => go("tasks", (await tasks.send([{ data: { retry: task.id } }])).id);
  return html`
    <${Problem} text=${action.error} />
    <button type="button" disabled=${action.busy} onClick=${() => action.run(retry)}>
      <${Icon} name="retry" />Retry
    </button>
  `;
}
