// What is said of a task in a list and at the top of its page.
import { fieldOf, textOf } from "./parts.js";

const ENDED = ["completed", "failed", "canceled", "rejected"];

export const stateOf = (task) =>
  task.status.state.replace("TASK_STATE_", "").toLowerCase().replaceAll("_", "-");

export const wireState = (state) => `TASK_STATE_${state.toUpperCase().replaceAll("-", "_")}`;

export const hasEnded = (state) => ENDED.includes(state);

export const isWaiting = (state) => state.endsWith("-required");

export const updatedAt = (task) => Date.parse(task.status.timestamp) / 1000;

export function titleOf(task) {
  const parts = task.history?.[0]?.parts;
  const plan = fieldOf(parts, "plan");
  const named = [plan?.name, plan?.description].find((each) => each && typeof each === "string");
  const steps = Array.isArray(plan?.steps) && plan.steps.map((step) => step?.id).join(", ");
  const retried = fieldOf(parts, "retry") && "A retry";
  return (task.metadata?.goal ?? textOf(parts)).trim() || named || (steps && `Plan: ${steps}`) || retried || "Untitled task";
}

export const summarise = (task, title = titleOf(task)) => ({
  id: task.id,
  title: title.slice(0, 1000),
  state: stateOf(task),
  updated: updatedAt(task),
});
