// Showing and saving what agents return.
import { size } from "../model/format.js";
import { bytesOf, contentsOf, isWebAddress, jsonOf } from "../model/parts.js";
import { html, useMemo, useState } from "../view.js";
import { Icon } from "./icons.js";
import { IconButton } from "./widgets.js";

const SHOWN_CHARACTERS = 20_000;

export function save(name, content) {
  // With its own type, an agent's HTML or SVG could be opened as a page of this origin.
  const url = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}

export function Text({ text, code = false }) {
  const [whole, setWhole] = useState(false);
  const cut = !whole && text.length > SHOWN_CHARACTERS;
  const shown = cut ? `${text.slice(0, SHOWN_CHARACTERS)}…` : text;
  return html`
    ${code ? html`<pre tabindex="0">${shown}</pre>` : html`<p class="text" dir="auto">${shown}</p>`}
    ${cut && html`<button type="button" onClick=${() => setWhole(true)}>Show all</button>`}
  `;
}

export const Data = ({ data }) => html`<${Text} code text=${JSON.stringify(data, null, 2)} />`;

export const WebLink = ({ url, children = url }) =>
  isWebAddress(url)
    ? html`<a href=${url} target="_blank" rel="noopener noreferrer">${children}</a>`
    : children;

const Chip = ({ name, note, onClick }) => html`
  <button type="button" class="chip" aria-label="Download ${name}" onClick=${onClick}>
    <${Icon} name="download" /><span class="clip">${name}</span><small>${note}</small>
  </button>
`;

export function File({ part }) {
  const name = part.filename || "file";
  if ("url" in part) return html`<p class="text">${name}: <${WebLink} url=${part.url} /></p>`;
  const raw = part.raw ?? "";
  const bytes = (raw.length * 3) / 4 - (raw.slice(-2).split("=").length - 1);
  const onClick = () => save(name, bytesOf({ raw }));
  return html`<${Chip} name=${name} note=${size(bytes)} onClick=${onClick} />`;
}

const useContents = (parts) => useMemo(() => contentsOf(parts), [parts, parts?.length]);

export function Contents({ parts }) {
  const shown = useContents(parts).map((content) => {
    if (content.file) return html`<${File} part=${content.file} />`;
    if ("data" in content) return html`<${Text} code text=${jsonOf(content)} />`;
    return content.text
      ? html`<${Text} text=${content.text} />`
      : html`<p class="muted">Empty.</p>`;
  });
  return html`<div class="stack contents">${shown}</div>`;
}

/** A button for each file in an artifact, and for its text and its data. */
export function Downloads({ artifact }) {
  return useContents(artifact.parts).map((content) => {
    if (content.file) return html`<${File} part=${content.file} />`;
    const name = `${artifact.artifactId}.${"data" in content ? "json" : "txt"}`;
    const onClick = () => save(name, content.text ?? jsonOf(content));
    return html`<${Chip} name=${name} onClick=${onClick} />`;
  });
}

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
