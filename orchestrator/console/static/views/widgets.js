// Small pieces that several pages use.
import { stateLabel } from "../model/format.js";
import { isWebAddress } from "../model/parts.js";
import { address } from "../routes.js";
import { html, useAction, useEffect, useRef, useState } from "../view.js";
import { Icon } from "./icons.js";

// A state has a shape as well as a colour, for those who do not see colours.
const LOOKS = {
  working: ["busy", "busy"],
  running: ["busy", "busy"],
  waiting: ["asking", "asking"],
  "input-required": ["asking", "asking"],
  "auth-required": ["asking", "asking"],
  unverified: ["asking", "warning"],
  "not-verified": ["asking", "warning"],
  "not-found": ["quiet", "search"],
  checked: ["good", "checked"],
  denied: ["quiet", "denied"],
  completed: ["good", "done"],
  passed: ["good", "done"],
  failed: ["bad", "failed"],
  rejected: ["bad", "failed"],
  canceled: ["quiet", "stopped"],
  skipped: ["quiet", "stopped"],
};
const lookOf = (state) => LOOKS[state] ?? ["quiet", "idle"];

export const toneOf = (state) => `tone-${lookOf(state)[0]}`;

export const StateIcon = ({ state }) => html`
  <span class="state ${toneOf(state)}" role="img" aria-label=${stateLabel(state)}>
    <${Icon} name=${lookOf(state)[1]} />
  </span>
`;

export const Badge = ({ state, label = stateLabel(state) }) => html`
  <span class="badge ${toneOf(state)}"><${Icon} name=${lookOf(state)[1]} />${label}</span>
`;

export const Callout = ({ tone, text, ...rest }) => html`
  <div class="notice tone-${tone}" ...${rest}>
    <${Icon} name=${tone === "good" ? "done" : "warning"} />
    <p class="text">${text}</p>
  </div>
`;

export const Problem = ({ text }) =>
  text && html`<${Callout} tone="bad" text=${text} role="alert" />`;

export const Empty = ({ icon, title, children }) => html`
  <div class="empty">
    ${icon && html`<${Icon} name=${icon} />`}
    <strong>${title}</strong>
    <p>${children}</p>
  </div>
`;

export const Loading = () => html`
  <p class="empty" role="status"><${StateIcon} state="running" /> Loading…</p>
`;

/** The top of a page. `children` say what the page is for. */
export const Heading = ({ title, aside, children }) => html`
  <header class="heading">
    <h1>${title}</h1>
    <p class="muted">${children}</p>
    ${aside}
  </header>
`;

export const Back = ({ to, children }) => html`
  <a class="back row" href=${address(to)}><${Icon} name="back" />${children}</a>
`;

/** The options of a `select`. `labels` has each value's. */
export const options = (labels) =>
  Object.entries(labels).map(([value, label]) => html`<option value=${value}>${label}</option>`);

/** One of a few values, all on show. `of` has each value's label. */
export function Choice({ label, of, value, set }) {
  const option = ([each, words]) => html`
    <button type="button" aria-pressed=${each === value} onClick=${() => set(each)}>
      ${words}
    </button>
  `;
  return html`
    <div class="choice" role="group" aria-label=${label}>${Object.entries(of).map(option)}</div>
  `;
}

export const Panel = ({ title, aside, children }) => html`
  <section class="panel" aria-label=${title}>
    <header>
      <h2>${title}</h2>
      <div class="row">${aside}</div>
    </header>
    ${children}
  </section>
`;

export const IconButton = ({ icon, label, ...rest }) => html`
  <button type="button" class="plain square" title=${label} aria-label=${label} ...${rest}>
    <${Icon} name=${icon} />
  </button>
`;

export function Copy({ label, text }) {
  const [copied, setCopied] = useState(false);
  if (!navigator.clipboard) return null;
  async function copy() {
    await navigator.clipboard.writeText(text());
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  }
  return html`<${IconButton} icon=${copied ? "done" : "copy"} label=${label} onClick=${copy} />`;
}

export const Copyable = ({ label, text }) => html`
  <div class="copyable row"><code>${text}</code><${Copy} label=${label} text=${() => text} /></div>
`;

export const WebLink = ({ url, children = url }) =>
  isWebAddress(url)
    ? html`<a href=${url} title=${url} target="_blank" rel="noopener noreferrer">${children}</a>`
    : children;

export const Facts = ({ items }) => html`
  <ul class="facts">
    ${items.filter(Boolean).map((item) => html`<li>${item}</li>`)}
  </ul>
`;

/** A modal dialog. The browser holds the focus in it, and closes it on Escape. */
export function Dialog({ title, onClose, children }) {
  const dialog = useRef();
  useEffect(() => dialog.current.showModal(), []);
  return html`
    <dialog ref=${dialog} aria-label=${title} onClose=${onClose}>
      <h2>${title}</h2>
      ${children}
    </dialog>
  `;
}

export const closeDialog = (event) => event.target.closest("dialog").close();

/** Asks before something that cannot be undone. If `onConfirm` fails, the dialog says why. */
export function Confirm({ title, verb, ready = true, onConfirm, onClose, children }) {
  const action = useAction();
  const confirm = () => action.run(onConfirm);
  return html`
    <${Dialog} title=${title} onClose=${onClose}>
      <p>${children}</p>
      <${Problem} text=${action.error} />
      <div class="row end">
        <button type="button" onClick=${closeDialog}>Keep it</button>
        <button
          type="button"
          class="danger"
          disabled=${!ready}
          aria-disabled=${action.busy}
          onClick=${confirm}
        >
          ${verb}
        </button>
      </div>
    <//>
  `;
}
