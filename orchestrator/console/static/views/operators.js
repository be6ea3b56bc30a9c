// The operators' pages, and the list of everyone's tasks.
import { ago, money, stateLabel } from "../model/format.js";
import { othersState, stateOfRow } from "../model/summary.js";
import { list } from "../network/listing.js";
import { address } from "../routes.js";
import { html, useDraft, useNow, useState, useTitle } from "../view.js";
import { OperatedTask } from "./operated_task.js";
import { Spend } from "./spend.js";
import { queryOf, TaskFilters } from "./task_filters.js";
import { usePolled } from "./watching.js";
import { Empty, Heading, IconButton, Loading, Problem, StateIcon, toneOf } from "./widgets.js";

const PAGE = 50;

export function OperatorsPage({ session, route: { page, id, step } }) {
  if (!session.scopes.includes("tasks:operate")) {
    return html`<${Empty} title="This is for operators">It needs the scope tasks:operate.<//>`;
  }
  if (page === "operators" && id) return html`<${OperatedTask} id=${id} stepId=${step} />`;
  const tab = (name, label) => html`
    <a href=${address(name)} aria-current=${name === page ? "page" : undefined}>${label}</a>
  `;
  return html`
    <div class="page">
      <${Heading} title="Operators">What everyone runs, and what it costs.<//>
      <div class="tabs">${tab("operators", "Everyone's tasks")}${tab("spend", "Spend")}</div>
      <${page === "spend" ? Spend : EveryonesTasks} />
    </div>
  `;
}

function EveryonesTasks() {
  // As a draft, they are still set on coming back from a task.
  const [kept, keep] = useDraft("operator's filters");
  const { q = "", state = "", caller = "" } = JSON.parse(kept || "{}");
  const [count, setCount] = useState(PAGE);
  const read = (signal) => list("tasks", { ...queryOf(q, state), caller }, count, signal);
  // Each reading is an entry in the audit log, so there is no polling.
  const { found, error, reload } = usePolled(read, [kept, count]);
  const now = useNow(true, 30_000);
  useTitle("Everyone's tasks");

  function filter(change) {
    keep(JSON.stringify({ q, state, caller, ...change }));
    setCount(PAGE);
  }
  function row(task) {
    const shown = othersState(stateOfRow(task));
    const updated = new Date(task.updated_at);
    const only = () => filter({ caller: task.caller });
    return html`
      <tr key=${task.id}>
        <td class="what">
          <a class="clamp" dir="auto" href=${address("operators", task.id)}>
            ${task.title || "Untitled task"}
          </a>
          ${task.reason && html`<p class="clamp reason ${toneOf(shown)}">${task.reason}</p>`}
        </td>
        <td>
          <span class="row"><${StateIcon} state=${shown} />${stateLabel(shown)}</span>
        </td>
        <td>
          <button type="button" class="plain" title="Only this caller's tasks" onClick=${only}>
            <span class="clip">${task.caller}</span>
          </button>
        </td>
        <td class="number tokens">${task.tokens > 0 && task.tokens.toLocaleString("en")}</td>
        <td class="number">${task.cost > 0 && money(task.cost)}</td>
        <td class="number muted" title=${updated.toLocaleString()}>${ago(updated / 1000, now)}</td>
      </tr>
    `;
  }
  let body = !error && html`<${Loading} />`;
  if (found?.rows.length) {
    body = html`
      <div class="panel">
        <table class="everyone" aria-label="Everyone's tasks">
          <thead>
            <tr>
              ${["Task", "State", "Caller"].map((name) => html`<th>${name}</th>`)}
              ${["Tokens", "Cost", "Updated"].map((name) => html`<th class="number">${name}</th>`)}
            </tr>
          </thead>
          <tbody>${found.rows.map(row)}</tbody>
        </table>
      </div>
    `;
  } else if (found && (q || state || caller)) {
    body = html`<${Empty} icon="search" title="No task matches">Try other words or filters.<//>`;
  } else if (found) {
    body = html`<${Empty} icon="list" title="No tasks yet">Everyone's will be listed here.<//>`;
  }
  return html`
    <div class="row">
      <${TaskFilters} ...${{ q, state, filter }} everyones />
      <${IconButton} icon="retry" label="Refresh" onClick=${reload} />
    </div>
    ${
      caller &&
      html`
      <p class="chip">
        <span class="clip">Caller: ${caller}</span>
        <${IconButton} icon="close" label="Any caller" onClick=${() => filter({ caller: "" })} />
      </p>
    `
    }
    <${Problem} text=${error} />
    ${body}
    ${
      found?.more &&
      html`<button type="button" onClick=${() => setCount(count + PAGE)}>Show older tasks</button>`
    }
  `;
}
