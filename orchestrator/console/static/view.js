// What every view is written with. A value in an `html` template becomes text, never markup.
import { useEffect, useLayoutEffect, useRef, useState } from "./vendor/hooks.js";
import htm from "./vendor/htm.js";
import { h } from "./vendor/preact.js";

export { useEffect, useErrorBoundary, useMemo, useRef, useState } from "./vendor/hooks.js";

export const html = htm.bind(h);

const DRAFT = "deputize draft";

/** State for what a person types, which outlives a reload of the tab. */
export function useDraft(key) {
  const name = `${DRAFT} ${key}`;
  const [text, setText] = useState(() => sessionStorage.getItem(name) ?? "");
  const change = (value) => {
    setText(value);
    try {
      if (value) sessionStorage.setItem(name, value);
      else sessionStorage.removeItem(name);
    } catch {
      // Too long to keep. It can still be sent.
    }
  };
  return [text, change];
}

export function forgetDrafts() {
  for (const key of Object.keys(sessionStorage)) {
    if (key.startsWith(DRAFT)) sessionStorage.removeItem(key);
  }
}

/**
 * A form's fields that are not blank, trimmed. One that needs mending is opened and focused, and
 * named in an error: the browser says nothing of a field that is out of sight.
 */
export function filledIn(form) {
  for (const field of form.elements) {
    const blank = field.required && !field.value.trim();
    if (!blank && field.validity.valid) continue;
    field.closest("details")?.setAttribute("open", "");
    field.focus();
    const label = (field.ariaLabel ?? field.labels[0].firstChild.textContent).trim();
    throw new Error(blank ? `Fill in “${label}”.` : `${label}: ${field.validationMessage}`);
  }
  const fields = [...new FormData(form)].map(([name, value]) => [name, value.trim()]);
  return Object.fromEntries(fields.filter(([, value]) => value));
}

/** Runs one request at a time, and holds its error for the view to show. */
export function useAction() {
  const [state, setState] = useState({ busy: false, error: "" });
  const running = useRef(false);
  async function run(work) {
    if (running.current) return;
    running.current = true;
    setState({ busy: true, error: "" });
    let error = "";
    try {
      await work();
    } catch (failure) {
      error = failure.message;
    }
    running.current = false;
    setState({ busy: false, error });
  }
  const clear = () => setState((now) => (now.error ? { ...now, error: "" } : now));
  return { ...state, run, clear };
}

/** Seconds since the epoch. While `ticking`, the view is drawn again as they pass. */
export function useNow(ticking, milliseconds = 500) {
  const [, tick] = useState(0);
  useEffect(() => {
    if (!ticking) return undefined;
    const timer = setInterval(() => tick((count) => count + 1), milliseconds);
    return () => clearInterval(timer);
  }, [ticking, milliseconds]);
  return Date.now() / 1000;
}

export function useEvent(target, name, listener) {
  const latest = useRef();
  latest.current = listener;
  // Before the paint, or a key that is pressed as soon as the element shows would be missed.
  useLayoutEffect(() => {
    const call = (event) => latest.current(event);
    target.addEventListener(name, call);
    return () => target.removeEventListener(name, call);
  }, [target, name]);
}

/** Whether the tab is in view. A hidden one holds none of the browser's six connections. */
export function useVisible() {
  const [visible, setVisible] = useState(!document.hidden);
  useEvent(document, "visibilitychange", () => setVisible(!document.hidden));
  return visible;
}

export function useTitle(title) {
  useEffect(() => {
    document.title = `${title} · Deputize`;
  }, [title]);
}

/** Ctrl-Enter in a text area presses its form's submit button, if it has one. */
export function submitOnEnter(event) {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  [...event.target.form.elements].find((each) => each.type === "submit")?.click();
}
