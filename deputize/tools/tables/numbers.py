"""Numbers as people write them: with either decimal mark, with groups, and with a unit."""

import unicodedata
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

import regex

_WRITTEN = regex.compile(
    r"(?P<sign>[-+]?) ?(?P<before>[A-Z]{0,3}\p{Sc}|[A-Z]{3}(?= ))? ?(?P<inner>-?)"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?)(?:[.,]-)?(?P<power>[eE][-+]?\d{1,3})?(?P<last>-?)"
    # Latin letters straight after the digits make a code, such as 12B.
    r"(?P<after> ?(?:%|[A-Z]{0,3}\p{Sc})| [\p{L}°]{1,4}\.?|[^\P{L}\p{Latin}]{1,2})?"
)
# Groups of two are India's lakh and crore.
_DIGITS = {
    mark: regex.compile(
        rf"(\d*|(?!0)\d{{1,3}}(?P<group>[{other}' ])(?:\d{{2,3}}(?P=group))*\d{{3}})"
        rf"(?:[{mark}](\d+))?"
    )
    for mark, other in (".,", ",.")
}
_PLAIN = str.maketrans("\u2212\u2013\u2019\u066b\u066c", "--'. ")  # Typeset and Arabic marks.


class Number(NamedTuple):
    readings: dict[str, Decimal]
    """Its value under each decimal mark that it could have been written with."""
    unit: str = ""
    code: bool = False
    """It has a leading zero or looks like a telephone number, so its spelling matters."""


@lru_cache(4096)
def read_number(text: str) -> Number | None:
    text = unicodedata.normalize("NFKC", text).translate(_PLAIN).removeprefix("'")
    if bracketed := regex.fullmatch(r"([^\d(]*)\((.+)\)(\D*)", text):  # An accountant's minus.
        text = "-" + "".join(bracketed.groups())
    if len(text) > 60 or not (found := _WRITTEN.fullmatch(text)):
        return None
    before, digits = found["before"] or "", found["digits"]
    if before.isalpha():
        from babel.numbers import is_currency

        if not is_currency(before):
            return None
    sign = "-" * ("-" in found["sign"] + found["inner"] + found["last"])
    readings = {}
    for mark, pattern in _DIGITS.items():
        if parts := pattern.fullmatch(digits):
            whole = "".join(filter(str.isdigit, parts[1])) or "0"
            value = Decimal(f"{sign}{whole}.{parts[3] or ''}{found['power'] or ''}")
            # A float that was printed in full, such as 80.099999999999994, stands for 80.1.
            noisy = len(parts[3] or "") > 9 and len(value.as_tuple().digits) in (16, 17)
            readings[mark] = Decimal(f"{float(value):.15g}") if noisy else value
    bare = digits.replace(" ", "")
    code = bare.isdigit() and (
        (len(bare) > 1 and bare[0] == "0") or (found["sign"] == "+" and len(bare) > 8)
    )
    return Number(readings, before + (found["after"] or "").strip(), code) if readings else None
