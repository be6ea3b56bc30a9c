// Hooks that keep a view up to date with the network.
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

/**
 * `{found, error, reload}` from `read(signal)`. It is read again when one of `keys` changes or the
 * tab comes back into view, and every so many `seconds` if they are given. A failure that
 * may pass is tried again.
 */
export function usePolled(read, keys, seconds) {
  const [state, setState] = useState({});
  const [reloads, setReloads] = useState(0);
  const visible = useVisible();
  useEffect(() => {
    const stop = new AbortController();
    const { signal } = stop;
    async function poll() {
      if (state.found) await pause(SETTLE_SECONDS, signal);
      while (!signal.aborted) {
        try {
          setState({ found: await read(signal) });
          if (!seconds) return;
        } catch (error) {
          if (!signal.aborted) setState(({ found }) => ({ found, error: error.message }));
          if (!error.passing) return;
        }
        await pause(seconds ?? POLL_SECONDS, signal);
      }
    }
    if (visible && read) poll();
    return () => stop.abort();
  }, [...keys, reloads, visible]);
  return { ...state, reload: () => setReloads((count) => count + 1) };
}

/** The caller's own `{rows, more, error}` from `list`. There are no rows until the first answer. */
export function useListing(tasks, kind, filters, count) {
  const read = tasks.mayRead && ((signal) => list(`me/${kind}`, filters, count, signal));
  const keys = [tasks, JSON.stringify(filters), count];
  const { found, error, reload } = usePolled(read, keys, POLL_SECONDS);
  useEvent(tasks, "moved", reload);
  return { ...found, error };
}
