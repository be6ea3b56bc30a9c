"""Getting a faithful outline from a small model: constrain it, repair it, check it, try again."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path

from deputize import Model
from deputize.errors import TaskError

from ..language.arithmetic import given_numbers, implied_numbers, operations
from ..language.comparison import is_comparison
from ..language.outline import COMPARE, Outline, fault
from ..language.quantities import plain
from ..language.questions import read_question
from ..language.words import asked_names, words
from .literal import literal_outline

_PROMPT = Path(__file__).parent / "prompts" / "outline.txt"
_LETTERS = "ABCDEF"
_TRIES = 3
_MAX_SHUFFLED = 4


async def make_outline(model: Model, goal: str) -> Outline:
    if (literal := literal_outline(goal)) and (outline := _faithful(goal, literal)):
        return outline
    problem = ""
    for attempt in range(_TRIES):
        reply = await model.ask(
            _PROMPT,
            goal,
            grammar=_grammar(goal),
            temperature=0.7 if attempt else 0,
            seed=attempt,
            max_tokens=160,
        )
        lookups = dict(re.findall(r"^([A-F]): (.+)$", reply, re.MULTILINE))
        written = Outline(lookups, reply.rpartition("\n= ")[2].strip())
        if outline := _faithful(goal, written):
            return outline
        problem = fault(goal, written)
    raise TaskError(
        f"{model.name} could not plan this goal: {problem}. "
        "Ask it in simpler words, or choose a stronger model with --model."
    )


def _faithful(goal: str, outline: Outline) -> Outline | None:
    return next((e for e in _repairs(goal, outline) if e.lookups and not fault(goal, e)), None)


def _grammar(goal: str) -> str:
    lines = ""
    for letter in reversed(_LETTERS):
        lines = f'"{letter}: " question ({lines})?' if lines else f'"{letter}: " question'
    numbers = {plain(each.value) for each in given_numbers(goal)} | {
        *map(str, implied_numbers(goal))
    }
    atoms = " | ".join(["[A-F]", "[2-6]", *(f'"{number}"' for number in sorted(numbers))])
    ending = f'"{COMPARE}"' if is_comparison(goal) else "sum"
    return "\n".join(
        [
            f'root ::= {lines} "= " {ending}',
            r'question ::= [^\n?{}]+ "?\n"',
            'sum ::= term (" " [-+*/] " " term){0,7}',
            'term ::= atom | "(" atom (" " [-+*/] " " atom){1,5} ")"',
            f"atom ::= {atoms}",
        ]
    )


def _repairs(goal: str, outline: Outline) -> Iterator[Outline]:
    """The outline, and then what it becomes once a small model's usual slips are undone."""
    outline = _with_owner(goal, outline)
    if outline.formula == COMPARE:
        yield outline
        return
    outline = _without_given(goal, outline)
    used = {k: text for k, text in outline.lookups.items() if k in outline.formula}
    asking = {k: text for k, text in outline.lookups.items() if not operations(text)}
    # "Who owns Dun Mill?" is a hop that the next look-up makes for itself.
    figures = {
        letter: text
        for letter, text in sorted((asking | used).items())
        if read_question(text).kind not in ("person", "place")
    }
    outline = Outline(figures, outline.formula)
    letters = "".join(outline.lookups)
    orders = itertools.permutations(letters) if len(letters) <= _MAX_SHUFFLED else [tuple(letters)]
    formulas = [outline.formula.translate(str.maketrans(letters, "".join(o))) for o in orders]
    if scaled := re.fullmatch(r"([^()]+ [-+] \w+)( [*/] [\d.]+)", outline.formula):
        formulas.append(f"({scaled[1]}){scaled[2]}")
    for formula in (*formulas, *_plain_formulas(goal, outline)):
        unsigned = "gap" in operations(goal) and re.fullmatch(r"\w+ - \w+", formula)
        yield Outline(outline.lookups, f"abs({formula})" if unsigned else formula)


def _with_owner(goal: str, outline: Outline) -> Outline:
    """Put the name back into a look-up that says only `it`, or `the founder` for `its founder`."""
    named = asked_names(goal)

    def owned(lookup: str) -> str:
        for found in re.finditer(r"\b(?:its|his|her|their) (\w+)", goal):
            before = [name.text for name in named if name.end < found.start()]
            said = re.search(rf"\b(?:the|its|his|her|their) (?={found[1]}\b)", lookup)
            if before and said:
                return f"{lookup[: said.start()]}{before[-1]}'s {lookup[said.end() :]}"
        if len({name.text for name in named}) != 1:
            return lookup
        return re.sub(r"\b(?:it|he|she|they)\b", lambda _: named[0].text, lookup, count=1)

    lookups = {k: text if asked_names(text) else owned(text) for k, text in outline.lookups.items()}
    return Outline(lookups, outline.formula)


def _without_given(goal: str, outline: Outline) -> Outline:
    """Where a look-up asks for what the goal says, as for the `6` of `6 trips`, use that."""
    lookups, formula = dict(outline.lookups), outline.formula
    for letter, text in outline.lookups.items():
        counted = read_question(text).sort
        for number in given_numbers(goal):
            following = words(goal[number.start :])[1:3]
            if counted and not number.year and any(counted.key == word.key for word in following):
                formula = formula.replace(letter, plain(number.value))
                lookups.pop(letter, None)
    return Outline(lookups, formula)


def _plain_formulas(goal: str, outline: Outline) -> Iterator[str]:
    """The formulas that the goal's words allow little doubt about."""
    wanted, letters = operations(goal), list(outline.lookups)
    numbers = [each for each in given_numbers(goal) if not each.year]
    if len(wanted) == 1 and not numbers and len(letters) > 1:
        sign = wanted.copy().pop().replace("gap", "-")
        if len(letters) == 2 or sign in "+*":
            yield f" {sign} ".join(letters)
            yield f" {sign} ".join(reversed(letters))
    if wanted <= {"+"} and numbers:
        terms = []
        for letter in letters:
            starts = {word.start for word in outline.own_words(goal, letter)}
            counts = [plain(each.value) for each in numbers if each.end + 1 in starts]
            terms.append(" * ".join([*counts[:1], letter]))
        yield " + ".join(terms)
