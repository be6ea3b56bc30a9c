"""Comparisons: which way one points, and its verdict."""

import re
from collections.abc import Mapping
from fractions import Fraction

from .quantities import Quantity

_MORE = "long larg bigg tall high heavi fast great wid deep furth farth lat new strong hott warm"
_LESS = "short small few low light cheap slow earli narrow near clos shallow soon weak cold"
_DEGREE = re.compile(
    rf"\b(?:(?P<more>(?:{'|'.join(_MORE.split())})(?:er|est)|more|most|last)"
    rf"|(?P<less>(?:{'|'.join(_LESS.split())})(?:er|est)|less|least|first)"
    r"|(?P<age>(?:old|young)(?:er|est))|(?P<order>before|after))\b"
)
_YES_OR_NO = re.compile(r"(?:is|are|was|were|does|do|did|has|have|can)\b")


def is_comparison(goal: str) -> bool:
    lower = goal.lower()
    degree = _DEGREE.search(lower)
    if not degree or re.search(r"\bhow (?:many|much|far)\b", lower):
        return False
    if _YES_OR_NO.match(lower):
        return " than " in lower or " or " in lower or bool(degree["order"])
    return bool(
        re.search(
            r"\b(?:which|who|what)\b.* or |\b(?:of|between|compare)\b.* and .*\b(?:which|who)\b|"
            r"^which of\b.* and ",
            lower,
        )
    )


def wants_most(goal: str, amounts: list[Quantity]) -> bool:
    years = all(each.year for each in amounts)
    durations = all(each.unit and each.unit.dimension == "time" for each in amounts)
    degree = _DEGREE.search(goal.lower())
    if degree is None:
        raise ValueError("The question does not say what to compare by.")
    if degree["age"]:
        return degree["age"].startswith("old") != years
    if durations and re.match("fast|slow", degree[0]):
        return not degree["more"]
    return bool(degree["more"]) or degree[0] == "after"


def verdict(goal: str, values: Mapping[str, Fraction], *, most: bool) -> str:
    """Name the winner, or say Yes or No. `values` are in the order that the goal names them."""
    best = max(values.values()) if most else min(values.values())
    winners = [label for label, value in values.items() if value == best]
    if len(winners) > 1:
        return f"{' and '.join(winners)} are level."
    if _YES_OR_NO.match(goal.lower()) and " or " not in goal:
        return "Yes" if winners[0] == next(iter(values)) else "No"
    return winners[0]
