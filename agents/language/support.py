"""How well a sentence supports a value as the answer to a question."""

import re
from dataclasses import dataclass
from itertools import pairwise

from .facts import Clause, Fact
from .quantities import MONEY, Quantity
from .questions import Question
from .words import MONTHS, Name, Word, names, words

Value = Name | Quantity
# How near to the value a word of the question is found.
_BESIDE, _IN_CLAUSE, _SUBJECT, _IN_SENTENCE, _AROUND = 3.0, 2.5, 2.0, 1.5, 0.5
_DENIALS = {"not", "never", "former", "formerly", "deputy", "vice", "assistant", "previous"}
_HEDGES = {"planned", "plans", "proposed", "expected", "originally", "previously", "until", "will"}
_RANKING = re.compile(r"\w{3,}est|most|least|first|last|average|combined|more|fewer|less|per")
_DATE = re.compile(rf"(?i)(?:\d\d?(?:\w\w)? )?(?:{'|'.join(MONTHS)})(?: \d\d?(?:\w\w)?,)? $")


@dataclass(frozen=True)
class Support:
    answer: str
    fact: Fact
    score: float
    sure: bool
    """Every word of the question is accounted for. If not, the model has to agree."""
    quoted: bool = False
    """The answer is the whole sentence."""


def find_support(question: Question, facts: list[Fact]) -> list[Support]:
    """Every answer that nothing rules out, the best first."""
    found = []
    for fact in facts:
        for value in candidates(question, fact):
            if weighed := _weigh(question, fact, fact.clause_of(value), value):
                found.append(Support(spelling(question, fact, value), fact, *weighed))
    if question.kind not in ("year", "number") and not any(each.sure for each in found):
        for fact in facts:
            for clause in fact.clauses:
                if weighed := _weigh(question, fact, clause, None):
                    sure = weighed[1] and question.kind in ("open", "name")
                    found.append(Support(fact.shown(), fact, weighed[0] - 1, sure, quoted=True))
    return sorted(found, key=lambda each: (not each.sure, -each.score))


def candidates(question: Question, fact: Fact) -> list[Value]:
    """The values in a sentence that are of the kind asked for."""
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
        return [n for n in amounts if wants_one and _is_beside(question.terms[-1:], fact, n, 3)]
    return [name for name in _whole_names(fact) if _is_wanted(question, fact, name)]


def spelling(question: Question, fact: Fact, value: Value) -> str:
    date = _DATE.search(fact.text[: value.start])
    if question.kind == "year" and date and "year" not in question.text.lower():
        return date[0] + value.text
    return value.text


def _is_amount(question: Question, fact: Fact, number: Quantity) -> bool:
    if number.year and re.search(
        r"(?i)(\b(in|since|until|from|by|year:?)|\() ?$", fact.text[: number.start]
    ):
        return False
    if number.year and _DATE.search(fact.text[: number.start]):
        return False
    if question.unit and number.unit:
        return number.unit.dimension == question.unit.dimension
    counting = question.sort and not question.unit and "how many" in question.text.lower()
    return not (counting and number.unit and number.unit.dimension in (*MONEY, "length", "mass"))


def _whole_names(fact: Fact) -> list[Name]:
    """The names, with `Ann and Bo Lee` and `Bank of Orm` each as one."""
    whole: list[Name] = []
    for name in fact.names:
        gap = fact.text[whole[-1].end : name.start] if whole else ""
        if (gap == " and " and fact.pairs(whole[-1].end, name.start)) or (gap == " of " and " " not in whole[-1].text):
            start = whole.pop().start
            name = Name(fact.text[start : name.end], start, name.end)
        whole.append(name)
    return whole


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
    return not sort or sort.is_a("thing") or _is_beside((sort,), fact, name, 1)


def _is_beside(terms: tuple[Word, ...], fact: Fact, value: Value, reach: int) -> bool:
    own = [word for word in fact.words if fact.clause_of(value).holds(word)]
    near = [word for word in own if word.end <= value.start][-reach:]
    near += [word for word in own if value.start <= word.start < value.end]
    near += [word for word in own if word.start >= value.end][: min(reach, 2)]
    return any(word.means(term) for word in near for term in terms)


def _weigh(
    question: Question, fact: Fact, clause: Clause, value: Value | None
) -> tuple[float, bool] | None:
    """The score and whether it is sure, or None if the clause is about something else."""
    said = _predicate(fact, clause)
    asked = {word.lower for word in words(question.text)}
    marks = {word.lower for word in fact.words if clause.holds(word)} - asked
    if (value and marks & _DENIALS) or not _has_numbers(question, fact, clause, value):
        return None
    named = [_name_nearness(name, fact, clause) for name in question.names]
    nearness = {term: _term_nearness(term, fact, said, value) for term in question.terms}
    missing = [term for term, near in nearness.items() if not near]
    if not all(named) or not (named or len(missing) < len(nearness)):
        return None
    if any(
        _RANKING.fullmatch(term.lower) or _is_replaced(term, question, said) for term in missing
    ):
        return None
    distant = [term for term, near in nearness.items() if near < _IN_CLAUSE]
    if value and _has_rival(question, distant, said):
        return None
    sure = not missing and not (nearness and len(distant) == len(nearness))
    if value and not nearness and not question.unit:
        sure = sure and bool(question.numbers or question.kind in ("place", "name"))
    if isinstance(value, Quantity) and question.names:
        owned = _is_owned(question, fact, clause, value)
        if owned is None:
            return None
        sure = sure and owned
    hedged = bool(value and marks & _HEDGES)
    return sum(named) + sum(nearness.values()) - hedged, sure and not hedged


def _predicate(fact: Fact, clause: Clause) -> list[Word]:
    """The clause's words. One that is only a value, such as `and 20 in Orm`, borrows its verb."""
    values: list[Value] = [*fact.quantities, *fact.names]
    at = fact.clauses.index(clause)
    own = [word for word in fact.words if clause.holds(word)]
    if ":" in fact.text[clause.start : clause.end]:
        return own
    for other in [clause, *reversed(fact.clauses[:at]), *fact.clauses[at + 1 :]]:
        plain = [
            word
            for word in fact.words
            if other.holds(word)
            and word.meaningful
            and not any(v.start <= word.start < v.end for v in values)
        ]
        if plain:
            return own if other == clause else [*plain, *own]
    return own


def _term_nearness(term: Word, fact: Fact, said: list[Word], value: Value | None) -> float:
    if value and _is_beside((term,), fact, value, 2):
        return _BESIDE
    around = words(f"{fact.label} {fact.previous}")
    for near, among in ((_IN_CLAUSE, said), (_IN_SENTENCE, fact.words), (_AROUND, around)):
        if any(word.means(term) for word in among):
            return near
    # A noun that only says what the subject is, as the `comet` of `the comet Orm`, can be far off.
    return _AROUND if any(word.key == term.key for word in words(fact.passage)) else 0


def _name_nearness(asked: Name, fact: Fact, clause: Clause) -> float:
    wanted = asked.keys
    introduced = _spells(wanted, words(f"{fact.label} {fact.passage}"))

    def fit(name: Name | None) -> float:
        """1 for the same name or a short form of it; less for a longer one, such as `Orm II`."""
        keys = set(name.keys) if name else set()
        if keys and (keys == set(wanted) or (keys < set(wanted) and introduced)):
            return 1
        return 0.7 if keys > set(wanted) else 0

    found = [fit(n) * (_IN_CLAUSE if clause.holds(n) else _IN_SENTENCE) for n in fact.names]
    found += [fit(fact.subject) * _SUBJECT]
    found += [fit(n) * (_IN_SENTENCE if at else _SUBJECT) for at, n in enumerate(fact.inherited)]
    if not any(found) and _spells(wanted, fact.words):
        inside = _spells(wanted, [word for word in fact.words if clause.holds(word)])
        found.append(_IN_CLAUSE if inside else _IN_SENTENCE)
    if _spells(wanted, words(fact.label)):
        innermost = names(fact.label.rpartition("\u203a")[2])
        found.append(_IN_SENTENCE * max([0.4, *map(fit, innermost)]))
    return max(found)


def _spells(keys: tuple[str, ...], among: list[Word]) -> bool:
    return f" {' '.join(keys)} " in f" {' '.join(w.key for w in among if w.text != '&')} "


def _has_numbers(question: Question, fact: Fact, clause: Clause, value: Value | None) -> bool:
    for asked in question.numbers:
        if any(n.value == asked.value and clause.holds(n) for n in fact.quantities):
            continue
        rival = any(n.year and n != value and clause.holds(n) for n in fact.quantities)
        if rival or asked.text not in f"{fact.label} {fact.text}":
            return False
    return True


def _is_replaced(term: Word, question: Question, said: list[Word]) -> bool:
    """The question has `senior ticket`, and the sentence `adult ticket`."""
    noun = next((each for each in question.terms if each.start == term.end + 1), None)
    return noun is not None and any(
        word.key == noun.key
        and before.end + 1 == word.start
        and before.meaningful
        and before.text.islower()
        and not re.search(r"(s|ed)$", before.text)
        for before, word in pairwise(said)
    )


def _has_rival(question: Question, distant: list[Word], said: list[Word]) -> bool:
    """The question asks for one measure or event, and the clause gives another."""
    for kinds in (("measure",), ("event",), ("event", "role")):
        wanted = [term for term in distant if term.is_a(*kinds)]
        given = [word for word in said if word.is_a(*kinds)]
        if "role" in kinds and question.kind in ("number", "year"):
            continue
        if wanted and any(
            "event" in kinds or not any(word.means(term) for term in question.terms)
            for word in given
        ):
            return True
    return False


def _is_owned(question: Question, fact: Fact, clause: Clause, value: Quantity) -> bool | None:
    """Whether a number belongs to what the question names. None means that it surely does not."""
    asked = {key for name in question.names for key in name.keys}
    asked |= {term.key for term in question.terms}

    def is_asked(name: Name) -> bool:
        own = set(name.keys)
        return own <= asked or any(set(each.keys) <= own for each in question.names)

    def as_place(name: Name) -> bool:
        return bool(re.search(r"\b(in|at|on|to|from|near) (the )?$", question.text[: name.start]))

    mine = [name for name in fact.names if is_asked(name)]
    topic = fact.subject or next(iter(fact.inherited), None)
    if mine and all(map(fact.places, mine)) and topic and not is_asked(topic):
        # In "Acme, based in Orm, was founded in 1987", the year is not Orm's.
        follows = any(
            re.match(r", (a|an|which|whose) ", fact.text[n.end :]) and n.end < value.start
            for n in mine
        )
        return False if follows or any(map(as_place, question.names)) else None
    if any(map(clause.holds, mine)) or re.search(
        r"\b(it|the (company|firm))\b", fact.text[clause.start : clause.end]
    ):
        return True
    others = [
        n for n in fact.names if clause.holds(n) and n.start < value.start and not is_asked(n)
    ]
    if any(fact.leads(name, clause.start) for name in others):
        return None
    if topic and not is_asked(topic) and ":" not in fact.text:
        return False
    return all(map(fact.places, others))
