"""A searchable set of documents, and a folder of them that is read again as it changes."""

import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePath

from deputize.errors import ConfigError
from deputize.parts import valid_text
from deputize.search import Index, tokenize
from deputize.tools.documents.formats import read_document, reader_for
from deputize.tools.documents.passages import Passage, cut

# A passage that scores under this share of the best one only distracts a model.
_RELEVANT = 0.35


@dataclass(frozen=True, eq=False)
class Document:
    name: str
    passages: Sequence[Passage] = ()
    skipped: str = ""
    """Why it could not be read."""

    @classmethod
    def read(cls, name: str, raw: bytes, media_type: str = "") -> "Document":
        try:
            return cls(name, cut(name, read_document(name, raw, media_type)))
        except ValueError as error:
            return cls(name, skipped=str(error))

    @cached_property
    def tokens(self) -> list[list[str]]:
        # A passage often says "it" or "she" where its file or heading has the name.
        title = PurePath(self.name).with_suffix("").as_posix() if self.passages else ""
        return [tokenize(" ".join((title, *each.headings, each.text))) for each in self.passages]


class Corpus:
    def __init__(self, documents: Iterable[Document]) -> None:
        self.documents = list(documents)
        self.skipped = [f"{each.name} ({each.skipped})" for each in self.documents if each.skipped]
        self.passages = [passage for each in self.documents for passage in each.passages]

    @cached_property
    def _index(self) -> Index:
        return Index.from_tokens([tokens for each in self.documents for tokens in each.tokens])

    def search(self, query: str, limit: int) -> list[Passage]:
        hits = self._index.search(query, limit * 3)
        found: dict[tuple[tuple[str, ...], str], Passage] = {}
        for position, score in hits:
            passage = self.passages[position]
            if score >= hits[0].score * _RELEVANT:
                found.setdefault((passage.headings, passage.text), passage)
        return list(found.values())[:limit]


class Folder:
    def __init__(self, path: Path) -> None:
        if not path.exists():
            raise ConfigError(f"The documents folder {path} does not exist.")
        if not os.access(path, os.R_OK):
            raise ConfigError(f"The documents folder {path} cannot be read.")
        self._path = path.resolve()
        self._root = self._path if self._path.is_dir() else self._path.parent
        self._lock = threading.Lock()
        self._read: dict[tuple[Path, int, int], Document] = {}
        self._corpus = Corpus(())

    def corpus(self) -> Corpus:
        """The documents as they are now. Only files that changed are read. This blocks."""
        with self._lock:
            read = {key: self._read.get(key) or self._load(*key[:2]) for key in self._versions()}
            if read.keys() != self._read.keys():
                self._read, self._corpus = read, Corpus(read.values())
            return self._corpus

    def _versions(self) -> Iterator[tuple[Path, int, int]]:
        for path in _walk(self._path):
            try:
                status = path.stat()
                yield path, status.st_size, status.st_ctime_ns
            except OSError:
                yield path, 0, 0

    def _load(self, path: Path, size: int) -> Document:
        name = valid_text(path.relative_to(self._root).as_posix())
        if not Path(os.path.realpath(path)).is_relative_to(self._root):
            return Document(name, skipped="it is a link that leaves the folder")
        try:
            if not path.is_file():
                raise ValueError("it is not a readable file")
            reader_for(name, size)
            return Document.read(name, path.read_bytes())
        except OSError as error:
            return Document(name, skipped=(error.strerror or "it cannot be read").lower())
        except ValueError as error:
            return Document(name, skipped=str(error))


def _walk(path: Path) -> Iterator[Path]:
    """Every file, and every folder that cannot be entered, but for what tools and editors leave."""
    try:
        children = None if path.is_symlink() else sorted(path.iterdir())
    except OSError:
        children = None
    if children is None:
        yield path
    for child in children or ():
        if not child.name.startswith((".", "~$", "__pycache__", "__MACOSX", "node_modules")):
            yield from _walk(child)
