"""Words: which ones carry meaning, which mean the same, and which are names."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import Stemmer

_FUNCTION_WORDS = """
a about according after all also altogether am amount an and answer any approximately are around as
at be been before being between both but by called can could count current currently date did do
document documents does during each exactly figure file files find for from get gets give go got had
has have he her here hers him his how i if in into is it its just know known list look many me much
my name named notes now number of on one only or our please roughly s say says she should show so
some tell text than that the their them then there these they this those to today total up us use
using value was we were what when where whereas which while who whom whose why will with within
would year you your
"""
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())
_MONTHS = "january february march april may june july august september october november december"
MONTHS = tuple(_MONTHS.split())
_HONORIFICS = {"dr", "mr", "mrs", "ms", "prof", "professor", "sir", "inc", "ltd", "corp", "llc"}
_HONORIFICS |= {"corporation", "gmbh", "plc"}
_PARTICLES = {"&", "de", "van", "von", "der", "da", "di", "la", "le", "del", "bin", "al"}
QUOTES = re.compile('["\u201c\u201d]')
UNSPOKEN = ("the", "of", "&")
"""Two spellings of a name may differ by these."""
_stemmer = Stemmer.Stemmer("english")


@lru_cache(maxsize=65536)
def stem(word: str) -> str:
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word.casefold()))
    root: str = _stemmer.stemWord(plain)
    return root


@dataclass(frozen=True)
class Sense:
    kind: str
    words: tuple[str, ...]
    dimension: str


def _read_vocabulary() -> dict[str, set[Sense]]:
    senses: dict[str, set[Sense]] = {}
    for line in Path(__file__).with_name("vocabulary.txt").read_text("utf-8").splitlines():
        if not line.startswith("#"):
            heading, _, listed = line.partition(": ")
            kind, _, dimension = heading.partition(" of ")
            sense = Sense(kind, tuple(listed.split()), dimension)
            for word in sense.words:
                senses.setdefault(stem(word), set()).add(sense)
    return senses


_SENSES = _read_vocabulary()
_PHRASES = {w for each in _SENSES.values() for sense in each for w in sense.words if "_" in w}
_WORD = re.compile(
    "".join(rf"(?i:\b{phrase.replace('_', '[ -]')}\b)|" for phrase in sorted(_PHRASES))
    + r"\d+(?:[.,]\d+)+|[^\W_]+(?:['\u2019](?!s\b)[^\W_]+)?|&"
)


@dataclass(frozen=True)
class Word:
    text: str
    start: int
    end: int

    @property
    def lower(self) -> str:
        return self.text.casefold()

    @property
    def key(self) -> str:
        return stem(re.sub("[ -]", "_", self.text))

    @property
    def meaningful(self) -> bool:
        return self.lower not in FUNCTION_WORDS and self.text[0].isalpha()

    @property
    def dimensions(self) -> set[str]:
        """What it may be a measure of. The empty string stands for anything."""
        return {sense.dimension for sense in _SENSES.get(self.key, ()) if sense.kind == "measure"}

    def is_a(self, *kinds: str) -> bool:
        return any(sense.kind in kinds for sense in _SENSES.get(self.key, ()))

    def is_form_of(self, other: "Word") -> bool:
        """As `curator` is of `curated`."""
        return _root(self.key) == _root(other.key)

    def means(self, other: "Word") -> bool:
        if self.is_form_of(other):
            return True
        shared = _SENSES.get(self.key, set()) & _SENSES.get(other.key, set())
        return any(sense.kind not in ("place", "thing") for sense in shared)

    def synonyms(self) -> list[str]:
        senses = (s for s in _SENSES.get(self.key, ()) if s.kind not in ("place", "thing"))
        return sorted({word.replace("_", " ") for sense in senses for word in sense.words})


def _root(key: str) -> str:
    return re.sub(r"(?<=\w{4})(?:er|or|e)$", "", key)


def words(text: str) -> list[Word]:
    return [Word(found[0], *found.span()) for found in _WORD.finditer(text)]


@dataclass(frozen=True)
class Name:
    text: str
    start: int
    end: int

    @property
    def keys(self) -> tuple[str, ...]:
        parts = [each for each in words(self.text) if each.lower not in UNSPOKEN]
        return tuple(each.key for each in [p for p in parts if p.lower not in _HONORIFICS] or parts)


def spells(keys: tuple[str, ...], among: list[Word]) -> bool:
    """The words hold this name, with or without its capitals."""
    return f" {' '.join(keys)} " in f" {' '.join(w.key for w in among if w.lower not in UNSPOKEN)} "


def names(text: str, known: Collection[str] = ()) -> list[Name]:
    """The runs of capitalised words. `known` are words that have been seen inside a name."""
    found: list[Name] = []
    run: list[Word] = []
    for word in [*words(text), Word(".", len(text) + 2, len(text) + 2)]:
        gap = text[run[-1].end : word.start] if run else ""
        initial = gap == ". " and (len(run[-1].text) == 1 or run[-1].lower in _HONORIFICS)
        capital = word.text[0].isupper() and word.lower not in MONTHS
        # The 9 of "Gate 9" and of "RX-9" is part of the name, but not the year of "Expo 1998".
        numbered = word.text.isdigit() and (gap == "-" or len(word.text) < 4)
        numbered = numbered and (gap == "-" or not (run and _opens(text, run[0]) and len(run) == 1))
        joins = bool(run) and (gap in (" ", "-") or initial) and word.text != "."
        if joins and (capital or numbered or word.lower in _PARTICLES):
            run.append(word)
            continue
        if name := _name(text, run, known):
            found.append(name)
        run = [word] if capital else []
    return _with_titles_whole(text, found)


def _with_titles_whole(text: str, found: list[Name]) -> list[Name]:
    """`Bank of Orm` is one name, and `Mayor of Orm` is not."""
    whole: list[Name] = []
    for name in found:
        joined = whole and text[whole[-1].end : name.start] in (" of ", " of the ")
        if joined and len(whole[-1].keys) == 1 and whole[-1].keys[0] not in _SENSES:
            start = whole.pop().start
            name = Name(text[start : name.end], start, name.end)
        whole.append(name)
    return whole


def _opens(text: str, word: Word) -> bool:
    return bool(re.search(r"(?:^|[.!?;]\s|\n)[\s\"'(*-]*$", text[: word.start]))


def _name(text: str, run: list[Word], known: Collection[str]) -> Name | None:
    while run and run[-1].text in _PARTICLES:
        run = run[:-1]
    opens = bool(run) and _opens(text, run[0])
    if run and run[0].lower in FUNCTION_WORDS and (opens or len(run) == 1):
        run, opens = run[1:], False
    if not run or not run[0].text[0].isupper():
        return None
    if len(run) == 1 and run[0].is_a("role") and run[0].text.isupper():
        return None
    if opens and len(run) == 1 and run[0].lower not in known:
        # Any word has a capital at the start of a sentence.
        ordinary = run[0].key in _SENSES or re.search(r"(ed|ing|ly|[^aiuos]s)$", run[0].text)
        if ordinary:
            return None
    return Name(text[run[0].start : run[-1].end], run[0].start, run[-1].end)


def asked_names(question: str) -> list[Name]:
    """The names in a question or an order, whose sentences open with a verb more often than not."""

    def lowered(opener: re.Match[str]) -> str:
        return opener[0].lower() if len(opener[0].lower()) == len(opener[0]) else opener[0]

    verbs = "add|subtract|multiply|divide|take|calculate|compute|compare|sum|double|halve|work"
    return names(
        re.sub(
            rf"(?i)(?:^|(?<=[.?!] ))(?:{verbs}|search|suppose|given|based|\w+(?= of ))\b",
            lowered,
            question,
        )
    )
