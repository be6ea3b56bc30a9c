"""The numbers that a text writes in digits. Each may be read in more than one way."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal, localcontext

_GAP = "[ '\u00a0\u202f\u2019]"
_FIGURE = re.compile(
    r"((?<![\w)%])[-\u2212])?(?:([$€£¥]) ?)?"
    rf"((?:\d{{1,3}}(?:{_GAP}\d{{3}})+(?!\d)|\d+|(?<![^-\s$(=])(?=\.\d))(?:[.,]\d+)*)"
    r"(?= ?([^\s\d.,;:!?)*\u3002]{0,3}))",
    re.ASCII,
)
_MAX_LENGTH = 100


@dataclass(frozen=True)
class Figure:
    text: str
    readings: frozenset[Decimal]
    """`1,234` is 1234 to some and 1.234 to others."""
    unit: str = field(default="", compare=False)
    """The currency sign before it, or else the start of the word after it."""

    @property
    def value(self) -> Decimal:
        """Its one reading, or else the one in which a point marks the decimals."""
        return (min if "." in self.text else max)(self.readings, key=abs)

    def agrees(self, exact: str | Decimal) -> bool:
        """Whether it is this value, to the digits that it shows. It may leave out a minus."""
        with suppress(ArithmeticError), localcontext(prec=2 * _MAX_LENGTH):
            values = (Decimal(exact), abs(Decimal(exact)))
            return any(
                2 * abs(v - each) <= _last_place(each) for each in self.readings for v in values
            )
        return False

    def resembles(self, exact: Decimal) -> bool:
        """As `agrees`, but also in another scale, as a percentage or a count of millions is."""
        return self.agrees(exact) or any(
            each and self.agrees(exact.scaleb(each.adjusted() - exact.adjusted()))
            for each in self.readings
        )


def figures(text: str) -> list[Figure]:
    """What is no number in any notation, such as the date `3.10.2024`, is a figure a piece."""
    found = []
    western = re.sub(r"(?![0-9])\d", lambda digit: str(unicodedata.decimal(digit[0])), text)
    for minus, currency, digits, word in _FIGURE.findall(western):
        if len(digits) <= _MAX_LENGTH:
            pieces = [minus + digits] if _readings(digits) else re.findall(r"\d+", digits)
            found += [Figure(each, _readings(each), currency or word) for each in pieces]
    return found


def _readings(text: str) -> frozenset[Decimal]:
    bare = re.sub(_GAP, "", text).replace("\N{MINUS SIGN}", "-")
    readings = set()
    for point, group in (".,", ",."):
        whole, _, fraction = bare.partition(point)
        grouped = rf"-?(?:\d*|[1-9]\d{{0,2}}(?:[{group}]\d{{2,3}})*[{group}]\d{{3}})"
        if re.fullmatch(grouped, whole) and (fraction.isdigit() or not fraction):
            readings.add(Decimal(f"{whole.replace(group, '')}.{fraction}"))
    return frozenset(readings)


def _last_place(value: Decimal) -> Decimal:
    return Decimal(1).scaleb(int(value.as_tuple().exponent))
