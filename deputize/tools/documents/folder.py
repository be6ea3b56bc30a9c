"""A folder of documents that is read again as it changes."""

import os
import threading
from collections.abc import Iterator
from pathlib import Path

from deputize.errors import ConfigError
from deputize.files import check_size, walk
from deputize.protocol import valid_text
from deputize.tools.documents.corpus import Corpus, Document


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
        for path in walk(self._path):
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
            check_size(size)
            return Document.read(name, path.read_bytes())
        except OSError as error:
            return Document(name, skipped=(error.strerror or "it cannot be read").lower())
        except ValueError as error:
            return Document(name, skipped=str(error))
