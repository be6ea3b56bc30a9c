"""Dates as people write them, with a month's number or its name in any common language."""

import unicodedata
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, date, datetime, time
from functools import cache, lru_cache

import regex

DAY_FIRST, MONTH_FIRST = "day first", "month first"

_LANGUAGES = "en de fr es pt it nl sv da nb fi pl cs sk sl hr hu ro bg ru uk el tr id ar he hi th"
_PART = r"(\d{1,4}|[\p{L}\p{M}]{3,})"
_ENDING = r"(?:\p{Ll}{1,2}(?=[, ]))?"  # An ordinal's ending.
_LINK = r"(?:\p{Ll}{2} )?"  # As in "31 de enero de 2024".
_WRITTEN = regex.compile(
    rf"(?:\p{{L}}+, )?{_PART}{_ENDING}(?:(\.) ?|[-/ ]|\p{{Lo}} ?){_LINK}"
    rf"{_PART}{_ENDING}(?:[-/]|\.?,? ?|\p{{Lo}} ?){_LINK}"
    r"(?<!\d)(\d{1,4})(?:\p{Lo}|\.| \p{Ll}\.)?"
    r"(?:(?:T|,? )(\d\d?)(:\d\d(?::\d\d(?:\.\d+)?)?) ?([AaPp][Mm])? ?(Z|[-+]\d\d:?\d\d)?)?"
)


@lru_cache(4096)
def read_date(text: str) -> dict[str, date]:
    """Its value under each order of day and month that it could have been written in."""
    found = len(text) < 60 and _WRITTEN.fullmatch(unicodedata.normalize("NFKC", text))
    if not found:
        return {}
    first, dot, second, third, hour, minutes, half, zone = found.groups()
    if first.isdigit() and len(first) == 4:
        orders = [(first, second, third)] * 2
    elif len(third) not in (2, 4) or (dot and len(third) == 2 and len(first + second) < 4):
        return {}  # It is more like a version, such as 1.2.10.
    elif not first.isdigit():
        orders = [(third, first, second)] * 2
    elif dot or not second.isdigit():
        orders = [(third, second, first)] * 2
    else:
        orders = [(third, second, first), (third, first, second)]
    readings: dict[str, date] = {}
    for order, (year, month, day) in zip((DAY_FIRST, MONTH_FIRST), orders, strict=True):
        with suppress(ValueError):
            century = 0 if len(year) == 4 else 1900 if int(year) > 68 else 2000  # As in POSIX.
            value = date(century + int(year), _month(month), int(day))
            if hour:
                hours = int(hour) % 12 + 12 * (half.lower() == "pm") if half else int(hour)
                at = datetime.combine(value, time.fromisoformat(f"{hours:02}{minutes}{zone or ''}"))
                value = at.astimezone(UTC).replace(tzinfo=None) if zone else at
            readings[order] = value
    return readings


def _month(word: str) -> int:
    if word.isdigit():
        return int(word)
    [month] = _months().get(word.casefold(), set())  # A ValueError, if languages disagree.
    return month


@cache
def _months() -> dict[str, set[int]]:
    from babel import Locale

    months = defaultdict(set)
    for language in _LANGUAGES.split():
        for widths in Locale(language).months.values():
            for number, name in (*widths["wide"].items(), *widths["abbreviated"].items()):
                months[name.casefold().rstrip(".")].add(number)
    return months
