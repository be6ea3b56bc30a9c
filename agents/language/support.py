"""How well a sentence supports a value as the answer to a question."""

import re
from dataclasses import dataclass
from itertools import pairwise

from .candidates import Value, candidates, is_beside, spelling
from .facts import REFERS_BACK, Clause, Fact
from .quantities import MONEY, Quantity
from .questions import Question
from .words import Name, Word, names, spells, words

# How near to the value a word of the question is found.
_BESIDE, _IN_CLAUSE, _SUBJECT, _IN_SENTENCE, _AROUND = 3.0, 2.5, 2.0, 1.5, 0.5
_COUNTED = 3.5
_DENIALS = {"not", "never", "former", "formerly", "deputy", "vice", "assistant", "previous"}
_HEDGES = {"planned", "plans", "proposed", "expected", "originally", "previously", "until", "will"}
_RANKING = re.compile(r"\w{3,}est|most|least|first|last|average|combined|more|fewer|less|per")
_VITAL = words("born died")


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
    if question.kind in ("open", "name", "place") and not any(each.sure for each in found):
        for fact in facts:
            for clause in fact.clauses:
                if weighed := _weigh(question, fact, clause, None):
                    sure = weighed[1] and question.kind in ("open", "name")
                    found.append(Support(fact.quotation(), fact, weighed[0] - 1, sure, quoted=True))
    return sorted(found, key=lambda each: (not each.sure, -each.score))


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
    nearness = {term: _term_nearness(term, question, fact, said, value) for term in question.terms}
    missing = [term for term, near in nearness.items() if not near]
    unrelated = len(missing) == len(nearness)
    if not all(named) or (unrelated and not (named and (value or not missing))):
        return None
    if any(_is_essential(term, question, fact) for term in missing):
        return None
    if isinstance(value, Quantity) and _is_mislabelled(question, fact, clause, value):
        return None
    distant = [term for term, near in nearness.items() if near < _IN_CLAUSE]
    if value and _has_rival(question, distant, said):
        return None
    if isinstance(value, Quantity) and _is_taken(question, distant, fact, value):
        return None
    if isinstance(value, Name) and max(named, default=_SUBJECT) < _SUBJECT:
        # Under the heading "Dun Mill", "Al Fay also built Pell Lock" is not about the mill.
        others = [
            n for n in fact.names if clause.holds(n) and not value.start <= n.start < value.end
        ]
        if ":" not in fact.text and any(
            not fact.places(n) and not _is_asked(question, n) for n in others
        ):
            return None
    sure = not missing and not (nearness and len(distant) == len(nearness))
    if value and not nearness and not question.unit:
        sure = sure and bool(question.numbers or question.kind in ("place", "name", "year"))
    if isinstance(value, Quantity) and question.names:
        owned = _is_owned(question, fact, clause, value)
        if owned is None:
            return None
        sure = sure and owned
    hedged = bool(value and marks & _HEDGES)
    verbatim = sum(any(map(term.is_form_of, said)) for term in question.terms)
    return sum(named) + sum(nearness.values()) + verbatim - hedged, sure and not hedged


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


def _term_nearness(
    term: Word, question: Question, fact: Fact, said: list[Word], value: Value | None
) -> float:
    following = [word for word in said if isinstance(value, Quantity) and word.start >= value.end]
    if following and following[0].means(term):
        return _COUNTED
    if value and is_beside((term,), fact, value, 2):
        return _BESIDE
    for near, among in ((_IN_CLAUSE, said), (_IN_SENTENCE, fact.words)):
        if any(word.means(term) for word in among):
            return near
    around = f"{fact.label} {fact.quotation()}"
    # A noun that only says what a name is, as in `the comet Orm`, may have been given earlier.
    for name in question.names:
        follows = term.start == name.end + 1 and spells((*name.keys, term.key), words(fact.passage))
        if follows or name.start == term.end + 1:
            around += f" {fact.passage}"
    return _AROUND if any(word.means(term) for word in words(around)) else 0


def _name_nearness(asked: Name, fact: Fact, clause: Clause) -> float:
    wanted = asked.keys
    introduced = spells(wanted, words(f"{fact.label} {fact.passage}"))

    def fit(name: Name | None) -> float:
        """1 for the same name or a short form of it; less for a longer one, such as `Orm II`."""
        keys = set(name.keys) if name else set()
        if keys and (keys == set(wanted) or (keys < set(wanted) and introduced)):
            return 1
        return 0.7 if keys > set(wanted) else 0

    found = [fit(n) * (_IN_CLAUSE if clause.holds(n) else _IN_SENTENCE) for n in fact.names]
    found += [fit(fact.subject) * _SUBJECT]
    found += [fit(n) * (_IN_SENTENCE if at else _SUBJECT) for at, n in enumerate(fact.inherited)]
    if not any(found) and spells(wanted, fact.words):
        inside = spells(wanted, [word for word in fact.words if clause.holds(word)])
        found.append(_IN_CLAUSE if inside else _IN_SENTENCE)
    if spells(wanted, words(fact.label)):
        innermost = names(fact.label.rpartition("\u203a")[2])
        found.append(_IN_SENTENCE * max([0.4, *map(fit, innermost)]))
    return max(found)


def _has_numbers(question: Question, fact: Fact, clause: Clause, value: Value | None) -> bool:
    for asked in question.numbers:
        if any(n.value == asked.value and clause.holds(n) for n in fact.quantities):
            continue
        rival = any(n.year and n != value and clause.holds(n) for n in fact.quantities)
        if rival or asked.text not in f"{fact.label} {fact.text}":
            return False
    return True


def _is_essential(term: Word, question: Question, fact: Fact) -> bool:
    """No sentence that lacks this word of the question can answer it, whatever a model thinks."""
    if _RANKING.fullmatch(term.lower) or any(word.means(term) for word in _VITAL):
        return True
    # The question has "senior ticket", and the passage "adult ticket".
    noun = next((each for each in question.terms if each.start == term.end + 1), None)
    return noun is not None and any(
        word.key == noun.key
        and before.end + 1 == word.start
        and before.meaningful
        and before.text.islower()
        and not re.search(r"(s|ed)$", before.text)
        for before, word in pairwise(words(fact.passage))
    )


def _is_mislabelled(question: Question, fact: Fact, clause: Clause, value: Quantity) -> bool:
    """The number's own label, or the noun that it counts, says that it is something else."""
    asked = [*question.terms, *(word for name in question.names for word in words(name.text))]
    label, colon, _ = fact.text[clause.start : value.start].partition(": ")
    telling = [word for word in words(label) if word.meaningful]
    if colon and telling and question.terms and len(fact.clauses) > 1:
        return not any(word.means(each) for word in telling for each in asked)
    each = re.match(r"(?i)(?:each|every) (\w+)", fact.text[clause.start :])
    if each and not any(words(each[1])[0].means(word) for word in words(question.text)):
        return True
    wanted = {dimension for term in question.terms for dimension in term.dimensions}
    if value.unit and wanted and not any(w.means(t) for w in fact.words for t in question.terms):
        return not wanted & {"", "money" if value.unit.dimension in MONEY else value.unit.dimension}
    counted = re.match(r" ([a-z]+[^su]s)\b", fact.text[value.end :])
    sort = question.sort if "how many" in question.text.lower() else None
    if not counted or any(words(counted[1])[0].means(each) for each in asked):
        return False
    if sort is None:  # A height is never "23 arches", though a price may be "40 credits".
        measures = [term for term in question.terms if term.is_a("measure")]
        return bool(measures) and not any(w.means(term) for w in fact.words for term in measures)
    return any(word.key == sort.key for word in words(fact.passage))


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


def _is_taken(question: Question, distant: list[Word], fact: Fact, value: Quantity) -> bool:
    """In `won 9 games and lost 3`, the 9 is not what was lost."""
    for other in fact.quantities:
        clause = fact.clause_of(other)
        if other.year != value.year or clause.holds(value):
            continue
        marks = [
            word
            for word in fact.words
            if clause.holds(word)
            and (
                word.end + 1 == other.start
                or fact.text[: word.start].lower().endswith((" in ", " on "))
            )
        ]
        if any(mark.means(term) for mark in marks for term in distant if term != question.sort):
            return True
    return False


def _is_asked(question: Question, name: Name) -> bool:
    asked = {key for each in question.names for key in each.keys}
    asked |= {term.key for term in question.terms}
    own = set(name.keys)
    return own <= asked or any(set(each.keys) <= own for each in question.names)


def _is_owned(question: Question, fact: Fact, clause: Clause, value: Quantity) -> bool | None:
    """Whether a number belongs to what the question names. None means that it surely does not."""

    def is_asked(name: Name) -> bool:
        return _is_asked(question, name)

    def as_place(name: Name) -> bool:
        return bool(re.search(r"\b(in|at|on|to|from|near) (the )?$", question.text[: name.start]))

    if (told_of := fact.antecedent(clause)) and not fact.places(told_of):
        described = any(
            w.means(t) for w in fact.words if w.end < told_of.start for t in question.terms
        )
        return is_asked(told_of) or (False if described else None)
    mine = [name for name in fact.names if is_asked(name)]
    topic = fact.subject or next(iter(fact.inherited), None)
    if mine and all(map(fact.places, mine)) and topic and not is_asked(topic):
        # In "Acme, based in Orm, was founded in 1987", the year is not Orm's.
        follows = any(
            re.match(r", (a|an|which|whose) ", fact.text[n.end :]) and n.end < value.start
            for n in mine
        )
        return False if follows or any(map(as_place, question.names)) else None
    if any(map(clause.holds, mine)) or REFERS_BACK.search(fact.text[clause.start : clause.end]):
        return True
    others = [
        n for n in fact.names if clause.holds(n) and n.start < value.start and not is_asked(n)
    ]
    if any(fact.leads(name, clause.start) for name in others):
        return None
    if others and mine and fact.subject not in mine and ":" not in fact.text:
        return None  # As in "the trip to Orm takes an hour, and the trip to Pell two".
    if topic and not is_asked(topic) and ":" not in fact.text:
        # One word at the start of a sentence may be no name at all.
        surely_named = " " in topic.text or re.match(
            r",| is an? | was an? ", fact.text[topic.end :]
        )
        return None if topic == fact.subject and surely_named and not mine else False
    return all(map(fact.places, others))
