"""Arithmetic in words: what a goal asks to be done, and sums that need no model."""

import ast
import operator
import re
from collections.abc import Mapping
from fractions import Fraction

from .quantities import Quantity, plain, quantities
from .questions import tidy
from .words import asked_names

_COMPARATIVE = r"(?:more|fewer|less|(?!over|per|after|water|number)\w+er)"
_CUES = {
    "+": (
        r"\b(?:plus|sum|add(?:ed|ing)?|combined?|together|altogether|between them|increased by)\b",
        r"\+|\d more\b(?!.*\bthan\b)",
        r"\b(?:total|in all|average|mean)\b.*\band\b|\band\b.*\b(?:total|in all|average)\b",
    ),
    "-": (r"\bminus\b|\bsubtract|\btake away\b| - |\bdecreased by\b|\d.*\bleft\b|\d fewer\b",),
    "gap": (
        r"\b(?:difference|by how (?:many|much)|exceeds?|gap|apart)\b",
        rf"\bhow (?:many|much|far) (?:\w+ )?{_COMPARATIVE}\b.*\b(?:than|compared)\b",
        r"\bhow old was\b.*\b(?:when|in \d{4}|at)\b|\bat what age\b",
        r"\bhow many years\b.*\b(?:between|passed|elapsed|separate)",
        r"\bhow (?:many years|long) (?:after|before)\b.*\b(?:was|were|did)\b",
        r"\bhow much did\b.*\b(?:grow|rise|fall|increase|decrease|change|drop)\b",
    ),
    "*": (
        r"(?<!many )\btimes\b|\bmultipl[iy]|\bproduct of\b.*\band\b|[*\u00d7]",
        r"\b(?:twice|doubled?|tripled?)\b(?! (?:room|bed))|\d ?(?:%|percent) of\b|\bsquared\b",
    ),
    "/": (
        r"\bdivide|\b(?:ratio|half|halve|quarter of|third of|split)\b| / |\u00f7",
        r"\bshared (?:equally|among|between)|\bhow many times\b.*\b(?:than|as)\b",
        r"\b(?:average|mean)\b.*\band\b|\band\b.*\baverage\b",
    ),
}
_IMPLIED = {"twice": 2, "double": 2, "doubled": 2, "half": 2, "halve": 2, "triple": 3, "tripled": 3}
_IMPLIED |= {"third": 3, "quarter": 4, "percent": 100, "percentage": 100, "%": 100}
_N = r"(-?[\d.]+|\([^()]*\))"
_REWRITES = (
    (r"^(?:what is|what does|how much is|calculate|compute|evaluate|work out|find|solve):? ", ""),
    (r"^the (?:result|value) of | equals?$|[?.!= ]+$", ""),
    (rf"(?:the )?square root of {_N}", r"(\1 ^ 0.5)"),
    (rf"{_N} squared", r"(\1 ^ 2)"),
    (rf"{_N} cubed", r"(\1 ^ 3)"),
    (rf"{_N} ?% of {_N}", r"(\1 / 100 * \2)"),
    (rf"half of {_N}", r"(\1 / 2)"),
    (rf"(?:twice|double) {_N}", r"(2 * \1)"),
    (rf"(?:the )?product of {_N} and {_N}|multiply {_N} (?:by|and) {_N}", r"(\1\3 * \2\4)"),
    (rf"(?:the )?difference between {_N} and {_N}", r"abs(\1 - \2)"),
    (rf"subtract {_N} from {_N}", r"(\2 - \1)"),
    (rf"divide {_N} by {_N}", r"(\1 / \2)"),
    (rf"add {_N} to {_N}", r"(\1 + \2)"),
    (r"\b(?:plus|add)\b", "+"),
    (r"\b(?:minus|subtract)\b", "-"),
    (r"\b(?:times|multiplied by|multiply by|x)\b|(?<=\d)x(?=\d)|\u00d7", "*"),
    (r"\b(?:divided by|divide by|over)\b|\u00f7", "/"),
    (r"\b(?:raised )?to the power(?: of)?\b|\*\*", "^"),
)
_LIST = re.compile(
    r"(?:the )?(sum of|total of|add(?: up)?|average of|mean of) ((?:[\d.]+,? )+and [\d.]*\d)"
)
_THEN = re.compile(
    r",? (?:and )?then |, (?:and )?|\. (?:then )?| and (?=add|subtract|multiply|divide)"
)
_OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_MAX_LENGTH = 2000


def operations(goal: str) -> set[str]:
    """Which of `+ - * /` the goal's words call for, with `gap` for a difference of either sign."""
    text = goal
    for name in reversed(asked_names(goal)):
        text = text[: name.start] + "it" + text[name.end :]
    return {sign for sign, cues in _CUES.items() if re.search("|".join(cues), text.lower())}


def may_be_ratio(goal: str) -> bool:
    """A document may state `sales per head`, or leave it to be worked out from two facts."""
    return bool(re.search(r"(?i)\bper\b|\bwhat (?:percent|fraction|share)", goal))


def given_numbers(goal: str) -> list[Quantity]:
    """The numbers that a goal gives to calculate with, or to look something up by."""
    named = asked_names(goal)
    return [
        each
        for each in quantities(goal)
        if not any(name.start <= each.start < name.end for name in named)
        and not (each.spelt and re.search(r"(?i)\bthe $", goal[: each.start]))
        and each.text.lower() != "one"
    ]


def implied_numbers(goal: str) -> set[int]:
    return {_IMPLIED[word] for word in re.findall(r"\w+|%", goal.lower()) if word in _IMPLIED}


def as_expression(goal: str) -> str | None:
    """The goal as an expression for the calculator, if it is nothing but arithmetic."""
    if len(goal) > _MAX_LENGTH:
        return None
    text = tidy(goal).lower()
    for each in reversed(quantities(text)):
        percent = "%" if each.unit and each.unit.dimension == "share" else ""
        text = text[: each.start] + plain(each.value) + percent + text[each.end :]
    text = _LIST.sub(
        _summed,
        re.sub(
            r" (?:it|that|the result|the total)(?= by)| (?:to|from) (?:it|that|the result)",
            "",
            text,
        ),
    )
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    first, *later = _THEN.split(text)
    for step in later:
        if not re.match(r"[-+*/^]", step):
            return None
        first = f"({first}) {step}"
    bare = re.sub(r"\b(?:abs|sqrt)\(", "(", first)
    is_sum = re.fullmatch(r"[-+*/^%().\d ]+", bare) and re.search(
        r"[\d)] ?[-+*/^%] ?[-(.\d]|sqrt", first
    )
    return first if is_sum else None


def _summed(found: re.Match[str]) -> str:
    terms = re.findall(r"[\d.]+", found[2])
    total = f"({' + '.join(terms)})"
    return f"({total} / {len(terms)})" if found[1] in ("average of", "mean of") else total


def evaluate(formula: str, values: Mapping[str, Fraction]) -> Fraction:
    """The value of a formula of letters, numbers and `+ - * /`. ValueError if it has none."""

    def value(node: ast.expr) -> Fraction:
        match node:
            case ast.Name(letter) if letter in values:
                return values[letter]
            case ast.Constant(int() | float() as number):
                return Fraction(str(number))
            case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
                return Fraction(_OPERATORS[type(sign)](value(left), value(right)))
            case ast.Call(ast.Name("abs"), [inner]):
                return abs(value(inner))
        raise ValueError(f"{formula} is not a formula of the look-ups")

    try:
        return value(ast.parse(formula[:_MAX_LENGTH], mode="eval").body)
    except (SyntaxError, ZeroDivisionError, RecursionError) as error:
        raise ValueError(f"{formula} cannot be worked out") from error


def is_word_problem(goal: str) -> bool:
    """The goal itself gives amounts of what it asks for, so there is nothing to look up."""
    given = [each for each in given_numbers(goal) if not each.year]
    if len(given) + len(implied_numbers(goal)) < 2 or not given:
        return False
    *story, asked = re.split(r"(?<=[.?!]) |, (?=how|what)", tidy(goal))
    if len(story) > 1 or (story and len(given) > 2):
        return True
    if counted := re.search(r"(?i)how many (?:more )?(\w+?)s?\b", asked):
        return any(counted[1] in " ".join(goal[n.start :].split()[:3]) for n in given)
    return bool(story) and any(each.unit for each in given) and not asked_names(asked)
