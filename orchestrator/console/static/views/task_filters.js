// The search box and the choice of state above a list of tasks.
import { othersStateLabel, stateLabel } from "../model/format.js";
import { html } from "../view.js";
import { options } from "./widgets.js";

/** `filter` takes what has changed. With `everyones`, the tasks may be other people's. */
export function TaskFilters({ q, state, filter, everyones }) {
  const states = {
    "": "All",
    "submitted,working": "Running",
    "input-required,auth-required": (everyones ? othersStateLabel : stateLabel)("input-required"),
    completed: "Completed",
    "failed,rejected": "Failed",
    canceled: "Canceled",
  };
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
      ${options(states)}
    </select>
  `;
}
