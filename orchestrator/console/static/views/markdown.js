// An agent's Markdown, as elements. Only the tags that are named here are ever made.
import { Pieces } from "../model/markdown.js";
import { isWebAddress } from "../model/parts.js";
import { html, useMemo, useState } from "../view.js";
import { Icon } from "./icons.js";
import { Copy, WebLink } from "./widgets.js";

const FIRST_PIECES = 3;
const MORE_PIECES = 10;
const LONG_CELL_CHARACTERS = 24;
const PLAIN_TAGS = new Set("p blockquote ul li thead tbody tr strong em s".split(" "));

/** A long text shows its start, or while it is `growing`, its end. */
export function Markdown({ text, growing = false }) {
  const [pieces] = useState(() => new Pieces());
  const [count, setCount] = useState(FIRST_PIECES);
  pieces.update(text);
  const read = pieces.first(growing ? Infinity : count);
  const from = Math.max(read.length - count, 0);
  const more = (label) => html`
    <button type="button" onClick=${() => setCount(count + MORE_PIECES)}>${label}</button>
  `;
  const piece = (each, offset) =>
    html`<${Piece} key=${from + offset} pieces=${pieces} index=${from + offset} piece=${each} />`;
  return html`
    <div class="markdown">
      ${from > 0 && more("Show earlier")}
      ${read.slice(from).map(piece)}
      ${read.at(-1)?.end < text.length && more("Show more")}
    </div>
  `;
}

// Preact skips an element that it is given again, so a finished piece costs nothing more.
const Piece = ({ pieces, index, piece }) =>
  useMemo(() => {
    if (!piece.tokens) return html`<p class="text" dir="auto">${piece.source}</p>`;
    return elements(piece.tokens, (token) => pieces.code(index, token));
  }, [piece]);

function elements(tokens, codeOf) {
  const open = [{ children: [] }];
  for (const [index, token] of tokens.entries()) {
    if (token.nesting > 0) {
      open.push({ token, before: tokens[index - 1], first: tokens[index + 1], children: [] });
    } else {
      const inLink = open.some((each) => each.token?.type === "link_open");
      const element = token.nesting < 0 ? container(open.pop()) : leaf(token, codeOf, inLink);
      open.at(-1).children.push(element);
    }
  }
  return open[0].children;
}

function container({ token, before, first, children }) {
  const { tag } = token;
  if (token.hidden) return children;
  // 2*3*4 is a product, and must not read as 234.
  if (token.markup.startsWith("*") && before?.type === "text" && /\d$/.test(before.content)) {
    return [token.markup, children, token.markup];
  }
  if (tag === "a") return html`<${Link} url=${token.attrGet("href")}>${children}<//>`;
  if (tag === "ol") return html`<ol start=${token.attrGet("start") ?? 1}>${children}</ol>`;
  if (tag === "table")
    return html`<div class="table" tabindex="0"><table>${children}</table></div>`;
  if (tag === "th" || tag === "td") {
    const side = token.attrGet("style")?.replace("text-align:", "to-");
    const long = first.content.length > LONG_CELL_CHARACTERS && "long";
    return html`<${tag} class=${[side, long].filter(Boolean).join(" ")}>${children}<//>`;
  }
  if (token.type === "heading_open") {
    // The page has the first two levels.
    return html`<${`h${Math.min(Number(tag[1]) + 2, 6)}`} dir="auto">${children}<//>`;
  }
  if (!PLAIN_TAGS.has(tag)) return children;
  return html`<${tag} dir=${tag === "p" ? "auto" : undefined}>${children}<//>`;
}

function leaf(token, codeOf, inLink) {
  switch (token.type) {
    case "inline":
      return elements(token.children, codeOf);
    case "softbreak":
    case "hardbreak":
      return html`<br />`;
    case "hr":
      return html`<hr />`;
    case "code_inline":
      return html`<code>${token.content}</code>`;
    case "fence":
    case "code_block":
      return html`
        <div class="code">
          <div class="row">
            <small class="clip">${token.info.trim().split(/\s/)[0]}</small>
            <${Copy} label="Copy the code" text=${() => codeOf(token)} />
          </div>
          <pre tabindex="0">${token.content}</pre>
        </div>
      `;
    case "image": {
      // To fetch it would tell its host who reads the answer, and whatever is in the address.
      const label = html`<${Icon} name="image" />${token.content || "Image"}`;
      return inLink ? label : html`<${Link} url=${token.attrGet("src")}>${label}<//>`;
    }
    default:
      return token.content;
  }
}

/** A link's words are an agent's, so the host that it leads to is shown beside them. */
function Link({ url, children }) {
  if (!isWebAddress(url) || !URL.canParse(url)) return html`<span title=${url}>${children}</span>`;
  const { host, origin } = new URL(url);
  const spelt = [children].flat(2).join("") === url && `${url}/`.startsWith(`${origin}/`);
  return html`<${WebLink} url=${url}>${children}<//>${!spelt && html` <small>(${host})</small>`}`;
}
