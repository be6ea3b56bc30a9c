// Conversations or tasks, as the network lists and searches them.
import { api } from "./session.js";

const MAX_PAGE = 200;

/** The newest `count` at `path`, as `{rows, more}`. They are read afresh, so there are no gaps. */
export async function list(path, filters, count, signal) {
  const rows = [];
  let cursor = null;
  do {
    const query = { ...filters, cursor, limit: Math.min(count - rows.length, MAX_PAGE) };
    const given = Object.entries(query).filter(([, value]) => value);
    const page = await api(`${path}?${new URLSearchParams(given)}`, { signal });
    rows.push(...page[path.split("/").at(-1)]);
    cursor = page.next;
  } while (cursor && rows.length < count);
  return { rows, more: Boolean(cursor) };
}
