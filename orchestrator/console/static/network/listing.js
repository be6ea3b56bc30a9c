// The caller's conversations or tasks, as the network lists and searches them.
import { api } from "./session.js";

const MAX_PAGE = 200;

/** The newest `count` of `kind`, as `{rows, more}`. They are read afresh, so there are no gaps. */
export async function list(kind, filters, count, signal) {
  const rows = [];
  let cursor = null;
  do {
    const query = { ...filters, cursor, limit: Math.min(count - rows.length, MAX_PAGE) };
    const given = Object.entries(query).filter(([, value]) => value);
    const page = await api(`me/${kind}?${new URLSearchParams(given)}`, { signal });
    rows.push(...page[kind]);
    cursor = page.next;
  } while (cursor && rows.length < count);
  return { rows, more: Boolean(cursor) };
}
