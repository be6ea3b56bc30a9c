"""A document, and a set of them in which to search and to look up names and quotations."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import PurePath

from deputize.files import listed, suggest
from deputize.protocol import File
from deputize.schemas.evidence import quotes
from deputize.search import phrase
from deputize.tools.documents.formats import read_document
from deputize.tools.documents.passages import SEPARATOR, Passage, cut, size_of
from deputize.tools.documents.ranking import Ranking, words_of


@dataclass(frozen=True, eq=False)
class Document:
    name: str
    passages: Sequence[Passage] = ()
    skipped: str = ""
    """Why it could not be read."""
    attached: bool = False
    """It came with the task, or with an earlier one in its context."""
    original: File | None = None
    """An attached picture or PDF as it is, for a model that can look at it."""

    @classmethod
    def read(cls, name: str, raw: bytes, media_type: str = "") -> Document:
        try:
            return cls(name, cut(name, read_document(name, raw, media_type)))
        except ValueError as error:
            return cls(name, skipped=str(error))

    @cached_property
    def size(self) -> int:
        """Of its text, in UTF-8 bytes."""
        return sum(size_of(each.text) for each in self.passages)

    @cached_property
    def tokens(self) -> list[list[str]]:
        return [words_of(each) for each in self.passages]

    def parts(self, size: int, *, page: int = 0, heading: str = "") -> list[list[Passage]]:
        """Its passages, or those of a page or a heading, in runs that print in `size` bytes."""
        passages = self._on(page) if page else self._under(heading) if heading else self.passages
        parts: list[list[Passage]] = []
        room = 0
        for passage in passages:
            needed = size_of(passage) + 2
            if needed > room:
                parts.append([])
                room = size
            parts[-1].append(passage)
            room -= needed
        return parts

    def _on(self, page: int) -> list[Passage]:
        names = ((f"page {page}",), (f"slide {page}",))
        if found := [each for each in self.passages if each.headings in names]:
            return found
        raise ValueError(f"{self.name} has no page {page} with text. Ask for it by part.")

    def _under(self, heading: str) -> list[Passage]:
        wanted = phrase(heading.rpartition(SEPARATOR)[2])
        known = dict.fromkeys(title for each in self.passages for title in each.headings)
        meant = {title for title in known if wanted == phrase(title)}
        meant = meant or {title for title in known if wanted in phrase(title)}
        if not meant:
            has = f"It has: {listed([*known], 30)}." if known else "Ask for it by part."
            raise ValueError(f"{self.name} has no page or heading {heading!r}. {has}")
        return [each for each in self.passages if meant.intersection(each.headings)]


class Corpus:
    """The documents of `base`, whose index is used as it is, and then `documents`."""

    def __init__(self, documents: Iterable[Document], base: Corpus | None = None) -> None:
        self._own, self._base = list(documents), base
        self.documents: list[Document] = [*(base.documents if base else ()), *self._own]
        self.skipped = [f"{each.name} ({each.skipped})" for each in self.documents if each.skipped]
        self.passages = [passage for each in self.documents for passage in each.passages]

    @cached_property
    def _ranking(self) -> Ranking:
        return Ranking(
            [passage for each in self._own for passage in each.passages],
            [tokens for each in self._own for tokens in each.tokens],
            self._base._ranking if self._base else None,
        )

    def search(self, query: str, limit: int) -> list[Passage]:
        return self._ranking.search(query, limit)

    def named(self, name: str) -> Document:
        """A label will do for a name, and so will a name without its folder or its suffix."""
        label = phrase(name.partition(SEPARATOR)[0])
        for matches in (
            lambda each: each == name,
            lambda each: phrase(each) == label,
            lambda each: label in (phrase(PurePath(each).name), phrase(PurePath(each).stem)),
        ):
            found = [each for each in self.documents if matches(each.name)]
            found = [each for each in found if each.attached] or found
            if len(found) > 1:
                raise ValueError(f"{name!r} may be any of {listed([each.name for each in found])}.")
            if found:
                return found[0]
        names = [each.name for each in self._attached_first]
        raise ValueError(
            f"There is no document {name!r}{suggest(name, names)}. There are: {listed(names)}."
        )

    def quoted(self, quotation: str) -> Passage | None:
        """The passage that holds a quotation, or two neighbours that do, joined."""
        documents = self._attached_first
        singles = (passage for each in documents for passage in each.passages)
        pairs = (_joined(*pair) for each in documents for pair in pairwise(each.passages))
        held = (each for some in (singles, pairs) for each in some if quotes(each.text, quotation))
        return next(held, None)

    @property
    def _attached_first(self) -> list[Document]:
        return sorted(self.documents, key=lambda each: not each.attached)


def _joined(first: Passage, second: Passage) -> Passage:
    headings, lines = first.headings, first.lines
    if headings and second.headings and headings != second.headings:
        headings = (*headings[:-1], f"{headings[-1]}, {second.headings[-1]}")
    if lines != second.lines:
        lines = f"{lines}, {second.lines}"
    return Passage(first.source, headings, f"{first.text}\n{second.text}", lines)
