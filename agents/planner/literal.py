"""Outlines that a goal spells out, so that no model has to reword it."""

import re

from ..language.outline import Outline
from ..language.quantities import plain, quantities
from ..language.words import asked_names

_AGE = re.compile(r"(?i)how old was (?P<who>.+?) (?:when (?P<event>.+?)|in (?P<year>\d{4}))[?.]?")
_OPENER = re.compile(r"(?i)^(?:what is|what was|calculate|compute|work out|find) |[?.]$")
_SIGNS = {"plus": "+", "minus": "-", "times": "*", "multiplied by": "*", "divided by": "/"}
_INFIX = re.compile(rf",? ({'|'.join(_SIGNS)}) ")
_PAIRS = (
    (r"(?:the sum of|add(?: up| together)?) ", " and | to ", "A + B"),
    (r"(?:the product of|multiply) ", " and | by ", "A * B"),
    (r"the difference between ", " and ", "A - B"),
    (r"subtract ", " from ", "B - A"),
    (r"divide ", " by ", "A / B"),
)
_LETTERS = "ABCDEF"


def literal_outline(goal: str) -> Outline | None:
    if age := _AGE.fullmatch(goal):
        return _age(goal, age)
    body = _OPENER.sub("", goal)
    pieces = _INFIX.split(body)
    if 1 < len(pieces) < 2 * len(_LETTERS):
        signs = ["", *(f" {_SIGNS[word]} " for word in pieces[1::2])]
        return _of_phrases(pieces[::2], "".join(map("".join, zip(signs, _LETTERS, strict=False))))
    for lead, joint, formula in _PAIRS:
        if found := re.match(lead, body, re.IGNORECASE):
            phrases = re.split(joint, body[found.end() :])
            return _of_phrases(phrases, formula) if len(phrases) == 2 else None
    return None


def _of_phrases(phrases: list[str], formula: str) -> Outline | None:
    """Each phrase must be a number, or say in full what it is of: `and Lop's` does not."""
    lookups = {}
    for letter, phrase in zip(_LETTERS, phrases, strict=False):
        numbers = quantities(phrase)
        whole = re.match(r"the (?:.+ of|(?:\w+ )?year) |.+['\u2019]s? \w", phrase)
        if numbers and numbers[0].text == phrase:
            formula = formula.replace(letter, plain(numbers[0].value))
        elif (
            whole
            and asked_names(phrase)
            and not re.search(r"[,?.] |\b(?:its?|his|her|their)\b", phrase)
        ):
            lookups[letter] = f"What is {phrase}?"
        else:
            return None
    return Outline(lookups, formula) if lookups else None


def _age(goal: str, found: re.Match[str]) -> Outline | None:
    """An age is a year less a birth year, though no word of the goal says so."""
    if not (named := asked_names(goal)):
        return None
    lookups = {"A": f"In what year was {found['who']} born?"}
    if found["year"]:
        return Outline(lookups, f"{found['year']} - A")
    event = re.sub(r"\b(?:he|she|they)\b", lambda _: found["who"], found["event"], count=1)
    event = re.sub(r"\b(?:it|the company|the firm)\b", lambda _: named[0].text, event, count=1)
    return Outline(lookups | {"B": f"In what year {event}?"}, "B - A")
