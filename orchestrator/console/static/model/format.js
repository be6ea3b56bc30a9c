// Numbers, times and states, as people read them.

const STATES = {
  submitted: "Queued",
  working: "Running",
  "input-required": "Needs you",
  "auth-required": "Needs sign-in",
  pending: "Not started",
  "not-verified": "Not verified",
  "not-found": "Not found",
};

export const capitalised = (word) => word.charAt(0).toUpperCase() + word.slice(1);

export const stateLabel = (state) => STATES[state] ?? capitalised(state);

export const counted = (number, noun) =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export function duration(seconds) {
  if (seconds < 0.9995) return `${Math.round(Math.max(seconds, 0) * 1000)} ms`;
  if (seconds < 59.95) return `${seconds.toFixed(1)} s`;
  const whole = Math.round(seconds);
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  return `${Math.floor(whole / 3600)} h ${Math.floor((whole % 3600) / 60)} min`;
}

export function ago(then, now) {
  const minutes = Math.floor((now - then) / 60);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  if (minutes < 24 * 60) return `${Math.floor(minutes / 60)} h ago`;
  return new Date(then * 1000).toLocaleDateString(undefined, { dateStyle: "medium" });
}

export function size(bytes) {
  if (bytes < 1024) return `${bytes} B`;
  const [unit, name] = bytes < 2 ** 20 ? [1024, "KiB"] : [2 ** 20, "MiB"];
  return `${Number((bytes / unit).toFixed(1))} ${name}`;
}

export function money(dollars) {
  const small = dollars > 0 && dollars < 0.01;
  const digits = small ? { maximumSignificantDigits: 2 } : {};
  return dollars.toLocaleString("en", { style: "currency", currency: "USD", ...digits });
}

export function spending(usage) {
  const {
    model_calls: calls,
    input_tokens: read = 0,
    output_tokens: written = 0,
    cost,
  } = usage ?? {};
  return [
    calls && counted(calls, "model call"),
    read + written && counted(read + written, "token"),
    cost && money(cost),
  ].filter(Boolean);
}
