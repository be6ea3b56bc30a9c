import { html, useTitle } from "../view.js";
import { Composer } from "./composer.js";
import { Empty } from "./widgets.js";

export function NewTaskPage({ session }) {
  useTitle("New task");
  if (!session.tasks.mayRun) {
    return html`<${Empty} title="You cannot start tasks">That needs the scope tasks:run.<//>`;
  }
  return html`
    <div class="page page-new">
      <h1>What should be done?</h1>
      <p class="muted">
        A planner splits your goal, agents do the steps, and a reviewer checks the answer.
      </p>
      <${Composer} session=${session} label="Goal" placeholder="Describe a goal, or drop files" />
      <ul class="keys">
        <li><kbd>Ctrl</kbd><kbd>Enter</kbd> run</li>
        <li><kbd>Esc</kbd> leave the box</li>
        <li><kbd>n</kbd> new task</li>
        <li><kbd>j</kbd><kbd>k</kbd> next, previous</li>
        <li><kbd>/</kbd> search</li>
        <li><kbd>i</kbd> inbox</li>
        <li><kbd>a</kbd> agents</li>
      </ul>
    </div>
  `;
}
