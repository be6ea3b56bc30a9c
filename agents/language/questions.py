"""What a question asks for, and about what."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from .quantities import UNITS, Quantity, Unit, quantities
from .words import FUNCTION_WORDS, QUOTES, Name, Word, asked_names, words

Kind = Literal["year", "number", "person", "place", "name", "open"]
MAX_QUESTION = 600
"""In characters. A longer text is not read as a question."""
_PREAMBLE = re.compile(
    r"(?i)^(?:(?:according to|based on|using|from|in) (?:the|these|my|our) (?:\w+ )?"
    r"(?:documents?|docs|files?|notes|text),? |please |(?:can|could) you )+"
)
_POSTSCRIPT = re.compile(r"(?i)(?<=[?.]) (?:answer|reply|respond|give (?:just|only)|use the)\b.*")
_ASKING = re.compile(
    r"(?i)^(?:(?:in|on|at|by|for|to|from) )?(?:wh(?:o|om|ose|at|en|ere|ich|y)|how|is|are|was|were|"
    r"does|do|did|has|have|find|look up|tell me (?:wh|how|the)\w*|give me the|name the|state)\b"
)
_WRITING = re.compile(
    r"(?i)(?:(?:re)?write|draft|compose|summari[sz]e|explain|describe|translate|suggest|list|say|"
    r"repeat|make|create|generate|tell (?:me )?(?:about|a)|give (?:me )?(?:an?|some)|hello|hi)\b"
)
_YEAR = re.compile(
    r"(?i)^(?:tell me |find )?when\b|\b(?:what|which|the|birth|\w+ing|release|death) (?:year|"
    r"date)\b|'s year\b"
)
_RELATIVE = r"(?:(?:in|on|at|for|by|to) which|that|which|who|whom|where|whose)"
_VERBS = "include allow contain offer feature consist provide possess comprise measure report list"
_LIGHT = {
    word.key
    for word in words(f"{_VERBS} large big size overall exact approximate percent percentage")
}
"""Words that add nothing to a question that has others."""
_NAME = "\0"
_VERB = r"(?:\w+ed|born|built|live|work|study|die|ha\w+|hold|weigh|cost|from|[a-z]{2}|and|was)\b"
# In these, each name of the question has been replaced by one mark.
_DESCRIPTIONS = (
    rf"(?:the )?{_NAME}(?: [a-z]+)??['\u2019]s? (?P<role>[\w-]+(?: (?!{_VERB})[\w-]+)?)",
    rf"the (?P<head>\w+) {_RELATIVE} (?:the )?(?:[a-z]+ )??{_NAME} "
    r"(?:(?:is|was|are|were|has its|had its|has|had) )?(?:head office|\w+)(?: (?:in|at|for|"
    r"on)\b(?! \d))?",
    rf"the (?P<head>\w+) {_RELATIVE} (?:[a-z]+ ){{1,4}}?{_NAME}(?: and {_NAME})?",
    rf"the (?P<head>\w+) (?:\w+ed|\w+ing|led|run|built|made|written) (?:by|in|at|through|"
    rf"to) (?:the )?{_NAME}",
    rf"the (?P<role>(?:(?!the |of )[\w-]+ ){{1,2}})(?:of|behind) (?:the )?(?:[a-z]+ )?{_NAME}",
)


@dataclass(frozen=True)
class Question:
    text: str
    kind: Kind
    names: tuple[Name, ...]
    terms: tuple[Word, ...]
    """The words that a sentence must have, in some form, to answer it."""
    numbers: tuple[Quantity, ...] = ()
    sort: Word | None = None
    """The `river` of `Which river`, or the `seats` of `How many seats`."""
    unit: Unit | None = None


def tidy(text: str) -> str:
    """Drop the politeness and the directions around a question."""
    bare = _POSTSCRIPT.sub("", _PREAMBLE.sub("", " ".join(QUOTES.sub("", text).split())))
    bare = re.sub(
        r"(?i),? (?:according to|in|from) the (?:documents?|docs|files?|notes)\b", "", bare
    )
    return re.sub(r"(?i)\b(wh(?:at|o|en|ere))['\u2019]s\b", r"\1 is", bare)


def is_writing(text: str) -> bool:
    return bool(_WRITING.match(tidy(text)))


def is_question(text: str) -> bool:
    """It asks for a fact, as `Height of Kip` does too."""
    bare = tidy(text)
    return not is_writing(bare) and bool(_ASKING.match(bare) or "?" in bare or asked_names(bare))


def read_question(text: str) -> Question:
    named = asked_names(text)

    def free(item: Word | Quantity) -> bool:
        return not any(name.start <= item.start < name.end for name in named)

    numbers = [each for each in quantities(text) if free(each) and each.text != "one"]
    content = [
        word
        for word in words(text)
        if word.meaningful
        and free(word)
        and not any(n.start <= word.start < n.end for n in numbers)
    ]
    units = [word for word in content if word.lower in UNITS and asks_unit(text) == word.lower]
    terms = [word for word in content if word not in units and not word.is_a("place", "thing")]
    terms = [word for word in terms if word.key not in _LIGHT] or terms
    sorted_by = re.search(r"(?i)\b(?:which|what|how many|number of) (\w+)", text)
    sort = next((w for w in content if sorted_by and w.start == sorted_by.start(1)), None)
    kind = _kind(text, terms, sort)
    unit = UNITS[units[0].lower] if units else None
    return Question(text, kind, tuple(named), tuple(terms), tuple(numbers), sort, unit)


def asks_unit(text: str) -> str:
    """The unit that the answer is wanted in, if the text names one."""
    wanted = re.findall(r"\b(?:how many(?: more| fewer)?|in) (\w\w+)", text.lower())
    return next((str(each) for each in wanted if each in UNITS), "")


def _kind(text: str, terms: list[Word], sort: Word | None) -> Kind:
    lower = text.lower()
    if re.search(
        r"\bhow (?!do|does|did|is|was|are|were|can|to|should)\w+|\bnumber of\b|\bwhat percent",
        lower,
    ):
        return "number"
    if re.match(r"(?:is|are|was|were|does|do|did|has|have|can|why|how)\b", lower):
        return "open"
    if _YEAR.search(text) and not re.match(r"who|where", lower):
        return "year"
    if re.match(r"(?:tell me |find )?(?:by )?whom?\b", lower):
        return "person" if terms else "open"
    if re.match(r"(?:tell me |find )?where\b", lower) or (sort and sort.is_a("place")):
        return "place"
    if any(term.is_a("measure") for term in (*terms[:2], *terms[-1:])) and (
        not sort or sort.is_a("measure")
    ):
        return "number"
    return "name" if sort and not re.match(r"what \w+s (?:the|a|an|if|when)\b", lower) else "open"


@dataclass(frozen=True)
class Hop:
    """A description in a question, such as `the author of Salt`, that must be looked up first."""

    inner: Question
    before: str
    after: str


def find_hop(question: Question) -> Hop | None:
    marked = question.text
    for name in reversed(question.names):
        marked = marked[: name.start] + _NAME + marked[name.end :]

    def restored(start: int, end: int) -> str:
        inside = iter(question.names[marked.count(_NAME, 0, start) :])
        return re.sub(_NAME, lambda _: next(inside).text, marked[start:end])

    described = [found for pattern in _DESCRIPTIONS for found in re.finditer(pattern, marked)]
    # The innermost comes first, and of two that start together the one of the earlier pattern.
    for found in sorted(described, key=lambda each: -each.start()):
        parts = found.groupdict()
        noun = words(parts.get("role") or parts["head"])[-1]
        if noun.lower in FUNCTION_WORDS or (noun.is_a("measure") and not noun.is_a("role")):
            continue
        if parts.get("role") and noun.is_a("place", "thing") and " " not in parts["role"].strip():
            continue
        before, after = restored(0, found.start()), restored(found.end(), len(marked))
        rest = read_question(f"{before}it{after}")
        if not any(not term.is_a("place", "thing") for term in rest.terms):
            continue
        person = noun.lower in ("person", "man", "woman") or re.search(r"(er|or|ist)$", noun.lower)
        place = noun.is_a("place") or re.search(r"\b(where|in which)\b|birthplace", found[0])
        kind: Kind = "place" if place else "person" if person else "name"
        inner = read_question(
            f"{'Who' if kind == 'person' else 'What'} is {restored(*found.span())}?"
        )
        terms = tuple(term for term in inner.terms if term.lower != parts.get("head"))
        return Hop(replace(inner, kind=kind, terms=terms, sort=None), before, after)
    return None
