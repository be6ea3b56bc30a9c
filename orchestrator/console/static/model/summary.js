// What is said of a task in a list and at the top of its turn.
import { fieldOf, textOf } from "./parts.js";

const ENDED = ["completed", "failed", "denied", "canceled", "rejected"];

/** A2A has no state for a task that a person said no to, so it fails with a mark. */
const shownState = (state, denied) => (state === "failed" && denied ? "denied" : state);

export function stateOf(task) {
  const state = task.status.state.replace("TASK_STATE_", "").toLowerCase().replaceAll("_", "-");
  return shownState(state, task.metadata?.denied);
}

/** The state of a row of `/api/me/tasks`. */
export const stateOfRow = (row) =>
  isWaiting(row.state) && row.waits_for?.length ? "waiting" : shownState(row.state, row.denied);

/** The state of a task that may be someone else's, so that it does not "need you". */
export const othersState = (state) => (isWaiting(state) ? "waiting" : state);

export const hasEnded = (state) => ENDED.includes(state);

export const isWaiting = (state) => state.endsWith("-required");

export const updatedAt = (task) => Date.parse(task.status.timestamp) / 1000;

export function titleOf(task) {
  const parts = task.history?.[0]?.parts;
  const plan = fieldOf(parts, "plan");
  const named = [plan?.name, plan?.description].find((each) => each && typeof each === "string");
  const steps = Array.isArray(plan?.steps) && plan.steps.map((step) => step?.id).join(", ");
  const retried = fieldOf(parts, "retry") && "A retry";
  return textOf(parts).trim() || named || (steps && `Plan: ${steps}`) || retried || "Untitled task";
}

/** A task as `/api/me/tasks` would list it. */
export const rowOf = (task) => ({
  id: task.id,
  context_id: task.contextId,
  title: titleOf(task).slice(0, 1000),
  state: stateOf(task),
  updated_at: task.status.timestamp,
});
