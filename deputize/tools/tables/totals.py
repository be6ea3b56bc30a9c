"""Telling the rows that add up other rows from the data, by arithmetic and shape alone."""

from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from deputize.tools.tables.values import Column

_CENTS = Decimal("0.05")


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
    if not numbers or count < 3:
        return Totals([], {})
    full = [each for each in columns if each.values.count(None) * 2 <= count]
    labels = [each for each in full if each.kind != "number" or each is columns[0]]

    def lacks(at: int, among: Sequence[Column]) -> bool:
        return any(each.values[at] is None for each in among)

    def amounts(at: int) -> dict[str, Decimal]:
        return {name: value for name, values in numbers.items() if (value := values[at])}

    def summed(at: int, rows: Sequence[int]) -> list[str]:
        """The columns in which a row is the sum of others."""
        return [
            name
            for name, value in amounts(at).items()
            if _close(value, sum(numbers[name][each] or 0 for each in rows))
        ]

    def subtotals(*, shaped: bool) -> list[int]:
        found: list[int] = []
        run, start = dict.fromkeys(numbers, Decimal()), 0
        for at in range(count):
            row = amounts(at)
            if (
                row
                and at - start >= (1 if shaped and found else 2)
                and (not shaped or lacks(at, labels))
                and all(_close(value, run[name]) for name, value in row.items())
            ):
                found.append(at)
                run, start = dict.fromkeys(numbers, Decimal()), at + 1
            else:
                run.update({name: run[name] + value for name, value in row.items()})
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
    suspects = {}
    for at, rest in [*((at, data[:end]) for at in data[end:]), (data[0], data[1:])]:
        matched, odd = summed(at, rest) if len(rest) > 1 else [], lacks(at, full)
        named = any(
            each.kind == "text" and each.values.count(each.values[at]) == 1 for each in labels
        )
        if matched and (odd or (named and len(rest) > 2 and len(matched) == len(amounts(at)))):
            return Totals(sorted({*found, *(data[end:] if at != data[0] else [at])}), {})
        if odd and at != data[0] and not found:  # Perhaps a total that was not kept up to date.
            matched = [
                name
                for name, value in amounts(at).items()
                if all(abs(value) > abs(numbers[name][each] or 0) for each in rest)
                and name != columns[0].name
            ]
        if matched and (odd or named):
            suspects[at] = matched
    return Totals(
        sorted(
            {
                *found,
                *(
                    at
                    for at in data[end:]
                    if found and found[-1] == data[end] - 1 and lacks(at, labels)
                ),
            }
        ),
        suspects,
    )


def _close(total: Decimal, exact: Decimal | int) -> bool:
    """A total with decimals may have been rounded, or have been added up before its rows were."""
    places = total.as_tuple().exponent
    rounded = isinstance(places, int) and places < -1
    return total == exact or (rounded and abs(total - exact) <= min(abs(total) / 10_000, _CENTS))
