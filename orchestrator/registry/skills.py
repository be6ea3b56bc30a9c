"""Ranking the registry's skills for a query."""

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakKeyDictionary

from deputize.protocol import valid_text
from deputize.search import Index, fold, tokenize

from .store import Entry

if TYPE_CHECKING:
    from .embeddings import Embedder

_MOST_CHARACTERS = 4000
_MOST_HITS = 1000
# With embeddings, the best lexical match adds this much to a cosine, and the others their share.
_LEXICAL_WEIGHT = 0.2
_LEAST_SCORE = 0.2


class Match(NamedTuple):
    agent: str
    skill: dict[str, Any] | None
    """As in the card. None where it was the agent's own name or description that matched."""


class _Document(NamedTuple):
    match: Match
    text: str
    tokens: list[str]
    folded: str


_documents: WeakKeyDictionary[Entry, list[_Document]] = WeakKeyDictionary()


class SkillIndex:
    """Built in a thread, and never changed."""

    def __init__(self, entries: Iterable[Entry], embedder: "Embedder | None" = None) -> None:
        documents = []
        for entry in sorted(entries, key=lambda entry: entry.record.name):
            if entry not in _documents:
                _documents[entry] = _documents_of(entry)
            documents += _documents[entry]
        self._matches = [each.match for each in documents]
        self._folded = [each.folded for each in documents]
        self._lexical = Index.from_tokens([each.tokens for each in documents])
        self._embedder = embedder if documents else None
        if self._embedder:
            self._vectors = self._embedder.embed_all([each.text for each in documents])

    def search(self, query: str) -> Iterator[Match]:
        """The best matches first."""
        query = valid_text(query[:_MOST_CHARACTERS])
        hits = self._lexical.search(query, _MOST_HITS)
        if self._embedder is None:
            return (self._matches[hit.position] for hit in hits)
        scores = self._vectors @ self._embedder.embed([query])[0]
        for position, score in hits:
            scores[position] += _LEXICAL_WEIGHT * score / hits[0].score
        best = (-scores).argsort()[:_MOST_HITS]
        return (self._matches[position] for position in best if scores[position] >= _LEAST_SCORE)

    def containing(self, query: str) -> Iterator[Match]:
        """Those that have each word somewhere in their text, first any whose agent's name has."""
        words = set(fold(query[:_MOST_CHARACTERS]).split())
        texts = zip(self._matches, self._folded, strict=True)
        found = [match for match, text in texts if all(word in text for word in words)]
        found.sort(key=lambda match: -sum(word in fold(match.agent) for word in words))
        yield from found if words else ()


def _documents_of(entry: Entry) -> list[_Document]:
    name, card = entry.record.name, entry.record.card
    documents = []
    for skill in card.get("skills", ()):
        lists = [*skill.get("tags", ()), *skill.get("examples", ())]
        texts = [skill["id"], skill["name"], skill.get("description", ""), *lists]
        documents.append(_document(Match(name, skill), texts))
    whole = _document(Match(name, None), [name, card["name"], card["description"]])
    # An agent is often described in the words of its one skill, which should not count twice.
    covered = {token for each in documents for token in each.tokens}
    return documents if covered.issuperset(whole.tokens) else [*documents, whole]


def _document(match: Match, texts: list[str]) -> _Document:
    # Nor should a name that only spells out the id.
    distinct = {tuple(tokenize(text[:_MOST_CHARACTERS])): text for text in texts[:40]}
    text = ". ".join(map(_spelt_out, distinct.values()))[:_MOST_CHARACTERS]
    folded = fold("\n".join([match.agent, *distinct.values()])[:_MOST_CHARACTERS])
    return _Document(match, text, [token for tokens in distinct for token in tokens], folded)


def _spelt_out(text: str) -> str:
    """An id such as `rooms.findFree` as words, which is what a sentence model has learnt."""
    return text if " " in text else re.sub(r"[._-]+|(?<=[a-z])(?=[A-Z])", " ", text)
