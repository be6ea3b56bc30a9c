// The tasks that one person's page sends and watches.
import { Run } from "../model/run.js";
import { call, stream } from "./a2a.js";
import { pause, randomId } from "./http.js";

const UNSUPPORTED_OPERATION = -32004;
// A browser has six connections to a host. Further tasks are polled, so that some stay free.
const MAX_STREAMS = 3;
const POLL_SECONDS = 2;
const REPEAT_SECONDS = 20;
const KEPT_TASKS = 40;

/**
 * Fires "changed" with a task's id, at most once a frame, and "moved" too if its state is new.
 *
 * With `tasks:run` and no `tasks:read`, a task can be seen only in the answer to a message. The
 * network knows a message that it has had, so such a task is followed by repeating its last one.
 */
export class Tasks extends EventTarget {
  /** By id: `{run, error, sent, message, watchers, stop, frame, told}`. */
  #known = new Map();
  #unconfirmed = null;
  #streams = 0;
  #closing = new AbortController();

  constructor(scopes) {
    super();
    this.mayRun = scopes.includes("tasks:run");
    this.mayRead = scopes.includes("tasks:read");
  }

  /** `{run, error}`. It has neither until the network has answered. */
  get(id) {
    return this.#known.get(id) ?? {};
  }

  /** The tasks that this page has sent a message to, oldest first. */
  get sent() {
    return [...this.#known.values()].filter((each) => each.sent).map((each) => each.run.task);
  }

  /** Send a goal or a reply. One whose answer was lost keeps its id, so it cannot start twice. */
  async send(parts, ids = {}) {
    const content = JSON.stringify([parts, ids]);
    if (this.#unconfirmed?.content !== content) this.#unconfirmed = { content, id: randomId() };
    const message = { messageId: this.#unconfirmed.id, role: "ROLE_USER", parts, ...ids };
    const configuration = { returnImmediately: true };
    const { task } = await call("SendMessage", { message, configuration }, this.#closing.signal);
    this.#unconfirmed = null;
    const entry = this.#entry(task.id);
    Object.assign(entry, { sent: true, message: this.mayRead ? undefined : message });
    if (!entry.run || !this.mayRead) this.#take(task.id, { task });
    if (!this.mayRead) this.#follow(task.id);
    return task;
  }

  /** `reply` is a `Question`'s. */
  answer(taskId, reply) {
    return this.send([{ data: reply }], { taskId });
  }

  async cancel(id) {
    const task = await call("CancelTask", { id });
    this.get(id).stop?.abort();
    this.#take(id, { task });
  }

  /** Keep a task up to date, until the function that this returns is called. */
  watch(id) {
    if (!this.mayRead) return () => {};
    const entry = this.#entry(id);
    if (entry.watchers++ === 0) this.#follow(id);
    return () => {
      if (--entry.watchers === 0) entry.stop?.abort();
    };
  }

  /** No message may go out with the next person's token, or be answered on their page. */
  close() {
    this.#closing.abort();
    for (const { stop } of this.#known.values()) stop?.abort();
  }

  #entry(id) {
    if (!this.#known.has(id)) {
      const idle = [...this.#known].filter(([, each]) => this.mayRead && !each.watchers);
      for (const [old] of idle.slice(0, -KEPT_TASKS)) this.#known.delete(old);
      this.#known.set(id, { watchers: 0 });
    }
    return this.#known.get(id);
  }

  /** Each connection starts with the whole task, so nothing is lost in between. */
  async #follow(id) {
    if (this.#closing.signal.aborted) return;
    const entry = this.#entry(id);
    entry.stop?.abort();
    entry.stop = new AbortController();
    const { signal } = entry.stop;
    for (let failures = 0; !signal.aborted && !entry.run?.ended;) {
      let seconds = this.mayRead ? POLL_SECONDS : REPEAT_SECONDS;
      try {
        for await (const event of this.#events(id, signal)) {
          if (signal.aborted) return;
          failures = 0;
          this.#take(id, event);
        }
        if (!this.mayRead && !entry.run.questions.length) seconds = POLL_SECONDS;
      } catch (error) {
        if (signal.aborted) return;
        entry.error = error;
        this.#tell(id);
        if (!error.passing) return;
        seconds = Math.min(0.25 * 2 ** failures++, 4);
      }
      await pause(seconds, signal);
    }
  }

  async *#events(id, signal) {
    const { message } = this.get(id);
    if (this.#streams < MAX_STREAMS) {
      this.#streams += 1;
      try {
        if (this.mayRead) yield* stream("SubscribeToTask", { id }, signal);
        else yield* stream("SendStreamingMessage", { message }, signal);
        return;
      } catch (error) {
        // A task that has ended cannot be subscribed to (3.1.6).
        if (error.code !== UNSUPPORTED_OPERATION) throw error;
      } finally {
        this.#streams -= 1;
      }
    }
    yield this.mayRead
      ? { task: await call("GetTask", { id }, signal) }
      : await call("SendMessage", { message, configuration: { returnImmediately: true } }, signal);
  }

  #take(id, event) {
    const entry = this.#entry(id);
    if (event.task) entry.run = new Run(event.task);
    else entry.run.apply(event);
    entry.error = undefined;
    this.#tell(id);
  }

  #tell(id) {
    const entry = this.#entry(id);
    entry.frame ??= requestAnimationFrame(() => {
      entry.frame = undefined;
      const standing = [entry.run?.state, entry.run?.questions.length, entry.error].join();
      const names = standing === entry.told ? ["changed"] : ["changed", "moved"];
      entry.told = standing;
      for (const name of names) this.dispatchEvent(new CustomEvent(name, { detail: id }));
    });
  }
}
