"""Choosing the passages for a query: those that match it, and those that the best ones lead to."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from deputize.search import Index, phrase, tokenize
from deputize.tools.documents.passages import Passage, size_of

if TYPE_CHECKING:
    from deputize.search import Scores

# The best match of the query's words scores 1, and these are added to a passage's score.
_NAMED_BY_QUERY = 0.5
_NAMED_BY_HIT = 0.6
_SHARES_RARE_WORDS = 0.5
# How many of the best hits are followed, and in how many passages at most a rare word is.
_FOLLOWED = 2
_RARE = 3
_STEM = 6
# Long passages come fewer at a time, since a small model reads about 100 bytes a second.
_AVERAGE_SIZE = 700
# A passage that scores less than this only distracts a model.
_RELEVANT = 0.35
# What tells two titles apart, as in "Mercury (planet)", is left out where a text names one.
_QUALIFIER = re.compile(r"\s*[(\uff08][^(\uff08]*[)\uff09]$")


def words_of(passage: Passage) -> list[str]:
    # A passage often says "it" or "she" where its file or heading has the name.
    file = passage.source.removesuffix(PurePosixPath(passage.source).suffix)
    return _words(" ".join((file, *passage.headings, passage.text)))


def _words(text: str) -> list[str]:
    """Long words are also given by their starts, which few languages inflect."""
    words = tokenize(text)
    return words + [w[:_STEM] for w in words if len(w) > _STEM and w.isalpha()]


class Ranking:
    """Ranks the passages of `base`, which are not indexed again, and then `passages`."""

    def __init__(
        self, passages: Sequence[Passage], tokens: Sequence[list[str]], base: Ranking | None = None
    ) -> None:
        self._passages: list[Passage] = [*(base._passages if base else ()), *passages]
        index = Index.from_tokens(tokens)
        self._index: Index = base._index + index if base else index
        places: defaultdict[str, list[int]] = defaultdict(list)
        for position, each in enumerate(passages, len(self._passages) - len(passages)):
            for title in {PurePosixPath(each.source).stem, *each.headings}:
                places[title].append(position)
        titles = [(phrase(_QUALIFIER.sub("", title)), under) for title, under in places.items()]
        self._titles: list[tuple[str, list[int]]] = [
            *(base._titles if base else ()),
            *(each for each in titles if any(map(str.isalpha, each[0]))),
        ]

    def search(self, query: str, limit: int) -> list[Passage]:
        found: dict[tuple[tuple[str, ...], str], Passage] = {}
        for position in _best(self._scores(query), limit * 3):
            passage = self._passages[position]
            found.setdefault((passage.headings, passage.text), passage)
        best = list(found.values())[:limit]
        while len(best) > _FOLLOWED and sum(map(size_of, best)) > limit * _AVERAGE_SIZE:
            best.pop()
        return best

    def _scores(self, query: str) -> Scores:
        asked = dict.fromkeys(_words(query))
        matches = self._index.scores(asked)
        if not matches.any():
            return matches
        matches /= matches.max()
        direct = matches + _NAMED_BY_QUERY * self._named(query, matches)
        followed = 0 * direct
        for hit in _best(direct, _FOLLOWED):
            text = self._passages[hit].text
            new = (word for word in _words(text) if word not in asked)
            shared = self._index.scores(word for word in new if self._index.count(word) <= _RARE)
            shared[hit] = 0
            leads = _NAMED_BY_HIT * self._named(text, matches, hit)
            leads += _SHARES_RARE_WORDS * shared / (shared.max() or 1)
            followed = followed.clip(min=leads * direct[hit] / direct.max())
        scores = direct + followed
        scores[direct.argmax()] = scores.max() + 1  # What it leads to comes after it.
        return scores

    def _named(self, text: str, matches: Scores, hit: int = -1) -> Scores:
        """1 for the best passage under each title that the text names, but for the hit's own."""
        named, words = 0 * matches, phrase(text)
        for title, under in self._titles:
            if title in words and hit not in under:
                named[under[matches[under].argmax()]] = 1
        return named


def _best(scores: Scores, limit: int) -> Iterator[int]:
    return (int(at) for at in (-scores).argsort(kind="stable")[:limit] if scores[at] >= _RELEVANT)
