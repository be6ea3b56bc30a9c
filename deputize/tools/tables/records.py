"""Reading a CSV, TSV or XLSX file into tables of typed records, with what is doubtful in them."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePath

from deputize.files import check_size
from deputize.tools.tables.names import sql_name
from deputize.tools.tables.sheets import Row, Sheet, read_sheets
from deputize.tools.tables.totals import find_totals
from deputize.tools.tables.values import Cell, Column, is_period, is_text, read_column

_MAX_COLUMNS = 1000
_SUFFIXES = {".csv": "csv", ".tsv": "csv", ".xlsx": "xlsx", ".xlsm": "xlsx"}
_MEDIA_TYPES = {
    "text/csv": "csv",
    "text/tab-separated-values": "csv",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": "xlsx",
}


@dataclass(frozen=True)
class Table:
    file: str
    sheet: str
    """Empty unless the file has several tables."""
    columns: Sequence[Column]
    doubts: Sequence[str]
    """About its rows. Each column has its own as well."""

    def __len__(self) -> int:
        return len(self.columns[0].values)

    def record(self, at: int) -> dict[str, Cell]:
        return {column.name: column.values[at] for column in self.columns}


@dataclass(frozen=True)
class Layout:
    """Which of a sheet's rows are its header and its body."""

    header: Row
    """It has no cells if the table has none."""
    rows: Sequence[Row]
    names: dict[int, str]
    """Of the columns, by their places in a row."""
    doubts: Sequence[str]
    too_long: Sequence[Row]
    """The rows that have more cells than the header."""

    @cached_property
    def columns(self) -> list[Column]:
        return _columns(self.names, self.rows)

    def without(self, rows: Collection[Row]) -> "Layout":
        lines = {row.line for row in rows}
        return replace(self, rows=[r for r in self.rows if r.line not in lines]) if rows else self


def format_of(name: str, media_type: str = "") -> str | None:
    """`csv` or `xlsx`, or None for a file that holds no tables."""
    declared = _MEDIA_TYPES.get(media_type.partition(";")[0].strip().lower())
    return _SUFFIXES.get(PurePath(name).suffix.lower(), declared)


def read_tables(name: str, raw: bytes, media_type: str = "") -> list[Table]:
    """A table for each sheet that has cells. A ValueError says why the file cannot be read."""
    sheets = sheets_in(name, raw, media_type)
    return [Table(name, each.name * (len(sheets) > 1), *_read(each)) for each in sheets]


def sheets_in(name: str, raw: bytes, media_type: str = "") -> list[Sheet]:
    check_size(len(raw))
    workbook = format_of(name, media_type) == "xlsx" or raw.startswith(b"PK\x03\x04")
    if not raw or not (sheets := read_sheets(raw, workbook=workbook)):
        raise ValueError("it is empty")
    return sheets


def lay_out(sheet: Sheet) -> Layout:
    rows, doubts = sheet.rows, []
    width = _usual_width(rows)
    start, headed = _find_header(rows, width)
    header = rows[start] if headed else Row(0, [])
    if above := [row for row in rows[:start] if row.filled * 2 > width]:
        doubts.append(f"{_list(above)} is above the header and is left out.")
    if not headed:
        doubts.append(f"{rows[start]} was read as data, not as a header.")
    rows = [row for row in rows[start + headed :] if row.cells != header.cells]
    notes = _count_notes(rows, width)
    if notes:
        rows, below = rows[:-notes], rows[-notes:]
        doubts.append(f"{_list(below)} was read as a note and is left out.")
    long = [row for row in rows if any(row.cells[len(header.cells) :])] if headed else []
    layout = Layout(header, rows, _name_columns(header, rows), doubts, long)
    # A row of units has no label, and nothing that fits its column.
    if headed and rows and all(each.values[0] in (None, "-") for each in layout.columns):
        doubts.append(f"{rows[0]} was read as a part of the header.")
        return layout.without(rows[:1])
    return layout


def _read(sheet: Sheet) -> tuple[list[Column], list[str]]:
    layout = lay_out(sheet)
    header, rows, names, doubts = layout.header, layout.rows, layout.names, [*layout.doubts]
    if layout.too_long:
        doubts.append(
            f"{_list(layout.too_long)} has more cells than the header, so its values may be in the "
            "wrong columns. Put quotes round a cell that holds the separator."
        )
    totals = find_totals(layout.columns)
    suspects = [(rows[at], affected) for at, affected in totals.suspects.items()]
    if left_out := [rows[at] for at in totals.found]:
        doubts.append(f"{_list(left_out)} sums other rows, so it is left out as a total.")
    layout = layout.without(left_out)
    rows, columns = layout.rows, layout.columns

    written = []
    for at, column in zip(names, columns, strict=True):
        if odd := sorted(row for row, affected in suspects if column.name in affected):
            column.doubts.append(
                f"{_list(odd)} is counted, but may be a total. If so, leave it out."
            )
        if lost := [line for line, place in sheet.lost if place == at and line > header.line]:
            column.doubts.append(
                f"line {lost[0]} has an error or a formula with no saved result, so it is NULL"
                f"{f', like {len(lost) - 1} more' * (len(lost) > 1)}. Recalculate the workbook."
            )
        if column.unread:
            name = sql_name(f"{column.name}_text", names.values(), "")
            cells = (cell_at(row, at) for row in rows)
            written.append(Column(name, "text", [None if c is None else str(c) for c in cells]))
            column.doubts.append(f"{name} has it as written.")
    return columns + written, doubts


def has_header(sheet: Sheet) -> bool:
    return _find_header(sheet.rows, _usual_width(sheet.rows))[1]


def _usual_width(rows: Sequence[Row]) -> int:
    widths = Counter(row.filled for row in rows)
    return max(
        widths, key=lambda each: (each > 1 and widths[each] * 4 >= len(rows), widths[each], each)
    )


def _find_header(rows: Sequence[Row], width: int) -> tuple[int, bool]:
    """Where the table starts, below any title, and whether its first row is a header."""
    top = rows[:40]
    wide = [at for at, row in enumerate(top) if row.filled * 2 > width] or [0]
    worded = [all(cell is None or is_text(cell) for cell in row.cells) for row in top]

    def after_gap(at: int) -> bool:
        """It follows an empty line, and numbers or dates follow it."""
        return 0 < at < len(top) - 1 and top[at].line > top[at - 1].line + 1 and not worded[at + 1]

    data = next((at for at in wide if not worded[at] and top[at].filled >= width), None)
    if data is None:
        data = next((at for at in wide if not worded[at]), None)
    if data is None:  # Nothing but text, so the header is told by its width alone.
        return next((at for at in wide if top[at].filled >= width - (width > 3)), wide[0]), True
    if above := [at for at in wide if at < data and worded[at]]:
        return max(above, key=lambda at: (top[at].filled, after_gap(at))), True
    if below := [at for at in wide if worded[at] and top[at].filled >= width and after_gap(at)]:
        return below[0], True
    # Years or dates are a header where the cells below them are something else.
    typed = [
        at for at, cell in enumerate(top[data].cells) if cell is not None and not is_text(cell)
    ]
    periods = [all(is_period(cell_at(row, at)) for at in typed) for row in top[data:]]
    return data, periods[0] and not any(periods[1:2])


def _count_notes(rows: Sequence[Row], width: int) -> int:
    """How many of the last rows are a lone text, such as a source, below a wider table."""
    count = 0
    for row in reversed(rows[1:] if width > 1 else ()):
        if row.filled > 1 or not any(map(is_text, row.cells)):
            break
        count += 1
    apart = count and rows[-count].line > rows[-count - 1].line + 1
    return count if width > 2 or apart else 0


def _name_columns(header: Row, rows: Sequence[Row]) -> dict[int, str]:
    used = {at for row in (header, *rows) for at, cell in enumerate(row.cells) if cell is not None}
    if len(used) > _MAX_COLUMNS:
        raise ValueError(f"it has more than {_MAX_COLUMNS:,} columns")
    names: dict[int, str] = {}
    for number, at in enumerate(sorted(used), 1):
        names[at] = sql_name(str(cell_at(header, at) or ""), names.values(), f"column_{number}")
    return names


def _columns(names: dict[int, str], rows: Sequence[Row]) -> list[Column]:
    lines = [row.line for row in rows]
    cells = {name: [cell_at(row, at) for row in rows] for at, name in names.items()}
    columns = [read_column(name, cells[name], lines) for name in cells]
    ways = {way for each in columns for way in each.ways}
    return [
        read_column(each.name, cells[each.name], lines, ways) if each.doubts else each
        for each in columns
    ]


def cell_at(row: Row, at: int) -> Cell:
    return row.cells[at] if at < len(row.cells) else None


def _list(rows: Sequence[Row]) -> str:
    return str(rows[0]) + f", like {len(rows) - 1} more," * (len(rows) > 1)
