// The search box and the choice of state above a list of tasks.
import { html } from "../view.js";
import { options } from "./widgets.js";

/** Each choice's label, by what it adds to a list's query. */
const STATES = {
  "": "All",
  "state=submitted,working": "Running",
  "state=input-required,auth-required": "Waiting",
  "state=completed": "Completed",
  "state=failed,rejected&denied=false": "Failed",
  "denied=true": "Denied",
  "state=canceled": "Canceled",
};

export const queryOf = (q, state) => ({
  q: q.trim(),
  ...Object.fromEntries(new URLSearchParams(state)),
});

/** `filter` takes what has changed. With `everyones`, the tasks may be other people's. */
export function TaskFilters({ q, state, filter, everyones }) {
  return html`
    <input
      type="search"
      placeholder="Search"
      aria-label=${everyones ? "Search everyone's tasks" : "Search tasks"}
      maxlength="200"
      value=${q}
      onInput=${(event) => filter({ q: event.target.value })}
    />
    <select
      aria-label=${everyones ? "Their state" : "State"}
      value=${state}
      onChange=${(event) => filter({ state: event.target.value })}
    >
      ${options(STATES)}
    </select>
  `;
}
