// The caller's tasks: pages of older ones on demand, and the latest changes by polling.
import { summarise, updatedAt, wireState } from "../model/summary.js";
import { call } from "./a2a.js";

const PAGE = 30;
// A status is stamped a moment before it is committed, so each poll looks back a little.
const OVERLAP_SECONDS = 5;

export class Listing {
  #tasks = new Map();
  /** For each state that was asked for, the token of its next page; "" after the last. */
  #cursors = new Map();
  #newest = null;

  tasks(state) {
    const all = [...this.#tasks.values()].filter((task) => !state || task.state === state);
    return all.sort((one, other) => other.updated - one.updated);
  }

  hasBegun = (state) => this.#cursors.has(state);

  hasOlder = (state) => Boolean(this.#cursors.get(state));

  note(task) {
    const known = this.#tasks.get(task.id);
    const summary = summarise(task, known?.title);
    if (!known || known.updated <= summary.updated) this.#tasks.set(task.id, summary);
    return summary;
  }

  async loadOlder(state) {
    const page = await this.#list({
      pageSize: PAGE,
      pageToken: this.#cursors.get(state),
      status: state ? wireState(state) : undefined,
    });
    const summaries = (page.tasks ?? []).map((task) => this.note(task));
    this.#cursors.set(state, page.nextPageToken ?? "");
    if (!state) this.#newest ??= summaries[0]?.updated ?? OVERLAP_SECONDS;
  }

  async refresh() {
    if (this.#newest === null) return this.loadOlder("");
    const statusTimestampAfter = new Date((this.#newest - OVERLAP_SECONDS) * 1000).toISOString();
    const page = await this.#list({ pageSize: PAGE, statusTimestampAfter });
    if (page.nextPageToken && updatedAt(page.tasks.at(-1)) > this.#newest) {
      // More has changed than a page holds, so what is known has gaps.
      this.#tasks.clear();
      this.#cursors = new Map([["", page.nextPageToken]]);
    }
    for (const task of page.tasks ?? []) {
      this.#newest = Math.max(this.#newest, this.note(task).updated);
    }
  }

  /** Histories hold files, so they are fetched only to name a new task that has no goal. */
  async #list(params) {
    const page = await call("ListTasks", { ...params, historyLength: 0 });
    const unnamed = (task) => !task.metadata?.goal?.trim() && !this.#tasks.has(task.id);
    return page.tasks?.some(unnamed) ? call("ListTasks", params) : page;
  }
}
