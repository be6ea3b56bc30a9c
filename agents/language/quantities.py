"""Numbers as people write them: 1,200, $1.2 million, twelve, 35 minutes."""

import re
from dataclasses import dataclass
from fractions import Fraction

_ONES = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SPELT = {word: value for value, word in enumerate(_ONES.split())}
_SPELT |= {word: 20 + 10 * at for at, word in enumerate(_TENS.split())}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_SCALES |= {"trillion": 10**12}
_SUFFIXES = {"k": 10**3, "m": 10**6, "mn": 10**6, "b": 10**9, "bn": 10**9}
_UNIT_TABLE = {
    "length": {
        "mm millimetre millimeter": "0.001",
        "cm centimetre centimeter": "0.01",
        "m metre meter": "1",
        "km kilometre kilometer": "1000",
        "inch inches": "0.0254",
        "ft foot feet": "0.3048",
        "mi mile": "1609.344",
    },
    "mass": {"g gram": "0.001", "kg kilogram kilo": "1", "tonne": "1000", "lb": "0.45359237"},
    "time": {
        "second sec": "1",
        "minute min": "60",
        "hour hr h": "3600",
        "day": "86400",
        "week": "604800",
    },
    "calendar": {"month": "1", "year": "12", "decade": "120"},
    "volume": {"ml millilitre milliliter": "0.001", "litre liter": "1"},
    "dollars": {"$ dollar usd": "1", "cent": "0.01"},
    "euros": {"€ euro eur": "1"},
    "pounds": {"£ gbp": "1"},
    "share": {"% percent": "1"},
}


@dataclass(frozen=True)
class Unit:
    dimension: str
    size: Fraction


UNITS = {
    spelling + plural: Unit(dimension, Fraction(size))
    for dimension, sizes in _UNIT_TABLE.items()
    for spellings, size in sizes.items()
    for spelling in spellings.split()
    for plural in (("", "s") if len(spelling) > 1 else ("",))
}
MONEY = ("dollars", "euros", "pounds")
_WORD, _SCALE = "|".join(_SPELT), "|".join(_SCALES)
_NUMBER = re.compile(
    rf"""(?<![\w.])(?P<sign>(?<![\w)%])[-\u2212])?(?P<currency>[$€£¥]\ ?)?
    (?: (?P<digits>\d{{1,3}}(?:[,\u202f\u00a0]\d{{3}}){{1,20}}(?!\d)(?:\.\d{{1,30}})?
                  |\d{{1,60}}(?:\.\d{{1,30}})?|\.\d{{1,30}})(?!\d)
        (?P<suffix>(?:bn|mn|[kmb])\b)?(?P<scales>(?:\ (?:{_SCALE})s?\b){{0,3}})
      | (?P<spelt>(?:{_WORD}|a(?=\ (?:{_SCALE})\b))\b
                  (?:(?:[\ -]|(?<=hundred)\ and\ |(?<=thousand)\ and\ )
                     (?:{_WORD}|{_SCALE})\b){{0,12}}))
    """,
    re.VERBOSE | re.IGNORECASE,
)
_UNIT = re.compile(
    r"[ -]?(%|(?:square |cubic |nautical )?[^\W\d_]+[²³]?(?:/\w+| per (?:hour|second))?|°[CF]?)"
)
_OTHER_UNITS = re.compile(
    r"(square|cubic|nautical) .*|.*[/²³°].*|.* per .*|knots|mph|hectares|acres"
)


@dataclass(frozen=True)
class Quantity:
    value: Fraction
    text: str
    """As it was written, with its unit."""
    start: int
    end: int
    unit: Unit | None = None
    unit_text: str = ""
    precision: Fraction = Fraction(1)
    """The worth of its last digit."""
    scale: int = 1
    spelt: bool = False
    year: bool = False
    """It has the look of a year."""

    def agrees(self, value: Fraction) -> bool:
        """It is that value, or that value rounded to the digits that it shows."""
        gap = abs(self.value - value)
        return gap == 0 or (gap <= self.precision / 2 and gap <= abs(value) / 20)


def quantities(text: str) -> list[Quantity]:
    return [_quantity(text, found) for found in _NUMBER.finditer(text)]


def _quantity(text: str, found: re.Match[str]) -> Quantity:
    end, scale, precision = found.end(), 1, Fraction(1)
    currency = (found["currency"] or "").strip()
    if found["spelt"]:
        value = Fraction(_spelt_value(found["spelt"]))
    else:
        digits = re.sub(r"[^\d.]", "", found["digits"])
        for word in found["scales"].lower().split():
            scale *= _SCALES[word.removesuffix("s")]
        if suffix := found["suffix"]:
            if currency or suffix in ("k", "M", "bn"):
                scale *= _SUFFIXES[suffix.lower()]
            else:
                end = found.start("suffix")  # As in 412m, where it is a unit.
        value = Fraction(digits) * scale
        precision = Fraction(scale, 10 ** len(digits.partition(".")[2]))
    unit, unit_text = UNITS.get(currency), currency
    after = _UNIT.match(text, end)
    following = after[1].lower() if after else ""
    if after and not currency and (following in UNITS or _OTHER_UNITS.fullmatch(following)):
        unit = UNITS.get(following) or Unit(re.sub(r"s$", "", following), Fraction(1))
        unit_text, end = after[1], after.end()
    year = bool(re.fullmatch(r"1\d{3}|2[0-4]\d\d", found[0])) and not unit
    if year and re.fullmatch(r"(?!was|has|its|as$|is$).*s|people|staff", following):
        year = bool(re.search(r"(?i)\b(in|since) $", text[: found.start()]))
    return Quantity(
        value=-value if found["sign"] else value,
        text=text[found.start() : end],
        start=found.start(),
        end=end,
        unit=unit,
        unit_text=unit_text,
        precision=precision,
        scale=scale,
        spelt=bool(found["spelt"]),
        year=year,
    )


def _spelt_value(text: str) -> int:
    total = group = 0
    for word in re.split("[ -]", text.lower()):
        scale = _SCALES.get(word)
        if scale is None:
            group += _SPELT.get(word, 0)
        elif scale <= 100:
            group = (group or 1) * scale
        else:
            total, group = total + (group or 1) * scale, 0
    return total + group


def plain(value: Fraction) -> str:
    """Write a value in digits, exactly if it can be."""
    whole, rest = divmod(round(abs(value) * 10**12), 10**12)
    return f"{'-' if value < 0 else ''}{whole}.{rest:012}".rstrip("0").rstrip(".")
