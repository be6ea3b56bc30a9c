"""Comparing a text with a plan's test, as `when` and `until` do."""

from collections.abc import Iterator
from dataclasses import dataclass

import regex

from deputize.schemas.plan import Test

from .context import StepError

_AROUND = " \t\r\n.,;:!?\"'`*。"
# Only letters that have a case make a word with digits. Chinese sets no number apart by spaces.
_LETTER = r"[\p{Lu}\p{Ll}_]"
_WORD = rf"{_LETTER}(?:{_LETTER}++|-?\d++|(?<=\d)[.,]\d++){{0,50}}+"
# Of a spreadsheet's errors, only this one has a digit.
_TOKEN = regex.compile(
    rf"#DIV/0!|{_WORD}|(?P<number>(?:(?<!\d)[-\u2212])?(?:(?<![\w.])\.)?"
    rf"\d++(?:[.,]\d++){{0,50}}+(?:[eE][-+]?\d{{1,3}}\b)?)(?P<unit>{_WORD})?"
)
_WITH_POINT = regex.compile(r"-?\d*((,\d\d)*(,\d{3})+)?(\.\d+)?([eE].*)?")
_WITH_COMMA = regex.compile(r"-?(\d+|\d{1,3}(\.\d{3})+),\d+")
_GROUPING = regex.compile(r"(?<=\d)['\u2019\u00a0\u202f](?=\d{3}(?!\d))")
_MAX_DIGITS = 400


@dataclass(frozen=True)
class Comparison:
    holds: bool
    note: str = ""
    """Which number was compared, if the text has several."""


def plain(text: str) -> str:
    """Text as it is compared, so that `Yes.` and `yes` are one answer."""
    return " ".join(text.strip(_AROUND).casefold().split())


def compare(test: Test, text: str) -> Comparison:
    said = plain(text)
    if (
        (test.equals is not None and said != plain(test.equals))
        or (test.not_equals is not None and said == plain(test.not_equals))
        or (test.contains is not None and plain(test.contains) not in said)
        or (test.not_contains is not None and plain(test.not_contains) in said)
    ):
        return Comparison(False)
    if all(bound is None for bound in (test.above, test.below, test.at_least, test.at_most)):
        return Comparison(True)
    number, note = number_in(text)
    holds = (
        (test.above is None or number > test.above)
        and (test.below is None or number < test.below)
        and (test.at_least is None or number >= test.at_least)
        and (test.at_most is None or number <= test.at_most)
    )
    return Comparison(holds, note)


def number_in(text: str) -> tuple[float, str]:
    """The first number that stands alone, or else the first with a unit, such as `250ms`.

    The sentence that comes with it says which that was, if there was a choice.
    """
    first: dict[bool, str] = {}
    count = 0
    for stands_alone, written in _numbers(text):
        first.setdefault(stands_alone, written)
        count += 1
        if count > 1 and True in first:
            break
    if not first:
        raise StepError(f"There is no number to compare in {text[:80]!r}.")
    written = first[max(first)]
    note = f"{text[:80]!r} has several numbers. The one that was compared is {written}."
    return _read(written), note if count > 1 else ""


def _numbers(text: str) -> Iterator[tuple[bool, str]]:
    """Each number, and whether it stands alone."""
    for token in _TOKEN.finditer(_GROUPING.sub("", text)):
        unit = token["unit"]
        if token["number"] and (not unit or unit.isalpha()):
            written = token["number"][:_MAX_DIGITS].replace("\u2212", "-")
            if _WITH_POINT.fullmatch(written) or _WITH_COMMA.fullmatch(written):
                yield not unit, written
            else:  # A list such as 1.5,2.5, or a date.
                pieces = regex.findall(r"-?\d+(?:\.\d+)?", written)
                yield from ((not unit, each) for each in pieces)


def _read(written: str) -> float:
    if _WITH_POINT.fullmatch(written):
        return float(written.replace(",", ""))
    return float(written.replace(".", "").replace(",", "."))
