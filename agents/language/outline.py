"""An outline: a goal as look-ups and a formula over them, and the checks that it is faithful."""

import re
from dataclasses import dataclass
from fractions import Fraction

from .arithmetic import evaluate, given_numbers, implied_numbers, operations
from .comparison import is_comparison
from .quantities import Quantity, plain
from .questions import read_question
from .words import Word, asked_names, words

COMPARE = "compare"
_TAKEN_AWAY = re.compile(
    r"(?i)\b(?:minus|subtract|take away|decreased by|divided? (?:it |that |the \w+ )?by|per)\b|"
    r" [-/] "
)
_DIVIDED = re.compile(
    r"(?i)\bdivide\b.*? by\b|\bratio of\b.*? to\b|\bhow many times\b.*\b(?:than|as)\b"
)


_UNORDERED = re.compile(
    r"(?i)percent|fraction|share|subtracted|(?:minus|subtract|by) the (?:sum|total|combined|"
    r"product)"
)
_SCALES_ALL = re.compile(
    r"(?i)\b(?:average|mean)\b|(?:,|\.|then|and) (?:multiply|divide|double|halve|triple)\b|"
    r"(?:twice|double|half|times|%|percent)(?: of)? (?:the|their) (?:sum|total|combined|difference)"
)


@dataclass(frozen=True)
class Outline:
    lookups: dict[str, str]
    """Questions, by letter."""
    formula: str
    """Arithmetic over the letters, or `compare`."""

    def __str__(self) -> str:
        return "\n".join(
            [*(f"{k}: {text}" for k, text in self.lookups.items()), f"= {self.formula}"]
        )

    def own_words(self, goal: str, letter: str) -> list[Word]:
        """The goal's words that this look-up has and no other has."""

        def within(word: Word, lookup: str) -> bool:
            return any(word.means(each) for each in words(lookup))

        others = [text for key, text in self.lookups.items() if key != letter]
        return [
            word
            for word in words(goal)
            if (word.meaningful or word.text.isdigit())
            and within(word, self.lookups[letter])
            and not any(within(word, other) for other in others)
        ]


def fault(goal: str, outline: Outline) -> str:
    """Why the outline does not do what the goal says, or nothing if no reason is found."""
    if problem := _lookup_fault(goal, outline):
        return problem
    if is_comparison(goal) != (outline.formula == COMPARE):
        return "only a comparison may compare, and it must"
    if outline.formula == COMPARE:
        told_apart = all(outline.own_words(goal, letter) for letter in outline.lookups)
        return "" if told_apart and len(outline.lookups) > 1 else "each side needs one look-up"
    try:
        return _formula_fault(goal, outline) or _order_fault(goal, outline)
    except ValueError as error:
        return str(error)


def _lookup_fault(goal: str, outline: Outline) -> str:
    asked = " ".join(outline.lookups.values())
    in_goal, in_lookups = ({word.key for word in words(text)} for text in (goal, asked))
    if len(set(outline.lookups.values())) < len(outline.lookups):
        return "a look-up is repeated"
    for name in asked_names(goal):
        if not set(name.keys) <= in_lookups:
            return f"nothing is looked up about {name.text}"
    for lookup in outline.lookups.values():
        for name in asked_names(lookup):
            if not set(name.keys) <= in_goal:
                return f"the goal does not mention {name.text}"
        if operations(lookup) or is_comparison(lookup):
            return f"{lookup!r} asks for more than one fact"
        if any(n.text not in goal for n in given_numbers(lookup) if n.value != 1):
            return f"{lookup!r} has a number that the goal does not"
    # "The founder of Orm" must not become plain "Orm", nor its height its length.
    for term in read_question(goal).terms:
        described = re.match(r" of\b", goal[term.end :]) or re.search(
            r"['\u2019]s? $", goal[: term.start]
        )
        telling = term.is_a("event") or (described and not operations(f"{term.text} of a and b"))
        if telling and not any(term.means(word) for word in words(asked)):
            return f"no look-up asks about {term.text!r}"
    return ""


def _formula_fault(goal: str, outline: Outline) -> str:
    formula, wanted = outline.formula, operations(goal)
    if unused := [letter for letter in outline.lookups if letter not in formula]:
        return f"the formula does not use {unused[0]}"
    constants = {Fraction(each) for each in re.findall(r"[\d.]+", formula)}
    looked_up = {n.value for text in outline.lookups.values() for n in given_numbers(text)}
    given = given_numbers(goal)
    for number in given:
        if (number.value in constants) == (number.value in looked_up):
            return f"the goal's {number.text} must be used, once"
    implied = implied_numbers(goal)
    if re.search(r"(?i)\b(average|mean)\b", goal) and "/" in wanted:
        implied.add(len(outline.lookups))
    if strange := constants - {number.value for number in given} - implied:
        return f"the goal has no {plain(min(strange))}"
    if implied - constants:
        return f"the formula leaves out the {min(implied - constants)} that the goal implies"
    needed = {"-" if sign == "gap" else sign for sign in wanted}
    allowed = set(needed)
    if 100 in implied:
        allowed |= {"*", "/"}
    if re.search(r"(?i)\b(per|each|every)\b", goal):
        allowed |= {"/"}
    if any(not n.year and n.value in constants for n in given):
        allowed |= {"*"} | ({"+"} if " and " in goal else set())
    if re.search(r"(?i)\bhow (much|many)\b.* and |\bcost\b.* and | and .*\bcost\b", goal):
        allowed |= {"+"}
    used = set(re.findall(r"[-+*/]", formula))
    if missing := needed - used:
        return f"the goal calls for {min(missing)}"
    if extra := used - allowed:
        return f"nothing in the goal calls for {min(extra)}"
    letters = re.findall("[A-Z]", formula)
    if len(letters) > len(set(letters)) and not re.search(r"(?i)squared?|percent|%", goal):
        return "the formula uses a look-up twice"
    return ""


def _order_fault(goal: str, outline: Outline) -> str:
    """Check what each look-up does to the result against where the goal puts it."""
    base = {letter: Fraction(1000 + 37 * at) for at, letter in enumerate(outline.lookups)}
    formula = outline.formula.replace("abs", "")
    result = evaluate(formula, base)
    slopes = {k: evaluate(formula, base | {k: base[k] + 1}) - result for k in base}
    numbers = [n for n in given_numbers(goal) if plain(n.value) in re.findall(r"[\d.]+", formula)]
    places = {word.start: k for k in outline.lookups for word in outline.own_words(goal, k)}
    if len(base) == 1:
        places = {word.start: k for k in base for word in asked_names(goal)} or places
    signed = "gap" not in operations(goal) and not _UNORDERED.search(goal)
    if signed:
        operands = places | {number.start: "" for number in numbers}
        cues = (*_TAKEN_AWAY.finditer(goal), *_DIVIDED.finditer(goal))
        lowering = {_next(operands, cue.end()) for cue in cues}
        for letter in dict.fromkeys(places.values()):
            if (slopes[letter] < 0) != (letter in lowering):
                return f"{letter} is on the wrong side"
    if len(base) == 1 or re.search(r"[A-Z)] [*/] [A-Z(]", formula):
        return ""
    return _scale_fault(goal, {k: abs(slope) for k, slope in slopes.items()}, places, numbers)


def _scale_fault(
    goal: str, weights: dict[str, Fraction], places: dict[int, str], numbers: list[Quantity]
) -> str:
    """In a sum, check that a factor is on the look-ups that the goal puts it on."""
    if _SCALES_ALL.search(goal):
        return "" if len(set(weights.values())) == 1 else "the factor must apply to the whole"
    factors = {places[n.end + 1]: n.value for n in numbers if n.end + 1 in places}
    for cue in re.finditer(r"(?i)\b(?:(twice|double)|half)\b", goal):
        factors[_next(places, cue.end())] = Fraction(2) if cue[1] else Fraction(1, 2)
    for letter, weight in weights.items():
        if factors and weight != factors.get(letter, 1):
            return f"{letter} must be counted {plain(factors.get(letter, Fraction(1)))} times"
    return ""


def _next(places: dict[int, str], start: int) -> str:
    return next((places[at] for at in sorted(places) if at >= start), "")
