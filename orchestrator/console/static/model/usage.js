// The rows of `/api/usage`, added up for a chart.
import { money } from "./format.js";

const DAY = 86_400_000;
/** So many of the largest have a colour each. The rest share one. */
export const NAMED = 5;

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const whole = (number) => number.toLocaleString("en");

/** How each is written in full, and on an axis. */
export const MEASURES = {
  cost: {
    label: "Cost",
    full: money,
    brief: (n) => (n < 1000 ? money(n) : `$${compact.format(n)}`),
  },
  tokens: { label: "Tokens", full: whole, brief: compact.format },
  runs: { label: "Runs", full: whole, brief: compact.format },
};

/** The last `count` days, in UTC as the network counts them. Today is the last. */
export const lastDays = (count, now) =>
  Array.from({ length: count }, (_, at) =>
    new Date(now - (count - 1 - at) * DAY).toISOString().slice(0, 10),
  );

// Two callers may have one name.
const keyOf = (row) => row.caller_id ?? row.agent;

/** Each caller or agent as `{key, name, amount}`, the largest first. */
export function ranked(rows, measure) {
  const sums = new Map();
  for (const row of rows) {
    const key = keyOf(row);
    const amount = (sums.get(key)?.amount ?? 0) + row[measure];
    sums.set(key, { key, name: row.caller ?? row.agent, amount });
  }
  return [...sums.values()].filter((each) => each.amount).sort((a, b) => b.amount - a.amount);
}

/** Each day as `{day, amounts, sum}`. `amounts` has the first `NAMED`, and then the rest. */
export function stacked(rows, measure, days, ranking) {
  const places = new Map(ranking.slice(0, NAMED).map(({ key }, place) => [key, place]));
  const byDay = new Map(
    days.map((day) => [day, { day, amounts: Array(NAMED + 1).fill(0), sum: 0 }]),
  );
  for (const row of rows) {
    const column = byDay.get(row.day);
    column.amounts[places.get(keyOf(row)) ?? NAMED] += row[measure];
    column.sum += row[measure];
  }
  return [...byDay.values()];
}

/** A round number for the top of an axis. Half of it is round too, and whole from 1 up. */
export function ceiling(most) {
  if (most <= 0) return 2;
  const unit = 10 ** Math.floor(Math.log10(most));
  return [2, 4, 6, 8, 10].find((each) => each * unit >= most) * unit;
}
