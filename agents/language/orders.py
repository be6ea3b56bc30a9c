"""The input of a step that combines others: a line that says what to do, then the values.

    Calculate A + B
    A = 1970
    B = 1999

The orchestrator fills the values in, so no model ever copies a number.
"""

import re
from dataclasses import dataclass
from fractions import Fraction

from .comparison import is_comparison
from .quantities import UNITS, Quantity, plain, quantities
from .questions import MAX_QUESTION

REPORT = "Report these answers."
_VALUE = re.compile(r"^(.{1,300}?) = ", re.MULTILINE)
_CALCULATE = re.compile(r"Calculate ((?:abs|[-+*/(). \dA-H])+?)(?: in (\w+))?")


@dataclass(frozen=True)
class Order:
    heading: str
    values: dict[str, str]

    def __str__(self) -> str:
        return "\n".join([self.heading, *(f"{label} = {v}" for label, v in self.values.items())])

    @property
    def formula(self) -> str:
        found = _CALCULATE.fullmatch(self.heading)
        return found[1] if found else ""

    def amounts(self) -> dict[str, Quantity]:
        """Each value's one number. ValueError if it has none, or several."""
        amounts = {}
        for label, text in self.values.items():
            found = quantities(text)
            found = [each for each in found if each.year] if _is_date(text) else found
            if len(found) != 1:
                raise ValueError(f"{label} should be one number, but is: {text[:200]}")
            amounts[label] = found[0]
        return amounts

    def factors(self) -> tuple[dict[str, Fraction], str]:
        """What brings each value to one unit, and that unit. ValueError if none can."""
        amounts = self.amounts()
        measured = [each for each in amounts.values() if each.unit]
        found = _CALCULATE.fullmatch(self.heading)
        name = (found and found[2]) or ""
        target = UNITS.get(name)
        if measured and not any(
            target and e.unit and e.unit.dimension == target.dimension for e in measured
        ):
            target, name = measured[0].unit, measured[0].unit_text
        factors = {}
        for label, each in amounts.items():
            alike = each.unit and target and each.unit.dimension == target.dimension
            factors[label] = (
                each.unit.size / target.size if alike and each.unit and target else Fraction(1)
            )
            if each.unit and not alike and not self.formula:
                raise ValueError(f"{each.text} cannot be compared with {measured[0].text}.")
        uniform = (
            len(measured) == len(amounts)
            and len({e.unit and e.unit.dimension for e in measured}) == 1
        )
        return factors, name if uniform else ""

    def terms(self) -> dict[str, str]:
        """Each value as the calculator should read it."""
        factors, terms = self.factors()[0], {}
        for label, amount in self.amounts().items():
            term, factor = plain(amount.value), factors[label]
            if factor != 1:
                term += f" * {plain(factor)}" if factor > 1 else f" / {plain(1 / factor)}"
            terms[label] = term if re.fullmatch(r"[\d.]+", term) else f"({term})"
        return terms

    def expression(self) -> str:
        terms = self.terms()
        return re.sub("[A-H]", lambda letter: terms.get(letter[0], letter[0]), self.formula)


def read_order(text: str) -> Order | None:
    heading, _, rest = text.partition("\n")
    if len(heading) > MAX_QUESTION:
        return None
    lead, *pieces = _VALUE.split(rest)
    order = Order(heading, {k: v.strip() for k, v in zip(pieces[::2], pieces[1::2], strict=True)})
    known = order.formula or heading == REPORT or is_comparison(heading)
    return order if order.values and known and not lead else None


def _is_date(text: str) -> bool:
    return bool(re.fullmatch(r"(?:\d\d?\w* [A-Z]\w+|[A-Z]\w+ \d\d?\w*,) \d{4}", text))
