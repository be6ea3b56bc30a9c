// The list beside every page: a row for each conversation, which the network searches.
import { ago, counted, stateLabel } from "../model/format.js";
import { rowOf, stateOfRow } from "../model/summary.js";
import { address } from "../routes.js";
import { html, useNow, useState } from "../view.js";
import { queryOf, TaskFilters } from "./task_filters.js";
import { useListing } from "./watching.js";
import { Empty, Loading, Problem, StateIcon } from "./widgets.js";

const PAGE = 30;

/** `current` is the id of the task that is open. */
export function TaskList({ tasks, current }) {
  const [{ q, state, count }, setWanted] = useState({ q: "", state: "", count: PAGE });
  const found = useListing(tasks, "conversations", queryOf(q, state), count);
  const now = useNow(true, 30_000);

  const open = tasks.get(current).run?.task.contextId;
  const row = ({ context_id: context, title, tasks: turns, task }) => {
    const shown = stateOfRow(task);
    const roles = shown === "waiting" ? ` for ${task.waits_for.join(", ")}` : "";
    const facts = [stateLabel(shown) + roles, ago(Date.parse(task.updated_at) / 1000, now)];
    if (turns > 1) facts.push(counted(turns, "turn"));
    const here = context === open || task.id === current;
    return html`
      <li key=${context}>
        <a href=${address("tasks", task.id)} aria-current=${here ? "page" : undefined}>
          <${StateIcon} state=${shown} />
          <span class="clip" dir="auto">${title || "Untitled task"}</span>
          <small>${facts.join(" · ")}</small>
        </a>
      </li>
    `;
  };
  const rows = tasks.mayRead ? found.rows : conversationsOf(tasks.sent);
  let nothing = html`<${Empty} title="No tasks yet">Yours will be listed here.<//>`;
  if (state || q) nothing = html`<${Empty} title="No task matches">Try other words or states.<//>`;
  if (!rows) nothing = !found.error && html`<${Loading} />`;

  const filter = (change) => setWanted({ q, state, count: PAGE, ...change });
  const filters = html`<div class="row"><${TaskFilters} ...${{ q, state, filter }} /></div>`;
  const unlisted = html`
    <p class="row muted">
      Your tasks stay here until you reload. To list them all, you need the scope tasks:read.
    </p>
  `;
  return html`
    <section class="tasks" aria-label="Tasks">
      ${tasks.mayRead ? filters : unlisted}
      <div class="scroll">
        <${Problem} text=${found.error} />
        ${rows?.length ? html`<ul>${rows.map(row)}</ul>` : nothing}
        ${
          found.more &&
          html`
          <button type="button" class="plain" onClick=${() => filter({ count: count + PAGE })}>
            Show older tasks
          </button>
        `
        }
      </div>
    </section>
  `;
}

/** These tasks, oldest first, as the network would list them. */
function conversationsOf(sent) {
  const rows = new Map();
  for (const task of sent.map(rowOf)) {
    const { context_id } = task;
    const { title, tasks } = rows.get(context_id) ?? { title: task.title, tasks: 0 };
    rows.delete(context_id);
    rows.set(context_id, { context_id, title, tasks: tasks + 1, task });
  }
  return [...rows.values()].reverse();
}
