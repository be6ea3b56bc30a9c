"""Collects a document's blocks under the headings that are open at each."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest

from deputize.tools.documents.passages import MAX_HEADING, Block


class Outline:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self._open: list[tuple[int, str]] = []
        self._lead_ins: list[str] = []

    def heading(self, level: int, text: str) -> None:
        if text := _one_line(text):
            self._open = [each for each in self._open if each[0] < level] + [(level, text)]

    def text(self, text: str, *, preformatted: bool = False) -> None:
        if text.strip():
            self.blocks.append(Block(self._headings, text if preformatted else _one_line(text)))

    @property
    def _headings(self) -> tuple[str, ...]:
        return (*(title for _, title in self._open), *filter(None, self._lead_ins[-4:]))

    def open_list(self) -> None:
        """A short line that ends in a colon says what the items are, so it heads them."""
        last = _one_line(self.blocks[-1].text) if self.blocks else ""
        self._lead_ins.append(last[:-1] if last.endswith(":") and len(last) <= MAX_HEADING else "")
        if self._lead_ins[-1]:
            self.blocks.pop()

    def close_list(self) -> None:
        del self._lead_ins[-1:]

    def table(self, rows: Iterable[Sequence[str]]) -> None:
        """Write each row with its column names, so that it can be read without the others."""
        filled = [[cell.strip() for cell in row] for row in rows if any(map(str.strip, row))]
        widths = [sum(map(bool, row)) for row in filled]
        # A spreadsheet often has a title above its header: the header is the first wide row.
        wide = max(2, max(widths, default=0) // 2 + 1)
        start = next((at for at, width in enumerate(widths) if width >= wide), len(filled))
        if start >= len(filled) - 1:
            start = len(filled)
        for row in filled[:start]:
            self.text(", ".join(filter(None, row)))
        for row in filled[start + 1 :]:
            cells = zip_longest(filled[start], row, fillvalue="")
            named = (f"{name}: {cell}" if name else cell for name, cell in cells if cell)
            self.blocks.append(Block(self._headings, _one_line("; ".join(named)), "row"))

    def finish(self) -> list[Block]:
        """The blocks; for a document of nothing but headings, those."""
        return self.blocks or [Block((), title) for _, title in self._open]


def _one_line(text: str) -> str:
    return " ".join(text.split())
