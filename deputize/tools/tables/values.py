"""The type of a column and its values, decided from all of its cells together."""

import re
import string
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import Literal

from deputize.tools.tables.dates import DAY_FIRST, MONTH_FIRST, read_date
from deputize.tools.tables.numbers import Number, read_number

Cell = str | Decimal | date | None
Kind = Literal["text", "number", "date"]

_ALIKE = {
    **dict.fromkeys(map(ord, "\u00a0\u202f"), " "),
    **dict.fromkeys(map(ord, "\u200b\u200e\u200f\ufeff"), ""),
    **{ord(each) + 0xFEE0: each for each in string.ascii_letters + string.digits},  # Full width.
}


@dataclass
class Column:
    name: str
    """Fit to be written in SQL without quotes."""
    kind: Kind
    values: list[Cell]
    unit: str = ""
    doubts: list[str] = field(default_factory=list)
    unread: list[int] = field(default_factory=list)
    """The positions of the cells that are not of its kind. Their values are None."""
    ambiguous: str = ""
    """A clause on the first cell that could be read in two ways."""
    ways: set[str] = field(default_factory=set)
    """The decimal marks, or the orders of day and month, that its cells prove."""


def cell_of(value: object) -> Cell:
    match value:
        case bool():
            return str(value).lower()
        case int() | float():
            return Decimal(f"{value:.15g}")  # The digits that a spreadsheet keeps.
        case date():
            return value
    text = str(value)
    if not text.isascii():  # What looks the same must compare the same.
        text = unicodedata.normalize("NFC", text.translate(_ALIKE))
    return text.strip() or None


def is_text(cell: Cell) -> bool:
    return isinstance(cell, str) and not read_number(cell) and not read_date(cell)


def is_period(cell: Cell) -> bool:
    """Whether it is a date, or could be a year."""
    return bool(_date(cell) or re.fullmatch(r"(19|20)\d\d", str(cell)))


def read_column(
    name: str, cells: Sequence[Cell], lines: Sequence[int], elsewhere: Collection[str] = ()
) -> Column:
    """A column is of numbers or of dates if most of its cells are. A dash stands for no value.

    `elsewhere` has the `ways` of the table's other columns, for when this one proves none.
    """
    given = {
        at: cell
        for at, cell in enumerate(cells)
        if cell is not None and (not isinstance(cell, str) or any(map(str.isalnum, cell)))
    }
    numbers = {at: found for at, cell in given.items() if (found := _number(cell))}
    dates = {at: days for at, cell in given.items() if at not in numbers and (days := _date(cell))}

    def quote(at: int) -> str:
        return f"{str(cells[at])[:30]!r} on line {lines[at]}"

    text = Column(name, "text", [None if cell is None else str(cell) for cell in cells])
    readings: Mapping[int, Mapping[str, Cell]]
    if numbers and len(numbers) * 2 >= len(given):
        units = {each.unit: at for at, each in reversed(numbers.items()) if each.unit}
        if len(units) > 1:
            mixed = " and ".join(map(quote, sorted(units.values())[:2]))
            text.doubts.append(f"it is text, since {mixed} differ in unit. Do not add them up.")
        if len(units) > 1 or any(each.code for each in numbers.values()):
            return text
        column = Column(name, "number", [None] * len(cells), next(iter(units), ""))
        readings = {at: each.readings for at, each in numbers.items()}
        # A currency's sign is often on the first row alone, but "Mio" or "%" changes the scale.
        bare = [at for at, each in numbers.items() if not each.unit and any(each.readings.values())]
        if units and bare and "Sc" not in map(unicodedata.category, column.unit):
            column.doubts.append(
                f"{quote(units[column.unit])} has a unit that {quote(bare[0])} lacks. "
                "The unit was ignored, so they may not be on one scale."
            )
    elif dates and len(dates) * 2 >= len(given):
        column, readings = Column(name, "date", [None] * len(cells)), dates
    else:
        if len(numbers) * 4 > len(given):
            odd = quote(min(given.keys() - numbers.keys()))
            text.doubts.append(f"it is text because of {odd}. Use TRY_CAST for its numbers.")
        return text

    # A cell that can be read in only one way shows how to read those that can be read in two.
    column.ways = {way for each in readings.values() if len(each) == 1 for way in each}
    shown = column.ways or {way for each in readings.values() for way in each if way in elsewhere}
    quiet = len(shown) == 1  # One example of a doubt is enough.
    for at, each in readings.items():
        way = next((way for way in each if way in shown), next(iter(each)))
        column.values[at] = each[way]
        if not quiet and len(set(each.values())) > 1:
            quiet = True
            [other] = (value for key, value in each.items() if key != way)
            column.ambiguous = f"{quote(at)} may be {each[way]} or {other}"
            fix = "Rewrite it in the file" if shown else _fix(name, each[way])
            column.doubts.append(f"{quote(at)} was read as {each[way]}, but may be {other}. {fix}.")
    column.unread = sorted(given.keys() - readings.keys())
    if column.unread:
        more = f", like {len(column.unread) - 1} more," * (len(column.unread) > 1)
        column.doubts.append(f"{quote(column.unread[0])}{more} is no {column.kind} and is NULL.")
    return column


def _number(cell: Cell) -> Number | None:
    if isinstance(cell, Decimal):
        return Number({".": cell, ",": cell})
    return read_number(cell) if isinstance(cell, str) else None


def _date(cell: Cell) -> dict[str, date]:
    if isinstance(cell, date):
        return {DAY_FIRST: cell, MONTH_FIRST: cell}
    return read_date(cell) if isinstance(cell, str) else {}


def _fix(name: str, value: Cell) -> str:
    if isinstance(value, Decimal):
        return f"If so, {'multiply' if value.as_tuple().exponent else 'divide'} such values by 1000"
    return f"If so, use make_date(year({name}), day({name}), month({name}))"
