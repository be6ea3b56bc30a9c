"""Reading HTML, and Markdown by way of it."""

import re
from html.parser import HTMLParser

from deputize.tools.documents.outline import Outline
from deputize.tools.documents.passages import Block

_UNSEEN = {"script", "style", "template", "noscript", "svg", "nav"}
_LISTS = ("ul", "ol")
_HEADINGS = {"title": 1, "h1": 1, "h2": 2, "h3": 3, "h4": 4, "h5": 5, "h6": 6}
_BREAKS = re.compile(
    "p|div|li|[uod]l|d[td]|pre|blockquote|section|article|header|footer|main|aside|body|hr|"
    "(fig)?caption|summary"
)
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(\w[\w-]*:.*?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)


def read_markdown(text: str) -> list[Block]:
    from markdown_it import MarkdownIt

    # Left as it is, front matter's closing line would make a heading of it.
    text = _FRONT_MATTER.sub(lambda found: "\n\n".join(found[1].splitlines()) + "\n\n", text)
    return read_html(MarkdownIt("commonmark").enable("table").render(text))


def read_html(text: str) -> list[Block]:
    reader = _Reader()
    # The parser's own `close` takes quadratic time over tags that never end; a last tag flushes it.
    reader.feed(text + "<br>")
    reader.finish()
    return reader.outline.finish()


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.outline = Outline()
        self._pieces: list[str] = []
        self._unseen = 0
        self._tables: list[list[list[str]]] = []
        self._in_cell = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _UNSEEN:
            self._unseen += 1
        elif self._unseen:
            return
        elif tag == "br":
            self._pieces.append(" ")
        elif tag == "table":
            self._end_cell()
            self._tables.append([[]])
        elif tag in _LISTS and not self._in_cell:
            self._break()
            self.outline.open_list()
        elif self._tables and tag in ("tr", "td", "th"):
            self._end_cell()
            self._in_cell = tag != "tr"
            if tag == "tr":
                self._tables[-1].append([])
        elif tag in _HEADINGS or _BREAKS.fullmatch(tag):
            self._break()

    def handle_endtag(self, tag: str) -> None:
        if tag in _UNSEEN:
            self._unseen = max(self._unseen - 1, 0)
        elif self._unseen:
            return
        elif tag == "table" and self._tables:
            self._end_cell()
            self.outline.table(self._tables.pop())
        elif tag in _LISTS and not self._in_cell:
            self._break()
            self.outline.close_list()
        elif tag in _HEADINGS and not self._in_cell:
            self.outline.heading(_HEADINGS[tag], self._take())
        elif tag == "pre" and not self._in_cell:
            self.outline.text(self._take(), preformatted=True)
        elif _BREAKS.fullmatch(tag):
            self._break()

    def handle_data(self, data: str) -> None:
        if not self._unseen:
            self._pieces.append(data)

    def finish(self) -> None:
        self._unseen = 0
        while self._tables:
            self.handle_endtag("table")
        self._break()

    def _break(self) -> None:
        if self._in_cell:
            self._pieces.append(" ")
        else:
            self.outline.text(self._take())

    def _end_cell(self) -> None:
        if self._in_cell and self._tables:
            self._tables[-1][-1].append(self._take())
        else:
            self.outline.text(self._take())
        self._in_cell = False

    def _take(self) -> str:
        text, self._pieces = "".join(self._pieces), []
        return text
