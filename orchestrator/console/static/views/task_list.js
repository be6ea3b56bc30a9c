import { ago, stateLabel } from "../model/format.js";
import { taskEvents } from "../network/a2a.js";
import { pause } from "../network/http.js";
import { Listing } from "../network/listing.js";
import { address } from "../routes.js";
import { html, useAction, useEffect, useEvent, useNow, useState, useVisible } from "../view.js";
import { Empty, Loading, Problem, StateIcon } from "./widgets.js";

const FILTERS = [
  "working",
  "input-required",
  "auth-required",
  "completed",
  "failed",
  "canceled",
  "rejected",
];
const POLL_SECONDS = 3;

function useListing(state) {
  const [listing] = useState(() => new Listing());
  const [{ error }, setOutcome] = useState({});
  const visible = useVisible();
  useEvent(taskEvents, "changed", ({ detail }) => {
    listing.note(detail);
    setOutcome((outcome) => ({ ...outcome }));
  });
  useEffect(() => {
    const stop = new AbortController();
    async function poll() {
      while (visible && !stop.signal.aborted) {
        try {
          await listing.refresh();
          if (!listing.hasBegun(state)) await listing.loadOlder(state);
          setOutcome({});
        } catch (failure) {
          setOutcome({ error: failure.message });
          if (!failure.passing) return;
        }
        await pause(POLL_SECONDS, stop.signal);
      }
    }
    poll();
    return () => stop.abort();
  }, [state, visible]);
  return { listing, error };
}

export function TaskList({ current }) {
  const [state, setState] = useState("");
  const [words, setWords] = useState("");
  const { listing, error } = useListing(state);
  const older = useAction();
  const now = useNow(true, 30_000);

  const wanted = words.toLowerCase().split(/\s+/);
  const matches = (task) => wanted.every((word) => task.title.toLowerCase().includes(word));
  const tasks = listing.tasks(state).filter((task) => matches(task) || task.id === words.trim());
  const row = (task) => html`
    <li key=${task.id}>
      <a href=${address("tasks", task.id)} aria-current=${task.id === current ? "page" : undefined}>
        <${StateIcon} state=${task.state} />
        <span class="clip" dir="auto">${task.title}</span>
        <small>${stateLabel(task.state)} · ${ago(task.updated, now)}</small>
      </a>
    </li>
  `;
  let nothing = html`<${Empty} title="No tasks yet">Yours will be listed here.<//>`;
  if (state || words) nothing = html`<${Empty} title="No task matches">Try another filter.<//>`;
  if (!listing.hasBegun(state)) nothing = !error && html`<${Loading} />`;

  return html`
    <section class="tasks" aria-label="Tasks">
      <div class="row">
        <input
          type="search"
          placeholder="Filter tasks"
          aria-label="Filter tasks"
          value=${words}
          onInput=${(event) => setWords(event.target.value)}
        />
        <select
          aria-label="State"
          value=${state}
          onChange=${(event) => setState(event.target.value)}
        >
          <option value="">All</option>
          ${FILTERS.map((each) => html`<option value=${each}>${stateLabel(each)}</option>`)}
        </select>
      </div>
      <div class="scroll">
        <${Problem} text=${error || older.error} />
        ${tasks.length ? html`<ul>${tasks.map(row)}</ul>` : nothing}
        ${
          listing.hasOlder(state) &&
          html`
          <button
            type="button"
            class="plain"
            disabled=${older.busy}
            onClick=${() => older.run(() => listing.loadOlder(state))}
          >
            ${words ? "Look in older tasks" : "Show older tasks"}
          </button>
        `
        }
      </div>
    </section>
  `;
}
