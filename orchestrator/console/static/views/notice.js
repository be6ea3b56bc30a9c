// What a page says of the last thing that was done on it.
import { html, useEffect, useEvent, useRef, useState } from "../view.js";
import { Icon } from "./icons.js";

/** `[notice, say]`. A notice goes as soon as the person starts on something else. */
export function useNotice() {
  const [notice, setNotice] = useState(null);
  useEvent(document, "input", () => setNotice(null));
  useEvent(document, "submit", () => setNotice(null));
  return [notice, (text, tone = "good") => setNotice(text ? { text, tone } : null)];
}

/** It takes the focus, since the control that had it is often gone. */
export function Notice({ notice }) {
  const element = useRef();
  useEffect(() => element.current?.focus({ preventScroll: true }), [notice]);
  return (
    notice &&
    html`
    <div class="notice latest tone-${notice.tone}" role="status" tabindex="-1" ref=${element}>
      <${Icon} name=${notice.tone === "good" ? "done" : "warning"} />
      <p class="text">${notice.text}</p>
    </div>
  `
  );
}
