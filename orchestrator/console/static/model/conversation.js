// What each turn of a conversation asked for, and which turns are retries of which.
import { contentOf, fieldOf } from "./parts.js";

const requestOf = (task) => task.history[0]?.parts ?? [];

export const filesOf = (task) => requestOf(task).filter((part) => contentOf(part).file);

/**
 * For each of a context's tasks, oldest first: `{options, retried, retry}` by its id. The last two
 * are ids. A task's retries form one line, whichever task of the line each of them names.
 */
export function relate(tasks) {
  const turns = new Map();
  for (const task of tasks) {
    const parts = requestOf(task);
    let retried = fieldOf(parts, "retry");
    while (turns.get(retried)?.retry) retried = turns.get(retried).retry;
    const before = turns.get(retried);
    if (before) before.retry = task.id;
    turns.set(task.id, { retried, options: before?.options ?? optionsIn(parts) });
  }
  return turns;
}

function optionsIn(parts) {
  const agent = fieldOf(parts, "agent");
  return {
    agent: typeof agent === "string" ? agent : "",
    approve: Boolean(fieldOf(parts, "approve_plan") || fieldOf(parts, "plan")?.approve),
  };
}
