// A task's goal and state, and what can be done to it.
import { ago } from "../model/format.js";
import { contentOf, fieldOf, textOf } from "../model/parts.js";
import { titleOf, updatedAt } from "../model/summary.js";
import { call, sendMessage } from "../network/a2a.js";
import { address, go } from "../routes.js";
import { html, useAction, useMemo, useNow, useState } from "../view.js";
import { Copy, File, save, Text } from "./content.js";
import { Icon } from "./icons.js";
import { Badge, Confirm, Facts, IconButton, Problem } from "./widgets.js";

const TITLE_CHARACTERS = 180;

export function TaskHeader({ run, mayRun, facts }) {
  const { task } = run;
  const { parts } = task.history[0];
  const title = titleOf(task);
  const long = title.length > TITLE_CHARACTERS;
  const files = useMemo(() => parts.filter((part) => contentOf(part).file), [task.id]);
  const retried = fieldOf(parts, "retry");
  const now = useNow(true, 30_000);
  const updated = updatedAt(task);
  const when = html`
    <span title=${new Date(updated * 1000).toLocaleString()}>${ago(updated, now)}</span>
  `;
  const original = retried && html`<a href=${address("tasks", retried)}>A retry of this task</a>`;
  const download = () => save(`task-${task.id}.json`, JSON.stringify(task, null, 2));
  return html`
    <header class="task-header stack">
      <h1 dir="auto">${long ? `${title.slice(0, TITLE_CHARACTERS)}…` : title}</h1>
      ${long && html`<details><summary>The whole goal</summary><${Text} text=${title} /></details>`}
      ${
        files.length > 0 &&
        html`<div class="row wrap">${files.map((part) => html`<${File} part=${part} />`)}</div>`
      }
      <div class="row wrap">
        <span role="status" aria-label="Task state"><${Badge} state=${run.state} /></span>
        <${Facts} items=${[when, ...facts, original]} />
        <div class="row push">
          <${Copy} label="Copy the task's id" text=${() => task.id} />
          <${IconButton} icon="download" label="Download the task as JSON" onClick=${download} />
          ${mayRun && !run.ended && html`<${Cancel} task=${task} />`}
        </div>
        ${mayRun && run.ended && run.state !== "completed" && html`<${Retry} task=${task} />`}
      </div>
    </header>
  `;
}

function Cancel({ task }) {
  const [asking, setAsking] = useState(false);
  const action = useAction();
  return html`
    <button type="button" onClick=${() => setAsking(true)}>Cancel</button>
    ${
      asking &&
      html`
      <${Confirm}
        title="Cancel this task?"
        verb="Cancel the task"
        action=${action}
        onConfirm=${() => action.run(() => call("CancelTask", { id: task.id }))}
        onClose=${() => setAsking(false)}
      >
        Its running steps are stopped. A retry keeps the ones that finished.
      <//>
    `
    }
  `;
}

function Retry({ task }) {
  const action = useAction();
  async function retry() {
    const goal = textOf(task.history[0].parts);
    const parts = [...(goal ? [{ text: goal }] : []), { data: { retry: task.id } }];
    go("tasks", (await sendMessage(parts, { contextId: task.contextId })).id);
  }
  return html`
    <button class="primary" disabled=${action.busy} onClick=${() => action.run(retry)}>
      <${Icon} name="retry" />Retry
    </button>
    <${Problem} text=${action.error} />
  `;
}
