"""Telling the rows that add up other rows from the data, by arithmetic and shape alone."""

from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from deputize.tools.tables.values import Column

_CENTS = Decimal("0.05")
_STALE = 20  # A last row may be a total if it is within one part in this many of the sum.


class Totals(NamedTuple):
    found: list[int]
    """The positions of the rows to leave out."""
    suspects: dict[int, list[str]]
    """Rows that may be totals but are kept, each with the columns that it would distort."""


def find_totals(columns: Sequence[Column]) -> Totals:
    """A total is the sum of other rows. Where it lacks a cell that they have, that settles it."""
    numbers = {
        each.name: [value if isinstance(value, Decimal) else None for value in each.values]
        for each in columns
        if each.kind == "number"
    }
    count = len(columns[0].values)
    if not numbers or count < 2:
        return Totals([], {})
    full = [each for each in columns if each.values.count(None) * 2 <= count]
    labels = [each for each in full if each.kind != "number" or each is columns[0]]

    def lacks(at: int, among: Sequence[Column]) -> bool:
        return any(each.values[at] is None for each in among)

    def amounts(at: int) -> dict[str, Decimal]:
        return {name: value for name, values in numbers.items() if (value := values[at])}

    def subtotals(*, shaped: bool) -> list[int]:
        found: list[int] = []
        run, terms = dict.fromkeys(numbers, Decimal()), 0
        for at in range(count):
            row = amounts(at)
            if (
                row
                and terms >= (1 if shaped and found else 2)
                and (not shaped or lacks(at, labels))
                and all(_close(value, run[name]) for name, value in row.items())
            ):
                found.append(at)
                run, terms = dict.fromkeys(numbers, Decimal()), 0
            else:
                run.update({name: run[name] + value for name, value in row.items()})
                # A zero is no term, or every other 1 in a column of flags would be a sum.
                terms += bool(row) or shaped
        return found

    # Rows that look like the others are subtotals only if they close every group to the end.
    found = subtotals(shaped=False)
    if len(found) < 2 or found[-1] < count - 2:
        found = subtotals(shaped=True)
    data = sorted(set(range(count)) - set(found))
    # A total may have an average or a count beside it, so the last few odd rows go together.
    end = len(data) - 1
    while end > max(2, len(data) - 4) and lacks(data[end], full) and lacks(data[end - 1], full):
        end -= 1
    if found and found[-1] == data[end] - 1 and all(lacks(at, labels) for at in data[end:]):
        return Totals(found + data[end:], {})

    # Each candidate has the rows that it would sum, and those that would be left out with it.
    candidates = [
        *((data[n], data[:n], data[n:]) for n in range(end, len(data))),
        *((at, data[:end], data[end:]) for at in data[end + 1 :]),
        (data[0], data[1:], data[:1]),
    ]
    suspects = {}
    for at, rest, left_out in candidates:
        row, odd = amounts(at), lacks(at, full)
        if len(row) > 1:
            row.pop(columns[0].name, None)  # Rows numbered 1, 2 and 3 add up by chance.
        matched = [
            name
            for name, value in row.items()
            if len(rest) > 1 and _close(value, sum(numbers[name][each] or 0 for each in rest))
        ]
        named = any(c.kind == "text" and c.values.count(c.values[at]) == 1 for c in labels)
        several = bool(matched) and len(rest) > 2 and sum(bool(amounts(n)) for n in rest) > 1
        if matched and (odd or (named and several and len(matched) == len(row))):
            return Totals(sorted(found + left_out), {})
        if odd and at != data[0]:  # Perhaps a total that was not kept up to date.
            matched = [
                name
                for name, value in row.items()
                if all(abs(value) > abs(numbers[name][each] or Decimal()) for each in rest)
            ]
        if matched and (odd or named):
            suspects[at] = matched

    # A total may also have every cell that the other rows have. Then there is only arithmetic.
    amounts_of = {name: numbers[name] for name in numbers if name != columns[0].name} or numbers
    for name, values in amounts_of.items():
        sums, settled = _running_sums([values[at] or Decimal() for at in data])
        rows = [data[each] for each in sums]
        if settled and len(amounts_of) == 1:
            return Totals(sorted(found + rows), {})
        if len(sums) > 1 or (sums and (sums[0] > 2 or lacks(rows[0], full))):
            for at in rows:
                suspects.setdefault(at, []).append(name)
    return Totals(found, suspects)


def _running_sums(values: Sequence[Decimal]) -> tuple[list[int], bool]:
    """The values that add up their group or all before them, if such a one is near the end.

    They are no accident if the last value is the exact total of all but the others.
    """
    found: list[int] = []
    group = total = Decimal()
    terms = 0
    for at, value in enumerate(values):
        last = at == len(values) - 1
        near = last and terms > 2 and abs(value - total) * _STALE < abs(total)
        # The first sum needs two terms, or else any value that is repeated would be one.
        begun = found or terms > 1 or len(values) == 2
        exact = begun and (_close(value, group) or _close(value, total))
        if value and (exact or near):
            found.append(at)
            group = Decimal()
        else:
            group, total, terms = group + value, total + value, terms + bool(value)
    # Among small counts, such as ones and twos, every other value equals those before it.
    if not found or found[-1] < len(values) - 3 or len(found) > max(1, len(values) * 2 // 5):
        return [], False
    enough = len(found) > 2 or (len(found) == 2 and found[0] > 2)
    return found, enough and found[-1] == len(values) - 1 and _close(values[-1], total)


def _close(total: Decimal, exact: Decimal | int) -> bool:
    """A total with decimals may have been rounded, or have been added up before its rows were."""
    places = total.as_tuple().exponent
    rounded = isinstance(places, int) and places < -1
    return total == exact or (rounded and abs(total - exact) <= min(abs(total) / 10_000, _CENTS))
