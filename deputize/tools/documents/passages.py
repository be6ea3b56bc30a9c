"""Cutting a document into passages that each make sense alone, and printing them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from deputize.tools.tables.records import format_of

# Sizes are in UTF-8 bytes, which follow a model's tokens more closely than characters do.
MAX_LENGTH = 1100
_SHORT = 160
MAX_HEADING = 80
SEPARATOR = " \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} "
_STOP = "[\u3002\uff01\uff1f\uff1b\u0964\u061f]"
# Where a long text is best cut, in order. The third passes over initials and titles like "Dr.".
_IN_PROSE = tuple(
    map(
        re.compile,
        (
            r"\n\s*\n",
            rf"(?:[.!?]|{_STOP}) *\n",
            rf"(?<!\b[A-Z])(?<!\b[A-Z][a-z])[.!?] +(?=[^a-z\d])|{_STOP}",
            r"\n",
            r"[;,] +|\uff0c",
            r" +",
        ),
    )
)
_IN_LINES = (re.compile(r"\n\n(?=\S)"), _IN_PROSE[0], re.compile(r"\n"), *_IN_PROSE[2:])
_BLANK_LINES = re.compile(r"\A\s*\n")
_PRINTED = re.compile(r"(?:\A|\n\n)\[([^\n]+)\]\n(?!\n)(.+?)(?=\n\n\[|\Z)", re.DOTALL)
_TO_QUERY = re.compile(
    r"\n\n\[Only \d+ of the \d+ rows of (.+)\. Totals and counts need query_tables\.\](?=\n\n|\Z)"
)


class Block(NamedTuple):
    """A paragraph, a row, or a whole file of lines, as a format's reader finds it."""

    headings: tuple[str, ...]
    text: str
    kind: Literal["prose", "row", "lines"] = "prose"


class Passage(NamedTuple):
    source: str
    headings: tuple[str, ...]
    text: str
    lines: str = ""
    """Which lines it is, in a file that has neither pages nor headings."""
    row: int = 0
    rows: int = 0
    """For a row of a table that is too long for one passage: which it is, and of how many."""

    def __str__(self) -> str:
        places = (self.source, *(each[:MAX_HEADING] for each in self.headings[-2:]), self.lines)
        label = " ".join(SEPARATOR.join(filter(None, places)).split())
        # Only a label or a note may open with a bracket after an empty line.
        return f"[{label}]\n" + self.text.replace("\n\n[", "\n \n[")


def size_of(text: object) -> int:
    return len(str(text).encode(errors="replace"))


def show(passages: Sequence[Passage], *notes: str) -> str:
    """The passages for a model, then a note on each table shown in part, then `notes`."""
    noted = (f"[{' '.join(each.split())}]" for each in (*_partial_tables(passages), *notes))
    return "\n\n".join([*map(str, passages), *noted])


def split_passages(result: str) -> list[tuple[str, str]]:
    """The label and the text of each passage in a result of the document tools."""
    return _PRINTED.findall(result)


def tables_to_query(result: str) -> list[str]:
    """The tables of which a result shows only some rows, and which `query_tables` has whole."""
    return _TO_QUERY.findall(result)


def _partial_tables(passages: Iterable[Passage]) -> Iterator[str]:
    shown: defaultdict[tuple[str, tuple[str, ...], int], set[int]] = defaultdict(set)
    for each in passages:
        shown[each.source, each.headings, each.rows].add(each.row)
    for (source, headings, total), rows in shown.items():
        if len(rows) < total:
            need = "query_tables" if format_of(source) else "all of them"
            table = SEPARATOR.join((source, *headings[-1:]))
            yield f"Only {len(rows)} of the {total} rows of {table}. Totals and counts need {need}."


def cut(source: str, blocks: Iterable[Block]) -> list[Passage]:
    """Join short neighbours under one heading, and split long ones."""
    passages: list[Passage] = []
    for (headings, kind), group in groupby(blocks, key=lambda block: (block.headings, block.kind)):
        texts = [block.text for block in group if block.text.strip()]
        blank = Passage(source, headings, "")
        if kind == "lines":
            passages += _cut_lines(blank, "\n".join(texts))
        elif kind == "row":
            passages += _cut_rows(blank, texts)
        else:
            passages += _cut_prose(blank, texts)
    return passages


def _cut_prose(blank: Passage, paragraphs: Iterable[str]) -> list[Passage]:
    texts: list[str] = []
    for paragraph in paragraphs:
        for text in filter(None, map(_trim, _split(paragraph, _IN_PROSE))):
            if texts and size_of(texts[-1]) < min(_SHORT, MAX_LENGTH - size_of(text)):
                texts[-1] += "\n" + text
            else:
                texts.append(text)
    return [blank._replace(text=text) for text in texts]


def _cut_rows(blank: Passage, rows: Sequence[str]) -> list[Passage]:
    if 0 < size_of(table := "\n".join(rows)) <= MAX_LENGTH:
        return [blank._replace(text=table)]
    return [
        blank._replace(text=text, row=number, rows=len(rows))
        for number, row in enumerate(rows, 1)
        for text in filter(None, map(_trim, _split(row, _IN_PROSE)))
    ]


def _cut_lines(blank: Passage, text: str) -> Iterator[Passage]:
    line = 1
    for piece in _split(text, _IN_LINES):
        if trimmed := _trim(piece):
            last = line + piece.rstrip().count("\n")
            first = last - trimmed.count("\n")
            lines = f"lines {first}-{last}" if first < last else f"line {last}"
            yield blank._replace(text=trimmed, lines=lines)
        line += piece.count("\n")


def _trim(text: str) -> str:
    """Without the space around it, but for its first line's indentation."""
    return _BLANK_LINES.sub("", text.rstrip())


def _split(text: str, gaps: Sequence[re.Pattern[str]]) -> Iterator[str]:
    """Pieces that add up to the text, each ending at the best kind of gap that it has."""
    start = 0
    while start < len(text):
        ahead = text[start : start + 2 * MAX_LENGTH].encode(errors="replace")
        window = ahead[:MAX_LENGTH].decode(errors="ignore")
        end = len(window)
        if len(ahead) > MAX_LENGTH:
            # The last two pieces share what is left, so that neither is a scrap.
            aim = end * min(len(ahead), 2 * MAX_LENGTH) // (2 * MAX_LENGTH)
            found = ([each.end() for each in gap.finditer(window, end // 3)] for gap in gaps)
            end = min(next(filter(None, found), [aim]), key=lambda at: abs(at - aim))
        yield text[start : start + end]
        start += end
