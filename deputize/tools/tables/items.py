"""A table's rows as JSON records, for a plan to act on one by one.

A model that queries a table can be told what is doubtful in it. Nobody reads a doubt before a plan
pays a refund, so here a value or a row that could be taken in two ways is an error.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from importlib.util import find_spec
from pathlib import PurePath

from deputize.files import listed, suggest
from deputize.protocol import File
from deputize.tools.tables.names import plain_name, words_of
from deputize.tools.tables.records import Layout, cell_at, lay_out, sheets_in
from deputize.tools.tables.sheets import Row, Sheet
from deputize.tools.tables.totals import find_totals
from deputize.tools.tables.values import Cell, Column

# Titles, notes and totals are not counted until the rows have been read, which takes time.
_OTHER_ROWS = 100
_NAMED = 12

Value = str | int | float | None


@dataclass(frozen=True)
class Items:
    file: File
    records: list[dict[str, Value]]
    notes: list[str]
    """Where they are from, and what was left out."""


def is_named(name: str, file: File) -> bool:
    return words_of(PurePath(file.name).stem) == words_of(name)


def read_items(name: str, files: Sequence[File], fields: Collection[str], most: int) -> Items:
    """The rows of the file or sheet with this name, or else of the only table with these fields.

    ValueError names the file, the line and the cause.
    """
    if not all(map(find_spec, ("babel", "python_calamine"))):
        raise ValueError("reading a table needs deputize[documents] on the orchestrator")
    files = [file for file in files if is_named(name, file)] or files
    found = [(file, sheet) for file in files for sheet in _sheets(file)]
    found = [each for each in found if words_of(each[1].name) == words_of(name)] or found
    found = [each for each in found if _fields(each[1]) >= set(fields)] or found
    if len(found) > 1:
        places = listed([_place(*each) for each in found], _NAMED)
        raise ValueError(f"it could be any of {places}. Name one file or sheet {name!r}")
    [(file, sheet)] = found
    try:
        records, notes = _read(sheet, fields, most)
    except ValueError as error:
        raise ValueError(f"in {_place(file, sheet)}, {error}") from None
    source = f"The input {name} is the {len(records)} rows of {_place(file, sheet)}."
    return Items(file, records, [source, *(f"In {_place(file, sheet)}, {each}" for each in notes)])


def _sheets(file: File) -> list[Sheet]:
    try:
        if file.content is None:
            raise ValueError("it was sent as an address, without its content")
        return sheets_in(file.name, file.content, file.media_type)
    except ValueError as error:
        raise ValueError(f"{file.name or 'the attachment'} cannot be read: {error}") from None


def _place(file: File, sheet: Sheet) -> str:
    return (file.name or "the attachment") + f" (sheet {sheet.name})" * bool(sheet.name)


def _fields(sheet: Sheet) -> set[str]:
    return set(map(plain_name, lay_out(replace(sheet, rows=sheet.rows[:50])).names.values()))


def _read(
    sheet: Sheet, fields: Collection[str], most: int
) -> tuple[list[dict[str, Value]], list[str]]:
    too_many = f"there are more than {most:,} rows (max_plan_steps)"
    if len(sheet.rows) > most + _OTHER_ROWS:
        raise ValueError(too_many)
    layout = lay_out(sheet)
    _check_shape(sheet, layout, fields)
    totals = _totals(layout)
    notes = [*layout.doubts, *(f"{row} is a total and is left out." for row in totals[:_NAMED])]
    layout = layout.without(totals)
    if len(layout.rows) > most:
        raise ValueError(too_many)
    columns = {}
    for at, column in zip(layout.names, layout.columns, strict=True):
        name = plain_name(column.name)
        if _is_code(name, cells := [cell_at(row, at) for row in layout.rows]):
            column = Column(column.name, "text", cells)
        if column.ambiguous and column.kind == "number" and _is_bare(column):
            raise ValueError(
                f"{column.ambiguous}. Write the column {name} with no thousands separator and not "
                "with three decimals, or send a workbook"
            )
        if column.ambiguous and column.kind == "date":
            notes.append(f"the column {name} is left as it is written, since {column.ambiguous}.")
        columns[name] = _values(column, at, layout.rows)
    return [
        dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
    ], notes


def _check_shape(sheet: Sheet, layout: Layout, fields: Collection[str]) -> None:
    if layout.too_long:
        raise ValueError(
            f"{layout.too_long[0]} has more cells than the header. Put quotes round a cell that "
            "holds the separator"
        )
    if lost := [line for line, _ in sheet.lost if line > layout.header.line]:
        raise ValueError(
            f"line {lost[0]} has an error or a formula with no saved result. "
            "Recalculate the workbook"
        )
    names = [plain_name(each) for each in layout.names.values()]
    for field in fields:
        if field not in names:
            if not layout.header.cells:
                raise ValueError(f"{layout.rows[0]} is no header, so there is no column {field!r}")
            raise ValueError(
                f"there is no column {field!r}{suggest(field, names)}, only {listed(names, _NAMED)}"
            )


def _totals(layout: Layout) -> list[Row]:
    """Amounts can add up by chance, so a total must also look unlike the other rows."""
    found = find_totals(layout.columns)
    summing = {*found.found, *found.suspects}
    others = [row for at, row in enumerate(layout.rows) if at not in summing]
    first = min(layout.names, default=0)
    shapes = {_shape(row, first) for row in others}
    numbered = all("0" in shape for shape in shapes)
    totals = []
    for at in sorted(summing):
        row = layout.rows[at]
        if numbered and "0" in _shape(row, first) and _shape(row, first) in shapes:
            continue  # It has an id like the others'.
        unlike = numbered or row.filled < min((each.filled for each in others), default=0)
        if not unlike or at not in found.found:
            raise ValueError(
                f"{row} may be a total of other rows. Delete it if it is. If it is not, begin "
                "each row with an id that has digits"
            )
        totals.append(row)
    return totals


def _shape(row: Row, at: int) -> str:
    """`T7` and `T12` have one shape, and `Total` has another."""
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d]+", "a", str(cell_at(row, at) or "")))


def _is_code(name: str, cells: Sequence[Cell]) -> bool:
    """Read as a number, the id `1.10` or `12E3` would name another record."""
    is_id = name.rpartition("_")[2] == "id"
    return is_id and any(isinstance(cell, str) and not cell.isdecimal() for cell in cells)


def _is_bare(column: Column) -> bool:
    """A currency's sign can go. Without another unit, such as `%`, a number would say less."""
    from babel.numbers import is_currency
    from regex import search

    return not column.unit or bool(search(r"\p{Sc}", column.unit)) or is_currency(column.unit)


def _values(column: Column, at: int, rows: Sequence[Row]) -> list[Value]:
    """A cell that does not fit its column stays as it is written, and so fails only its item."""
    as_written, unread = bool(column.ambiguous) or not _is_bare(column), set(column.unread)
    values: list[Value] = []
    for index, (row, value) in enumerate(zip(rows, column.values, strict=True)):
        if as_written or index in unread:
            value = cell_at(row, at)
        if isinstance(value, Decimal):
            values.append(int(value) if value == value.to_integral_value() else float(value))
        else:
            values.append(value.isoformat() if isinstance(value, date) else value)
    return values
