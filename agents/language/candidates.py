"""The values in a sentence that are of the kind that a question asks for."""

import re

from .facts import Fact
from .quantities import Quantity
from .questions import Question
from .words import MONTHS, Name, Word, words

Value = Name | Quantity
_DATE = re.compile(rf"(?i)(?:\d\d?(?:\w\w)? )?(?:{'|'.join(MONTHS)})(?: \d\d?(?:\w\w)?,)? $")


def candidates(question: Question, fact: Fact) -> list[Value]:
    numbers = [n for n in fact.quantities if all(n.value != q.value for q in question.numbers)]
    if question.kind == "year":
        return [
            n
            for n in numbers
            if n.year
            or (
                not n.unit
                and re.fullmatch(r"\d{3,4}", n.text)
                and fact.text[: n.start].endswith(" in ")
            )
        ]
    amounts: list[Value] = [n for n in numbers if _is_amount(question, fact, n)]
    if question.kind == "number":
        return amounts
    if question.kind == "open":
        wants_one = re.match(r"(?i)what (is|was)\b|find|look up|give|tell", question.text)
        equated = [n for n in _whole_names(fact) if _is_equated(question, fact, n)]
        measured = [n for n in amounts if is_beside(question.terms[-1:], fact, n, 3)]
        return [*equated, *measured] if wants_one else []
    named = _whole_names(fact)
    if fact.inherited and (pronoun := re.match(r"(?:He|She|It)\b", fact.text)):
        named.append(Name(fact.inherited[0].text, *pronoun.span()))
    return [name for name in named if _is_wanted(question, fact, name)]


def spelling(question: Question, fact: Fact, value: Value) -> str:
    date = _DATE.search(fact.text[: value.start])
    if question.kind == "year" and date and "year" not in question.text.lower():
        return date[0] + value.text
    return value.text


def _is_amount(question: Question, fact: Fact, number: Quantity) -> bool:
    if number.year and re.search(
        r"(?i)(\b(in|since|until|from|by|an?|the|year:?)|\() ?$", fact.text[: number.start]
    ):
        return False
    dated = _DATE.search(fact.text[: number.start]) or "many years" in question.text
    if number.year and (
        dated or any(w.is_a("event") for w in fact.words if w.end + 1 == number.start)
    ):
        return False
    if question.unit and number.unit:
        return number.unit.dimension == question.unit.dimension
    counting = question.sort and not question.unit and "how many" in question.text.lower()
    if counting and number.unit and question.sort:
        return any(
            t.lower.rstrip("s") in f"{number.unit_text} {number.unit.dimension}"
            for t in question.terms
        )
    return True


def _whole_names(fact: Fact) -> list[Name]:
    """The names, with `Ann and Bo Lee` as one."""
    whole: list[Name] = []
    for name in fact.names:
        gap = fact.text[whole[-1].end : name.start] if whole else ""
        if gap == " and " and fact.pairs(whole[-1].end, name.start):
            start = whole.pop().start
            name = Name(fact.text[start : name.end], start, name.end)
        whole.append(name)
    return whole


def _is_equated(question: Question, fact: Fact, name: Name) -> bool:
    """The sentence says `Orm is the capital`, `the capital is Orm` or `Capital: Orm`."""
    for word in fact.words:
        if any(word.means(term) for term in question.terms[-1:]):
            if re.fullmatch(r" (?:is|was) (?:the|its) ", fact.text[name.end : word.start]):
                return True
            joined = r"(?: of [^,;]+?)?(?: is| was)(?: called| named)?(?: the)? |: "
            if re.fullmatch(joined, fact.text[word.end : name.start]):
                return bool(re.match(r"[.,;]|$", fact.text[name.end :]))
    return False


def _is_wanted(question: Question, fact: Fact, name: Name) -> bool:
    own = set(name.keys)
    if any(own <= set(asked.keys) or set(asked.keys) <= own for asked in question.names):
        return False
    if all(any(word.means(term) for term in question.terms) for word in words(name.text)):
        return False
    labelled = fact.text[: name.start].endswith(": ")
    if fact.text.startswith(":", name.end) and " " not in name.text:
        return False
    if question.kind == "place":
        return labelled or fact.places(name) or fact.text[: name.start].endswith(" is ")
    if question.kind == "person":
        return not fact.places(name) or fact.text[: name.start].endswith(" to ")
    sort = question.sort
    return not sort or sort.is_a("thing") or is_beside((sort,), fact, name, 1)


def is_beside(terms: tuple[Word, ...], fact: Fact, value: Value, reach: int) -> bool:
    own = [word for word in fact.words if fact.clause_of(value).holds(word)]
    near = [word for word in own if word.end <= value.start][-reach:]
    near += [word for word in own if value.start <= word.start < value.end]
    near += [word for word in own if word.start >= value.end][: min(reach, 2)]
    return any(word.means(term) for word in near for term in terms)
