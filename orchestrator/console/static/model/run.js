// What a task's events add up to. A whole task and its updates one by one give the same run.
import { fieldOf, textOf } from "./parts.js";
import { hasEnded, isWaiting, stateOf, updatedAt } from "./summary.js";

// A caller's later message reaches subscribers in the metadata of the update that it caused.
const REPLY_KEY = "urn:deputize:reply";
const DRAFT_KEY = "urn:deputize:draft";
// An event holds this much of a step's input.
const DETAIL_CHARACTERS = 2000;

/** An artifact that is still being written. A task keeps none once it has ended or waits. */
export const isDraft = (artifact) => Boolean(artifact.metadata?.[DRAFT_KEY]);

// How a stretch of running ended, by the state after it. To run again is to have failed.
const OUTCOMES = { running: "failed", waiting: "completed" };

export const isActive = (step) => step.state === "running" || step.state === "waiting";

function newStep(id, { agent = "", input = "", needs = [] } = {}) {
  return {
    id,
    agent,
    input,
    needs,
    state: "pending",
    /** The output once it completes, and otherwise the reason for its state. */
    detail: "",
    note: "",
    attempts: 0,
    usage: null,
    /** Each stretch of running or waiting: `{state, from, to}`, in seconds since the epoch. */
    spans: [],
    calls: new Map(),
    /** The runs of a step that maps, votes or improves, named `ID[0]` and so on. */
    parts: [],
  };
}

export class Run {
  /** The plan's steps, in its order. */
  plan = [];
  /** Those and their parts, by id. */
  steps = new Map();
  /** Steps that ran under a plan which was then replaced. */
  replaced = [];
  verdicts = [];
  /** Every message after the goal, as `{by, text}`. */
  activity = [];
  /** The questions that were answered, as `{question, words}`. */
  exchanges = [];
  /** What the task does outside any step, such as planning. */
  note = "";
  loading = null;
  #asked = [];

  constructor(task) {
    this.task = { history: [], artifacts: [], metadata: {}, ...task };
    for (const message of this.task.history.slice(1)) this.#read(message);
    this.#read(task.status.message);
    this.#settle();
  }

  get state() {
    return stateOf(this.task);
  }

  get ended() {
    return hasEnded(this.state);
  }

  /** The open questions. A task may ask while its other steps still run. */
  get questions() {
    if (this.ended) return [];
    if (!isWaiting(this.state)) return this.#asked;
    const parts = this.task.status.message?.parts;
    // At an outside agent's address, the question is only that agent's message, and has no id.
    const text = () => textOf(parts) || JSON.stringify(parts ?? [], null, 2);
    return fieldOf(parts, "questions") ?? [{ id: "", text: text(), at: updatedAt(this.task) }];
  }

  artifact(name) {
    return this.task.artifacts.find((artifact) => artifact.artifactId === name);
  }

  apply({ statusUpdate, artifactUpdate }) {
    if (statusUpdate) this.#applyStatus(statusUpdate);
    if (artifactUpdate) this.#applyArtifact(artifactUpdate);
  }

  #applyStatus({ status, metadata: { [REPLY_KEY]: reply, ...metadata } = {} }) {
    const { task } = this;
    task.history.push(...[task.status.message, reply].filter(Boolean));
    task.status = status;
    if (this.ended || isWaiting(this.state)) {
      task.artifacts = task.artifacts.filter((each) => !isDraft(each));
    }
    Object.assign(task.metadata, metadata);
    this.#read(reply);
    this.#read(status.message);
    this.#settle();
  }

  #applyArtifact({ artifact, append }) {
    const { artifacts } = this.task;
    const index = artifacts.findIndex((each) => each.artifactId === artifact.artifactId);
    if (index < 0) artifacts.push(artifact);
    else if (append) artifacts[index].parts.push(...artifact.parts);
    else artifacts[index] = artifact;
  }

  #read(message) {
    if (!message) return;
    if (message.role === "ROLE_USER") {
      this.#readReply(message.parts);
      return;
    }
    const event = fieldOf(message.parts, "progress");
    this.loading = event?.kind === "loading" ? event : null;
    if (this.loading) return;
    if (event) this.#readProgress(event);
    // A waiting task's message repeats the questions, which were events already.
    if (!fieldOf(message.parts, "questions")) {
      this.activity.push({ by: "network", text: textOf(message.parts) });
    }
  }

  #readReply(parts) {
    const named = parts.map((part) => fieldOf([part], "question")).filter(Boolean);
    const oldest = this.#asked.find((question) => question.kind !== "approval");
    const answered = named.length ? named : [oldest?.id];
    for (const question of this.#asked.filter(({ id }) => answered.includes(id))) {
      const own = parts.filter((part) => fieldOf([part], "question") === question.id);
      this.exchanges.push({ question, words: wordsOf(own.length ? own : parts) });
    }
    this.#asked = this.#asked.filter((question) => !answered.includes(question.id));
    this.activity.push({ by: "you", text: wordsOf(parts) });
  }

  #readProgress(event) {
    const step = event.step ? this.#step(event.step) : null;
    switch (event.kind) {
      case "note":
        (step ?? this).note = event.text;
        return;
      case "planned":
        this.#replan(event.steps);
        break;
      case "reviewed":
        this.verdicts.push(event.verdict);
        break;
      case "step_changed":
        this.#change(step, event);
        break;
      case "tool_called":
        step?.calls.set(event.call, { tool: event.tool, arguments: event.arguments });
        return;
      case "tool_returned":
        step?.calls.set(event.call, event.evidence);
        return;
      case "asked":
        this.#asked.push(event.question);
        break;
    }
    this.note = "";
  }

  #step(id) {
    if (!this.steps.has(id)) {
      const step = newStep(id);
      const cut = id.lastIndexOf("[");
      step.whole = cut > 0 ? this.#step(id.slice(0, cut)) : null;
      if (step.whole) step.whole.parts.push(step);
      else this.plan = [...this.plan, step];
      this.steps.set(id, step);
    }
    return this.steps.get(id);
  }

  #change(step, { state, agent, detail = "", usage, at }) {
    if (state === "running") {
      if (step.state !== "waiting" || !step.attempts) step.attempts += 1;
      step.input = ([...detail].length < DETAIL_CHARACTERS ? detail : `${detail}…`) || step.input;
    }
    step.detail = state === "running" ? "" : detail;
    step.agent = agent || step.agent;
    step.usage = usage ?? step.usage;
    enter(step, state, at);
    if (state !== "waiting") this.#asked = this.#asked.filter((each) => each.step !== step.id);
    // A step that is made of parts reports nothing of its own until it ends.
    for (let whole = step.whole; whole && isActive(step); whole = whole.whole) {
      const now = whole.parts.some((part) => part.state === "running") ? "running" : "waiting";
      if (whole.state !== now) enter(whole, now, at);
    }
  }

  #replan(planned) {
    const before = new Map(this.plan.map((step) => [step.id, step]));
    const steps = planned.map((each) => {
      const kept = before.get(each.id);
      const input = each.input;
      if (kept?.state !== "completed" || kept.planned !== input) {
        return { ...newStep(each.id, each), planned: input };
      }
      before.delete(each.id);
      return Object.assign(kept, { needs: each.needs ?? [] });
    });
    this.replaced.push(...[...before.values()].filter((step) => step.spans.length));
    this.plan = steps;
    this.steps = new Map(steps.flatMap(withParts).map((step) => [step.id, step]));
  }

  #settle() {
    if (!this.ended) return;
    Object.assign(this, { note: "", loading: null });
    for (const step of this.steps.values()) {
      if (isActive(step)) enter(step, "canceled", updatedAt(this.task));
    }
  }
}

function wordsOf(reply) {
  const { name, role, expired } = fieldOf(reply, "decision") ?? {};
  if (expired) return "Nobody decided in time, so it counts as denied.";
  const verb = fieldOf(reply, "revise")
    ? "Asked for changes"
    : { true: "Approved", false: "Denied" }[fieldOf(reply, "approve")];
  const decision = verb && (role ? `${verb} by ${name} (${role}).` : `${verb}.`);
  return [decision, fieldOf(reply, "text"), textOf(reply)].filter(Boolean).join(" ") || "Replied.";
}

function enter(step, state, at) {
  const last = step.spans.at(-1);
  if (last && last.to === undefined) {
    last.to = at;
    if (last.state === "running") last.outcome = OUTCOMES[state] ?? state;
  }
  Object.assign(step, { state, note: "" });
  if (isActive(step)) step.spans.push({ state, from: at });
}

export const withParts = (step) => [step, ...step.parts.flatMap(withParts)];

/** How long a step has run, without the time that it waited for a person. */
export function secondsOf(step, now) {
  const spans = step.spans.filter((span) => span.state === "running");
  if (!spans.length) return null;
  return spans.reduce((sum, span) => sum + Math.max((span.to ?? now) - span.from, 0), 0);
}

/** The first and the last moment of any of these steps, or null if none has begun. */
export function extentOf(steps, now) {
  const spans = steps.flatMap((step) => step.spans);
  if (!spans.length) return null;
  const from = spans.reduce((first, span) => Math.min(first, span.from), Infinity);
  return { from, to: spans.reduce((last, span) => Math.max(last, span.to ?? now), from) };
}
