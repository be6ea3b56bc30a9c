// Hooks that keep a view up to date with the network's tasks.
import { pause } from "../network/http.js";
import { list } from "../network/listing.js";
import { useEffect, useEvent, useState, useVisible } from "../view.js";

const POLL_SECONDS = 3;
// Long enough for the next key, or for the next of several tasks that move together.
const SETTLE_SECONDS = 0.15;

/** A task's `{run, error}`. The view is drawn on each change, or only when any task has "moved". */
export function useTask(tasks, id, on = "changed") {
  const [, redraw] = useState();
  const visible = useVisible();
  useEffect(() => (visible ? tasks.watch(id) : undefined), [tasks, id, visible]);
  useEvent(tasks, on, ({ detail }) => (on === "moved" || detail === id) && redraw({}));
  // It may have changed between the first drawing and the start of listening.
  useEffect(() => redraw({}), [id]);
  return tasks.get(id);
}

/** `{rows, more, error}` from `list`. There are no rows until the first answer. */
export function useListing(tasks, kind, filters, count) {
  const [found, setFound] = useState({});
  const [moves, setMoves] = useState(0);
  const visible = useVisible();
  useEvent(tasks, "moved", () => setMoves((number) => number + 1));
  useEffect(() => {
    const stop = new AbortController();
    const { signal } = stop;
    async function poll() {
      if (found.rows) await pause(SETTLE_SECONDS, signal);
      while (!signal.aborted) {
        try {
          setFound(await list(kind, filters, count, signal));
        } catch (error) {
          if (!signal.aborted) setFound((before) => ({ ...before, error: error.message }));
          if (!error.passing) return;
        }
        await pause(POLL_SECONDS, signal);
      }
    }
    if (visible && tasks.mayRead) poll();
    return () => stop.abort();
  }, [tasks, JSON.stringify(filters), count, moves, visible]);
  return found;
}
