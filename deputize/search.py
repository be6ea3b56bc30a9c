"""Lexical search, over text in any script. Skills and documents share it."""

from __future__ import annotations

import logging
import math
import re
import threading
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple, Self

import Stemmer

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Scores = NDArray[np.float64]

# Thai, Lao, Tibetan, Myanmar, Khmer, kana, Han, and Hangul, whose particles join their nouns.
_UNSPACED = (
    "\u0e00-\u109f\u1780-\u17ff\u3005\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\uf900-\ufaff\U00020000-\U0003134f"
)
# The vowel signs of Indic scripts belong to their words, though `\w` leaves them out.
_RUNS = re.compile(rf"([{_UNSPACED}]+)|((?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])+)")
_HUMPS = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ACCENTS = re.compile("[\u0300-\u036f]")
# Accents; the optional vowels of Hebrew and Arabic; and marks that only shape or break a word.
_UNWRITTEN = re.compile(
    "[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7"
    "\u0610-\u061a\u0640\u064b-\u065f\u0670\u00ad\u200b-\u200f\u2060\ufe00-\ufe0f\ufeff]"
)
# Letters that Unicode does not split into a plain letter and an accent.
_PLAIN = str.maketrans(
    dict(zip("øłđðħŧ\u0131\u2018\u2019", "olddhti''", strict=True))
    | {"æ": "ae", "œ": "oe", "þ": "th"}
)
_FUNCTION_WORDS = """
a about am an and any are as at be been but by can could did do does for from had has have how i
if in into is it its me my of on or our please s should so than that the their them then there
these they this those to was we were what when where which who whom will with would you your
"""
_STOP_WORDS = frozenset(_FUNCTION_WORDS.split())
_stemming = threading.Lock()


class Hit(NamedTuple):
    position: int
    """Of the text, among those that the index was made from."""
    score: float


class Index:
    """Ranks texts by BM25. It never changes; build another when the texts do."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._segments = [_Segment([tokenize(text) for text in texts])]

    @classmethod
    def from_tokens(cls, documents: Sequence[list[str]]) -> Self:
        """Index texts that `tokenize` has already split."""
        index = cls(())
        index._segments = [_Segment(documents)]
        return index

    def __add__(self, other: Index) -> Index:
        """An index of these texts and then the other's. Neither is indexed again."""
        index = Index(())
        index._segments = [*self._segments, *other._segments]
        return index

    def search(self, query: str, limit: int) -> list[Hit]:
        """The best texts first. One that shares no word with the query is never a hit."""
        scores = self.scores(tokenize(query))
        matching = scores.nonzero()[0]
        best = matching[(-scores[matching]).argsort(kind="stable")[:limit]]
        return [Hit(int(position), float(scores[position])) for position in best]

    def scores(self, words: Iterable[str]) -> Scores:
        """Each text's score for these tokens."""
        import numpy as np  # Most commands never need it.

        total = np.zeros(sum(each.size for each in self._segments))
        for word in dict.fromkeys(words):
            if holders := self.count(word):
                weights = np.concatenate([each.weights(word) for each in self._segments])
                total += weights * _rarity(holders, len(total))
        return total

    def count(self, word: str) -> int:
        """How many of the texts have this token."""
        return sum(each.counts[word] for each in self._segments)


class _Segment:
    """Texts that were indexed together."""

    def __init__(self, documents: Sequence[list[str]]) -> None:
        self.size = len(documents)
        self.counts = Counter(word for each in documents for word in set(each))
        if self.counts:
            import bm25s

            logging.getLogger("bm25s").setLevel(logging.WARNING)  # It sets DEBUG at import.
            self._ranker = bm25s.BM25()
            self._ranker.index(list(documents), show_progress=False)

    def weights(self, word: str) -> Scores:
        """A word's scores without its rarity, which is measured over all of the segments."""
        import numpy as np

        if word not in self.counts:
            return np.zeros(self.size)
        scores: Scores = self._ranker.get_scores([word])
        return scores / _rarity(self.counts[word], self.size)


def _rarity(holders: int, texts: int) -> float:
    """The inverse document frequency, in Lucene's form, as bm25s has it."""
    return math.log(1 + (texts - holders + 0.5) / (holders + 0.5))


def fold(text: str) -> str:
    """Text without case or accents, so that `fold(part) in fold(text)` finds a part of a word."""
    if text.isascii():
        return text.lower()
    split = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", _UNWRITTEN.sub("", split).translate(_PLAIN))


def phrase(text: str) -> str:
    """The words with a space around each, so that `phrase(name) in phrase(text)` finds a name."""
    runs = _RUNS.findall(unicodedata.normalize("NFKC", text).casefold())
    return f" {' '.join(word or ' '.join(unspaced) for unspaced, word in runs)} "


def tokenize(text: str) -> list[str]:
    """Split into stemmed words; a script without spaces gives its characters and their pairs."""
    tokens: list[str] = []
    for unspaced, word in _RUNS.findall(unicodedata.normalize("NFKC", text)):
        if word:
            tokens += _forms(word[:80])
        else:
            tokens += [unspaced[at : at + 2] for at in range(len(unspaced) - 1)]
            # One Han character can be a word; one letter of an alphabet cannot.
            tokens += [each for each in unspaced if each >= "\u3400" or len(unspaced) == 1]
    return tokens


@lru_cache(maxsize=65536)
def _forms(word: str) -> tuple[str, ...]:
    """A word's stem, and for `camelCase` also the stems of its pieces."""
    pieces = dict.fromkeys([word, *_HUMPS.split(word)])
    plain = [_ACCENTS.sub("", unicodedata.normalize("NFD", each.casefold())) for each in pieces]
    with _stemming:  # A stemmer keeps state, and indexes are built in threads.
        return tuple(_stemmer().stemWords([each for each in plain if each not in _STOP_WORDS]))


@cache
def _stemmer() -> Stemmer.Stemmer:
    return Stemmer.Stemmer("english")
