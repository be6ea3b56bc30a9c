"""Passages as facts: sentences that know what they are about, cut into clauses."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from .quantities import UNITS, Quantity, quantities
from .words import MONTHS, Name, Word, names, words

Passage = tuple[str, str]
"""Its label, which has its file and headings, and its text."""

_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b[DMS][rst]\.)(?<!\bMrs\.)(?<!\bProf\.)(?<!\bNo\.)\s+(?=[^a-z\s])"
)
_JOINT = re.compile(r"; |,? (?:while|whereas|but) |,? and |, (?!\d{4}\b)| \(|\)| [\u2013\u2014] ")
_HEADED_UNIT = re.compile(r" ?\((?:in )?([$€£]?) ?([^():;]{0,24})\): ([\d.,]*\d)(?=;|$)")
_LOCATIVE = re.compile(r"(?i)\b(in|at|on|near|from|to|between|outside|into)( the)?( \w+ of)? $")


@dataclass(frozen=True)
class Clause:
    start: int
    end: int

    def holds(self, item: Word | Name | Quantity) -> bool:
        return self.start <= item.start < self.end


@dataclass(frozen=True)
class Fact:
    text: str
    label: str
    passage: str
    names: tuple[Name, ...]
    inherited: tuple[Name, ...] = ()
    """What its `it` or `she` may stand for: first the subject of the sentences before it."""
    previous: str = ""

    @cached_property
    def words(self) -> list[Word]:
        return words(self.text)

    @cached_property
    def quantities(self) -> list[Quantity]:
        """Its numbers, but for those in a name, a date's day and an ordinal."""
        month = "|".join(MONTHS)
        days = re.finditer(
            rf"(?i)\b\d\d? (?:{month})|(?:{month}) \d\d?\b|\d(st|nd|rd|th)\b|\d{{4}}(-\d\d-\d\d)",
            self.text,
        )
        taken = [day.span(2) if day[2] else day.span() for day in days]
        taken += [(name.start, name.end) for name in self.names]
        return [
            each
            for each in quantities(self.text)
            if not any(start < each.end and each.start < end for start, end in taken)
            and not self.text.startswith("one of", each.start)
        ]

    @cached_property
    def subject(self) -> Name | None:
        return next((name for name in self.names[:2] if self.leads(name, 0)), None)

    @cached_property
    def clauses(self) -> list[Clause]:
        clauses, start = [], 0
        values: list[Name | Quantity] = [*self.quantities, *self.names]
        for joint in _JOINT.finditer(self.text):
            clause = Clause(start, joint.start())
            if joint[0] == " and ":
                # Neither "written and directed by" nor "Ann and Bo Lee" is two clauses.
                bare = not any(clause.holds(each) and each != self.subject for each in values)
                bare = bare and bool(re.match(r"\w+ by ", self.text[joint.end() :]))
                if bare or self.pairs(joint.start(), joint.end()):
                    continue
            clauses.append(clause)
            start = joint.end()
        return [*clauses, Clause(start, len(self.text))]

    def pairs(self, start: int, end: int) -> bool:
        """What is between `start` and `end` joins two names, of which the second has no verb."""
        second = next((name for name in self.names if name.start == end), None)
        if second is None or not any(name.end == start for name in self.names):
            return False
        return not re.match(r" (is|was|has|had|\w+s|\w+ed) ", self.text[second.end :])

    def clause_of(self, item: Word | Name | Quantity) -> Clause:
        return next((c for c in reversed(self.clauses) if c.start <= item.start), self.clauses[0])

    def leads(self, name: Name, start: int) -> bool:
        """The name is the subject of what begins at `start`, as in `In 1980, the ship Ida sank`."""
        opener = r"(?:(?:in|by|since|born|founded|built)\b[^,]*,? )?(?:(?:the|an?) (?:\w+ )??)?"
        before = self.text[start : name.start]
        return bool(re.fullmatch(opener, before, re.IGNORECASE)) and not self.places(name)

    def places(self, name: Name) -> bool:
        """The name says where something is."""
        return bool(_LOCATIVE.search(self.text[: name.start]))

    def shown(self) -> str:
        """The sentence, with as much around it as a reader needs to know what it is about."""
        if self.subject:
            return self.text
        heading = self.label.rpartition("\u203a")[2].strip() if "\u203a" in self.label else ""
        topic = self.inherited[0].text if self.inherited else heading
        if not topic or topic in self.text:
            return self.text
        restated, count = re.subn(r"^(?:It|He|She|They)\b", lambda _: topic, self.text)
        if not count:
            restated, count = re.subn(r"^(?:Its|His|Her|Their)\b", lambda _: f"{topic}'s", restated)
        return restated if count else f"{topic}: {self.text}"


def read_facts(passages: Iterable[Passage], question: str = "") -> list[Fact]:
    passages = list(dict.fromkeys(passages))
    everything = " ".join([question, *(text for _, text in passages)])
    known = {word.lower() for word in re.findall(r"(?<=[a-z,] )[A-Z]\w+", everything)}
    facts = []
    for label, passage in passages:
        about: tuple[Name, ...] = ()
        previous = ""
        for sentence in _SENTENCE_END.split(_HEADED_UNIT.sub(_unit_after, passage)):
            fact = Fact(sentence, label, passage, tuple(names(sentence, known)), (), previous)
            others = (n for n in fact.names if n != fact.subject and not fact.places(n))
            if fact.subject:
                # "Ann Lee started it" is also about what came before.
                refers = re.search(r"\b(it|the (company|firm))\b", sentence)
                facts.append(replace(fact, inherited=about[:1]) if refers else fact)
                about = (fact.subject, *others)
            else:
                facts.append(replace(fact, inherited=about))
                about = (*about[:1], *others)
            previous = sentence
    return facts


def _unit_after(cell: re.Match[str]) -> str:
    """Write a table's `Length (m): 412` as `Length: 412 m`."""
    currency, unit, number = cell.groups()
    scale = re.search(r"thousand|million|billion", unit.lower())
    if currency and unit.lower() in ("", "k", "m", "bn"):
        return f": {currency}{number}{unit}"
    if scale:
        return f": {currency}{number} {scale[0]}"
    return f": {number} {unit}" if unit.lower() in UNITS or "/" in unit else cell[0]
