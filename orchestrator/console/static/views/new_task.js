import { api } from "../network/session.js";
import { html, useEffect, useState, useTitle } from "../view.js";
import { Composer } from "./composer.js";
import { Empty } from "./widgets.js";

export function NewTaskPage({ session }) {
  const [agents, setAgents] = useState([]);
  useTitle("New task");
  useEffect(() => {
    // Without the list, the planner can still choose.
    api("agents?limit=500").then(
      (found) => setAgents(found.agents),
      () => {},
    );
  }, []);

  if (!session.scopes.includes("tasks:run")) {
    return html`<${Empty} title="You cannot start tasks">That needs the scope tasks:run.<//>`;
  }
  return html`
    <div class="page page-new">
      <h1>What should be done?</h1>
      <p class="muted">
        A planner splits your goal, agents do the steps, and a reviewer checks the answer.
      </p>
      <${Composer} session=${session} label="Goal" placeholder="Describe a goal, or drop files">
        <select name="agent" aria-label="Agent">
          <option value="">Let the planner choose</option>
          ${agents.map(({ name }) => html`<option value=${name}>Send to ${name}</option>`)}
        </select>
        <label class="row">
          <input type="checkbox" name="approve_plan" />Approve the plan first
        </label>
      <//>
      <ul class="keys">
        <li><kbd>Ctrl</kbd><kbd>Enter</kbd> run</li>
        <li><kbd>n</kbd> new task</li>
        <li><kbd>j</kbd><kbd>k</kbd> next, previous</li>
        <li><kbd>/</kbd> filter</li>
        <li><kbd>a</kbd> agents</li>
      </ul>
    </div>
  `;
}
