"""Passages as facts: sentences that know what they are about, cut into clauses."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from .quantities import UNITS, Quantity, quantities
from .words import MONTHS, QUOTES, Name, Word, names, spells, words

Passage = tuple[str, str]
"""Its label, which has its file and headings, and its text."""

_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b[DMS][rst]\.)(?<!\bMrs\.)"
    r"(?<!\bProf\.)(?<!\bNo\.)\s+(?=[^a-z\s])"
)
_JOINT = re.compile(
    r"(?<=in \d{4}) to |; |,? (?:while|whereas|but) |,? and |, (?!\d{4}\b)| \(|\)| [\u2013\u2014] "
)
_HEADED_UNIT = re.compile(r" ?\((?:in )?([$€£]?) ?([^():;]{0,24})\): ([\d.,]*\d)(?=;|$)")
_RUN_ON = re.compile(r"(: [^:;]{0,80}?[\w)%])(?= [A-Z][a-z]+(?: [a-z]+){0,2}: )")
_LIFE = re.compile(r"([A-Z]\w+ [A-Z][\w-]+) \((\d{4}) ?[-\u2013] ?(\d{4})\)(?=,? (?:was|an?) )")
REFERS_BACK = re.compile(r"\b(?:it|the company|the firm)\b(?! (?:is|was|has|had)\b)")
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
        opens = self.subject is not None and self.subject.end == start
        ends = re.match(r"[.,;:)]|$| (?:in|on|at|for|with|and|from)\b", self.text[second.end :])
        return opens or bool(ends)

    def clause_of(self, item: Word | Name | Quantity) -> Clause:
        return next((c for c in reversed(self.clauses) if c.start <= item.start), self.clauses[0])

    def leads(self, name: Name, start: int) -> bool:
        """The name is the subject of what begins at `start`, as in `In 1980, the ship Ida sank`."""
        opener = r"(?:(?:in|by|since|born|founded|built)\b[^,]*,? )?(?:(?:the )?\w+ of )?"
        opener += r"(?:(?:the|an?) (?:\w+ )??)?"
        before = self.text[start : name.start]
        return bool(re.fullmatch(opener, before, re.IGNORECASE)) and not self.places(name)

    def places(self, name: Name) -> bool:
        """The name says where something is."""
        return bool(_LOCATIVE.search(self.text[: name.start]))

    def quotation(self) -> str:
        """The sentence as it was written, after the one that its pronoun refers to."""
        refers = re.match(
            r"(?:Its?|He|She|His|Her|They|Their|This|These|The (?:company|firm|town|city))\b",
            self.text,
        )
        return f"{self.previous} {self.text}".strip() if refers else self.text

    def shown(self, asked: Iterable[Name]) -> str:
        """The sentence, with as much as a reader needs to see that it is about those names."""
        absent = [name for name in asked if not spells(name.keys, self.words)]
        if not absent:
            return self.text
        topic = absent[0].text
        nearest = self.inherited[0].keys if self.inherited else ()
        if nearest and (set(nearest) <= set(absent[0].keys) or set(absent[0].keys) <= set(nearest)):
            restated = re.sub(r"^(?:It|He|She|They)\b", lambda _: topic, self.text)
            restated = re.sub(r"^(?:Its|His|Her|Their)\b", lambda _: f"{topic}'s", restated)
            return restated if restated != self.text else f"{topic}: {self.text}"
        if spells(absent[0].keys, words(self.label)):
            return f"{topic}: {self.text}"
        return f"{self.previous} {self.text}".strip()

    def antecedent(self, clause: Clause) -> Name | None:
        """The name that a clause tells of, as in `Lake Orm, which is deep` or `her son, Al, is`."""
        before = self.text[: clause.start]
        if before.endswith(" and ") and re.match(r"(?:is|was|has|had) ", self.text[clause.start :]):
            return self.antecedent(self.clauses[self.clauses.index(clause) - 1])

        name = next(
            (n for n in self.names if re.fullmatch(r"(?: [a-z]+)?(?:, | \()", before[n.end :])),
            None,
        )
        if name is None:
            return None
        said = self.text[clause.start : clause.end]
        relative = re.match(r"(?:which|who|whose|born|an?|at)\b", said)
        apposed = re.search(r", (?:the )?$", before[: name.start]) and not self.subject
        return name if relative or (apposed and said[:1].islower()) else None


def read_facts(passages: Iterable[Passage], question: str = "") -> list[Fact]:
    passages = list(dict.fromkeys(passages))
    everything = " ".join([question, *(text for _, text in passages)])
    known = {word.lower() for word in re.findall(r"(?<=[a-z,] )[A-Z]\w+", everything)}
    facts = []
    for label, passage in passages:
        about: tuple[Name, ...] = ()
        agent: tuple[Name, ...] = ()
        previous = ""
        for sentence in _sentences(passage):
            fact = Fact(sentence, label, passage, tuple(names(sentence, known)), (), previous)
            others = [
                name
                for name in fact.names
                if name != fact.subject
                and not fact.places(name)
                and not sentence[: name.start].endswith(" of ")
            ]
            subject = fact.subject
            if subject and about and REFERS_BACK.search(sentence):
                # "Ann Lee started it" stays on the subject, and makes Ann Lee the next "she".
                fact, agent = replace(fact, inherited=about[:1]), (subject,)
                about = (about[0], subject, *others)
            elif subject:
                about = (subject, *others)
                agent = tuple(
                    n for n in others if sentence[: n.start].endswith((" by ", " is ", " was "))
                )[-1:]
            else:
                personal = agent and re.match(r"(?:He|She|His|Her)\b", sentence)
                fact = replace(fact, inherited=agent if personal else about)
                about = (*about[:1], *others)
                agent = tuple(n for n in others if not personal)[-1:] or agent
            facts.append(fact)
            previous = sentence
    return facts


def _sentences(passage: str) -> Iterator[str]:
    # Markdown runs lines together, as in "Opened: 1840 Owner: Ida Roe".
    text = _RUN_ON.sub(r"\1;", QUOTES.sub("", passage))
    text = _HEADED_UNIT.sub(_unit_after, text)
    text = re.sub(r"\(b\. ", "(born ", _LIFE.sub(r"\1 (born \2, died \3)", text))
    for sentence in _SENTENCE_END.split(text):
        # Where a label comes again, another record has begun.
        first = re.match(r"[\w ]{1,30}: ", sentence)
        prose = r"[A-Z][^:;]+\.$"
        yield from (
            re.split(f"; (?={re.escape(first[0])}|{prose})", sentence) if first else [sentence]
        )


def _unit_after(cell: re.Match[str]) -> str:
    """Write a table's `Length (m): 412` as `Length: 412 m`."""
    currency, unit, number = cell.groups()
    scale = re.search(r"thousand|million|billion", unit.lower())
    if currency and unit.lower() in ("", "k", "m", "bn"):
        return f": {currency}{number}{unit}"
    if scale:
        return f": {currency}{number} {scale[0]}"
    return f": {number} {unit}" if unit.lower() in UNITS or "/" in unit else cell[0]
