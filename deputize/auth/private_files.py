"""Files that only their owner can read, and that several processes change."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from deputize.errors import ConfigError
from deputize.files import cannot_write

_LOCK_SECONDS = 60


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other processes from changing `path`. Readers need no lock."""
    lock = FileLock(f"{path}.lock", mode=0o600, timeout=_LOCK_SECONDS, thread_local=False)
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock.acquire()
    except Timeout as error:
        raise ConfigError(f"Another process keeps {path} locked.") from error
    except OSError as error:
        raise cannot_write(path.parent, error) from error
    try:
        yield
    finally:
        lock.release()


def read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}.") from error


def replace(path: Path, content: bytes) -> None:
    """Write all of `content` or none of it, whenever the process or the machine stops."""
    draft = None
    try:
        descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        Path(draft).replace(path)
    except OSError as error:
        if draft:
            Path(draft).unlink(missing_ok=True)
        raise cannot_write(path, error) from error
