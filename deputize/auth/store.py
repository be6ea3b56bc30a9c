"""Where an issuer's records are kept: a file in the home, or a row that replicas share."""

import asyncio
import functools
import threading
import time
from collections.abc import Callable
from typing import Protocol

from pydantic import ValidationError

from deputize.auth import private_files
from deputize.auth.records import Records
from deputize.auth.vault import Vault
from deputize.errors import StorageError, explain
from deputize.retry import patiently
from deputize.settings import Settings

Change = Callable[[Records], Records]


class StoredDocument(Protocol):
    """The records as they are stored. Its methods block."""

    name: str
    lease: float
    """How long a reader may go on using what it has read."""

    def changed(self) -> bool:
        """Whether the document may differ from the last `read`. Asked on every request."""

    def read(self) -> bytes | None: ...

    def update(self, change: Callable[[bytes | None], bytes]) -> None: ...


class Store:
    """Once `change` has returned, `current` shows the change in every process."""

    def __init__(self, settings: Settings) -> None:
        self.vault = Vault(settings)
        self._settings = settings
        self._loaded: tuple[bytes, Records] | None = None
        self._loading = asyncio.Lock()
        # Without it, a slow thread could put what it read in place of something newer.
        self._reading = threading.Lock()

    async def current(self) -> Records:
        return await patiently(self._current)

    async def _current(self) -> Records:
        if records := self._unchanged():
            return records
        async with self._loading:
            return self._unchanged() or await asyncio.to_thread(self.load)

    def _unchanged(self) -> Records | None:
        # In this order: a read makes `changed` false before it has put the records in place.
        if self._document.changed() or self._reading.locked():
            return None
        return loaded[1] if (loaded := self._loaded) else None

    def last_read(self) -> Records:
        """The records that admitted the latest request, for code that cannot wait. May block."""
        return loaded[1] if (loaded := self._loaded) else self.load()

    def load(self) -> Records:
        """Read the records, making them on first use. Blocks."""
        if (records := self.find()) is not None:
            return records
        return self.change(lambda records: records)

    def find(self) -> Records | None:
        """Read the records if there are any. Blocks."""
        with self._reading:
            loaded = self._loaded
            try:
                stored = self._document.read()
                if stored is not None and (loaded is None or stored != loaded[0]):
                    loaded = (stored, self._parse(stored))
            except Exception:
                # Records that could not be confirmed must not admit a client that is gone.
                self._loaded = None
                raise
            self._loaded = loaded = None if stored is None else loaded
        return loaded[1] if loaded else None

    def change(self, change: Change) -> Records:
        """Apply `change` with every other writer kept out. Blocks."""

        def update(stored: bytes | None) -> bytes:
            records = Records.generate(self.vault) if stored is None else self._parse(stored)
            return change(records).model_dump_json(indent=2).encode()

        self._document.update(update)
        time.sleep(self._document.lease)
        return self.load()

    def _parse(self, stored: bytes) -> Records:
        try:
            return Records.model_validate_json(stored)
        except ValidationError as error:
            raise StorageError(
                f"{self._document.name} is damaged ({explain(error)}). Restore it from a backup."
            ) from error

    @functools.cached_property
    def _document(self) -> StoredDocument:
        if self._settings.database_url is None:
            return _FileDocument(self._settings)
        from deputize.auth.shared import RowDocument

        return RowDocument(self._settings)


class _FileDocument:
    lease = 0.0

    def __init__(self, settings: Settings) -> None:
        self._path = settings.home / "issuer.json"
        self._seen: tuple[int, ...] | None = None
        self.name = str(self._path)

    def changed(self) -> bool:
        return self._stamp() != self._seen

    def read(self) -> bytes | None:
        self._seen = self._stamp()
        return private_files.read(self._path)

    def update(self, change: Callable[[bytes | None], bytes]) -> None:
        with private_files.locked(self._path):
            stored = private_files.read(self._path)
            if (changed := change(stored)) != stored:
                private_files.replace(self._path, changed)

    def _stamp(self) -> tuple[int, ...]:
        try:
            status = self._path.stat()
        except OSError:
            return ()
        return status.st_ino, status.st_mtime_ns, status.st_size
