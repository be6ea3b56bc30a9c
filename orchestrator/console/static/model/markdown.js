// Markdown as the parser's tokens, a piece at a time. Only the pieces that are shown are parsed,
// and while a text grows, only its last piece is parsed again.
import MarkdownIt from "../vendor/markdown-it.js";

const PIECE_CHARACTERS = 12_000;
const MAX_DEPTH = 24;
// A table's missing cells are filled in, so a short text can stand for very many.
const MAX_TOKENS = 30_000;

const parser = new MarkdownIt({ html: false, breaks: true, linkify: true, maxNesting: MAX_DEPTH });
// Or the file `fares.md` would be a site in Moldova.
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });

export class Pieces {
  #text = "";
  /** Each is `{source, tokens, end, lead}`. `lead` opens the block again that `end` is inside. */
  #pieces = [];

  update(text) {
    if (text === this.#text) return;
    if (!text.startsWith(this.#text)) this.#pieces = [];
    else if (this.#pieces.at(-1)?.end === this.#text.length) this.#pieces.pop();
    this.#text = text;
  }

  /** The first `count` pieces. One has no `tokens` if it is to be shown as plain text. */
  first(count) {
    while (this.#pieces.length < count) {
      const { end = 0, lead = "" } = this.#pieces.at(-1) ?? {};
      if (end === this.#text.length) break;
      this.#pieces.push(pieceAt(this.#text, end, lead));
    }
    return this.#pieces.slice(0, count);
  }

  /** All the code of a block in piece `index`, which may begin and end in other pieces. */
  code(index, token) {
    const piece = (number) => this.first(number + 1)[number];
    const goesOn = (number, block) => piece(number)?.lead && piece(number).tokens?.at(-1) === block;
    while (token === piece(index).tokens[0] && piece(index - 1)?.lead && piece(index - 1).tokens) {
      token = piece(--index).tokens.at(-1);
    }
    let code = token.content;
    while (goesOn(index, token) && (token = piece(++index).tokens?.[0])) code += token.content;
    return code;
  }
}

function pieceAt(text, start, lead) {
  let own = text.slice(start, start + PIECE_CHARACTERS);
  let next = "";
  if (start + own.length < text.length) {
    own = own.slice(0, own.lastIndexOf("\n") + 1) || own.replace(/[\ud800-\udbff]$/, "");
    [own, next] = cut(lead, own);
  }
  const tokens = parser.parse(lead + own, {});
  const fits = tokens.length <= MAX_TOKENS && isShallow(tokens);
  return { source: own, tokens: fits ? tokens : null, end: start + own.length, lead: next };
}

/** End a piece before its last block or list item. Failing that, say how its one block goes on. */
function cut(lead, own) {
  const tokens = parser.parse(lead + own, {});
  const lines = linesOf(lead + own);
  const skipped = linesOf(lead).length;
  const last = (wanted) => tokens.findLast((token) => token.map?.[0] > skipped && wanted(token));
  const before =
    last((token) => token.level === 0) ??
    last((token) => token.level === 1 && token.type === "list_item_open");
  if (before) return [lines.slice(skipped, before.map[0]).join(""), ""];

  const block = tokens.findLast((token) => token.level === 0 && token.map);
  if (block?.map[1] !== lines.length) return [own, ""];
  const [first] = block.map;
  const open = block.type === "fence" && linesOf(block.content).length === lines.length - first - 1;
  const head = lines
    .slice(first, first + (block.type === "table_open" ? 2 : Number(open)))
    .join("");
  return [own, head.endsWith("\n") && head.length < PIECE_CHARACTERS / 4 ? head : ""];
}

const linesOf = (text) => text.match(/[^\r\n]*(?:\r\n?|\n)|[^\r\n]+/g) ?? [];

/** The parser drops the blocks that are nested past its limit, and has no limit on emphasis. */
function isShallow(tokens) {
  let depth = 0;
  return tokens.every(
    (token) => (depth += token.nesting) < MAX_DEPTH && isShallow(token.children ?? []),
  );
}
