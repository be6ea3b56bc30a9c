"""A CSV file or a workbook as rows of cells, before anything is known of what they mean."""

import csv
import io
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from deputize.files import decode
from deputize.tools.tables.values import Cell, cell_of, is_text

MAX_CELLS = 2_000_000
_MAX_UNPACKED = 256 * 1024 * 1024
_TOO_MANY = f"it spans more than {MAX_CELLS:,} cells"
_CELL = re.compile(rb'<(?:\w+:)?c ([^>]*?\br="([A-Z]+)(\d+)"[^>]*)(?<!/)>(.*?)</(?:\w+:)?c>', re.S)
_CLOSING_FENCE = re.compile(r"\n```\s*\Z")
_FORMULA = re.compile(rb"<(?:\w+:)?f\b")
_RESULT = re.compile(rb"<(?:\w+:)?v>[^<]")


class Row(NamedTuple):
    line: int
    cells: list[Cell]

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count(None)

    def __str__(self) -> str:
        text = ", ".join(" ".join(str(cell).split()) for cell in self.cells if cell is not None)
        return f"line {self.line} ({text[:60]}{'...' * (len(text) > 60)})"


@dataclass
class Sheet:
    name: str
    rows: list[Row]
    """Those that are not empty."""
    lost: list[tuple[int, int]] = field(default_factory=list)
    """The line and column of each cell that holds an error, or a formula with no result."""


def read_sheets(raw: bytes, *, workbook: bool) -> list[Sheet]:
    sheets = _read_workbook(raw) if workbook else [_read_csv(decode(raw, strict=True))]
    for sheet in sheets:
        sheet.rows = [row for row in sheet.rows if row.filled]
        if len(sheet.rows) * max((len(row.cells) for row in sheet.rows), default=0) > MAX_CELLS:
            raise ValueError(_TOO_MANY)
    return [sheet for sheet in sheets if sheet.rows]


def _read_csv(text: str) -> Sheet:
    text = re.sub(r"\Asep=.(?=\n)", "", text.rstrip("\x1a"))
    text = _CLOSING_FENCE.sub("", text)
    rows, last = [], 0
    delimiter = _delimiter(text)
    if text.count(delimiter) + text.count("\n") > MAX_CELLS:
        raise ValueError(_TOO_MANY)
    lines = text.split("\n")
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            if reader.line_num > last + 1:  # A stray quotation mark swallows the rows after it.
                next(
                    csv.reader(
                        lines[last : reader.line_num],
                        delimiter=delimiter,
                        skipinitialspace=True,
                        strict=True,
                    )
                )
            rows.append(Row(last + 1, [cell_of(each) for each in cells]))
            last = reader.line_num
    except csv.Error as error:
        raise ValueError(
            f"line {last + 1} has a quotation mark that is not closed, or a cell that is too long"
        ) from error
    return Sheet("", rows)


def _delimiter(text: str) -> str:
    """The one that gives the most rows the same width. `csv.Sniffer` is misled by a title."""
    lines = list(islice(filter(str.strip, io.StringIO(text)), 200))
    if lines and "," not in lines[0] and not any(is_text(line.strip()) for line in lines[1:]):
        return "\t"  # One column, in which a comma is part of a number.

    def agreement(delimiter: str) -> int:
        try:
            rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
            widths = Counter(map(len, rows))
        except csv.Error:
            return 0
        return max((count for width, count in widths.items() if width > 1), default=0)

    return max("\t;|,", key=agreement)


def _read_workbook(raw: bytes) -> list[Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        lost = sorted(set(_inspect(raw)))
        with CalamineWorkbook.from_filelike(io.BytesIO(raw)) as book:
            sheets = []
            for name in book.sheet_names:
                sheet = book.get_sheet_by_name(name)
                grid = [list(map(cell_of, row)) for row in sheet.to_python(skip_empty_area=False)]
                for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
                    # A label that is merged down belongs to each row. An amount counts once.
                    if top < len(grid) and left < len(grid[top]) and is_text(grid[top][left]):
                        for row in grid[top : bottom + 1]:
                            row[left] = grid[top][left]
                empty = [
                    (n, at) for n, at in lost if n <= len(grid) and grid[n - 1][at:][:1] == [None]
                ]
                sheets.append(Sheet(name, [Row(*each) for each in enumerate(grid, 1)], empty))
            return sheets
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise ValueError("it is damaged, has a password or is not an XLSX workbook") from error


def _inspect(raw: bytes) -> Iterator[tuple[int, int]]:
    """Find the cells that calamine would show as empty, and refuse what it has no memory for.

    It allocates the whole rectangle up to the farthest cell, and ends the process if it cannot.
    """
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        if sum(each.file_size for each in archive.infolist()) > _MAX_UNPACKED:
            raise ValueError(f"it unpacks to more than {_MAX_UNPACKED >> 20} MiB")
        cells = 0
        for name in (each for each in archive.namelist() if "sheets/" in each):
            height = width = 0
            for found in _CELL.finditer(archive.read(name)):
                attributes, letters, line, content = found.groups()
                column = sum((each - 64) * 26**at for at, each in enumerate(reversed(letters)))
                height, width = max(height, int(line)), max(width, column)
                unsaved = _FORMULA.search(content) and not _RESULT.search(content)
                if b't="e"' in attributes or (unsaved and b't="str"' not in attributes):
                    yield int(line), column - 1
            if (cells := cells + height * width) > MAX_CELLS:
                raise ValueError(_TOO_MANY)
