"""Cutting a document into short passages that each make sense alone."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

# A small model reads about 20 tokens a second, so each 100 characters cost it a second.
MAX_LENGTH = 420
_SHORT = 160
MAX_HEADING = 80
_SEPARATOR = " \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} "
# The end of a sentence, but not of an initial or of a title such as "Dr.".
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b[A-Z][a-z]\.)(?<!\bMrs\.) (?=[^a-z\d])"
    r"|(?<=[\u3002\uff01\uff1f\uff1b\u0964])"
)
_PASSAGE = re.compile(r"^\[(.+)\]\n(.+)$", re.MULTILINE)


class Block(NamedTuple):
    """A paragraph, a list item or a row, as a format's reader finds it."""

    headings: tuple[str, ...]
    text: str
    whole: bool = False
    """It is a record, and must not be run together with its neighbours."""


class Passage(NamedTuple):
    source: str
    headings: tuple[str, ...]
    text: str
    """One line."""

    def __str__(self) -> str:
        label = _SEPARATOR.join((self.source, *(each[:MAX_HEADING] for each in self.headings[-2:])))
        return f"[{' '.join(label.split())}]\n{self.text}"


def cut(source: str, blocks: Iterable[Block]) -> list[Passage]:
    """Join short neighbours under one heading, and split long ones between sentences."""
    passages = []
    for headings, under in groupby(blocks, key=lambda block: block.headings):
        texts: list[str] = []
        joinable = False
        for block in under:
            for text in _split(" ".join(block.text.split())):
                if joinable and not block.whole and len(texts[-1]) + len(text) < MAX_LENGTH - 1:
                    texts[-1] += (" " if texts[-1][-1] in ".:;!?,\u3002" else "; ") + text
                else:
                    texts.append(text)
                joinable = not block.whole and len(texts[-1]) < _SHORT
        passages += [Passage(source, headings, text) for text in texts]
    return passages


def split_passages(result: str) -> list[tuple[str, str]]:
    """The label and the text of each passage in a result of `search_documents`."""
    return _PASSAGE.findall(result)


def _split(text: str) -> Iterator[str]:
    if len(text) <= MAX_LENGTH:
        yield from filter(None, [text])
        return
    current = ""
    for sentence in _SENTENCE_END.split(text):
        for piece in _break(sentence.strip()):
            if current and len(current) + len(piece) >= MAX_LENGTH:
                yield current
                current = ""
            current += piece if not current or current[-1] >= "\u3000" else " " + piece
    if current:
        yield current


def _break(sentence: str) -> Iterator[str]:
    start = 0
    while len(sentence) - start > MAX_LENGTH:
        window = (start + MAX_LENGTH // 2, start + MAX_LENGTH)
        gaps = (sentence.rfind(gap, *window) for gap in ("; ", ", ", "\uff0c", " "))
        end = next((gap + 1 for gap in gaps if gap > 0), window[1])
        yield sentence[start:end].strip()
        start = end
    yield from filter(None, [sentence[start:].strip()])
