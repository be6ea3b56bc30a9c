// Showing and saving what agents return.
import { size } from "../model/format.js";
import { bytesOf, contentsOf, jsonOf } from "../model/parts.js";
import { html, useEffect, useMemo, useRef, useState } from "../view.js";
import { Icon } from "./icons.js";
import { Markdown } from "./markdown.js";
import { WebLink } from "./widgets.js";

const SHOWN_CHARACTERS = 20_000;
const PREVIEWED = /^image\/(png|jpeg|gif|webp|avif|bmp)$/i;
const MAX_PREVIEWS = 12;
const PREVIEW_PIXELS = 1600;

export function save(name, content) {
  // With its own type, an agent's HTML or SVG could be opened as a page of this origin.
  const url = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}

export function Text({ text, code = false, limit = SHOWN_CHARACTERS }) {
  const [whole, setWhole] = useState(false);
  const cut = !whole && text.length > limit;
  const shown = cut ? `${text.slice(0, limit)}…` : text;
  return html`
    ${code ? html`<pre tabindex="0">${shown}</pre>` : html`<p class="text" dir="auto">${shown}</p>`}
    ${cut && html`<button type="button" onClick=${() => setWhole(true)}>Show all</button>`}
  `;
}

export const Data = ({ data }) => html`<${Text} code text=${JSON.stringify(data, null, 2)} />`;

const Chip = ({ name, note = "", onClick }) => html`
  <button type="button" class="chip" aria-label="Download ${name} ${note}" onClick=${onClick}>
    <${Icon} name="download" /><span class="clip">${name}</span> <small>${note}</small>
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

/** The page's policy lets no `img` show these bytes, so they are decoded and drawn. */
function Preview({ part }) {
  const canvas = useRef();
  const [broken, setBroken] = useState(false);
  useEffect(() => {
    const element = canvas.current;
    function draw(image) {
      const scale = Math.min(PREVIEW_PIXELS / Math.max(image.width, image.height), 1);
      element.width = Math.ceil(image.width * scale);
      element.height = Math.ceil(image.height * scale);
      element.getContext("2d").drawImage(image, 0, 0, element.width, element.height);
      image.close();
    }
    createImageBitmap(new Blob([bytesOf(part)])).then(draw, () => setBroken(true));
  }, [part.raw]);
  const label = `Preview of ${part.filename || "an image"}`;
  return html`
    <canvas ref=${canvas} width="0" height="0" hidden=${broken} role="img" aria-label=${label} />
  `;
}

/** `growing` text is still being written. */
export function Contents({ parts, growing }) {
  const contents = useMemo(() => contentsOf(parts), [parts, parts.length]);
  const images = contents
    .filter(({ file }) => file?.raw && PREVIEWED.test(file.mediaType))
    .slice(0, MAX_PREVIEWS);
  const shown = contents.map((content) => {
    if (content.file) {
      const preview = images.includes(content) && html`<${Preview} part=${content.file} />`;
      return html`${preview}<${File} part=${content.file} />`;
    }
    if ("data" in content) return html`<${Text} code text=${jsonOf(content)} />`;
    return content.text
      ? html`<${Markdown} text=${content.text} growing=${growing} />`
      : html`<p class="muted">Empty.</p>`;
  });
  return html`<div class="stack contents">${shown}</div>`;
}

/** A button for each artifact's text and data, and one for each file, however many hold it. */
export function Downloads({ artifacts }) {
  const files = new Map();
  const download = (artifact, content) => {
    if (content.file) {
      const { filename, raw, url } = content.file;
      const seen = files.get(filename) ?? new Set();
      if (seen.has(raw ?? url)) return null;
      files.set(filename, seen.add(raw ?? url));
      return html`<${File} part=${content.file} />`;
    }
    const name = `${artifact.artifactId}.${"data" in content ? "json" : "txt"}`;
    const onClick = () => save(name, content.text ?? jsonOf(content));
    return html`<${Chip} name=${name} onClick=${onClick} />`;
  };
  return artifacts.map((each) => contentsOf(each.parts).map((content) => download(each, content)));
}
