"""What a running service keeps in the home, beside its database."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from deputize.errors import ConfigError
from deputize.files import cannot_write


def storage_name(name: str) -> str:
    """A service's name as a file's or a schema's. Names that differ stay different."""
    slug = "-".join(re.findall(r"[a-z0-9]+", name.lower()))[:40]
    if slug == name:
        return slug
    return f"{slug or 'agent'}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


@contextmanager
def sole_copy(database: Path, url: str) -> Iterator[None]:
    """Be the one process on a SQLite file. A second would take the first's tasks for crashed."""
    lock, address = (
        FileLock(database.with_suffix(".lock"), mode=0o600),
        database.with_suffix(".url"),
    )
    try:
        # A copy that was killed a moment ago may not have let go yet.
        lock.acquire(timeout=2)
    except Timeout:
        where = f" at {address.read_text()}" if address.exists() else ""
        raise ConfigError(
            f"Another copy of this service is running{where} on {database}. Stop it, use another "
            "DEPUTIZE_HOME, or share PostgreSQL with DEPUTIZE_DATABASE_URL."
        ) from None
    except OSError as error:
        raise cannot_write(database.parent, error) from error
    try:
        try:
            address.write_text(url)
        except OSError as error:
            raise cannot_write(address, error) from error
        yield
    finally:
        address.unlink(missing_ok=True)
        lock.release()


def running_at(home: Path, name: str) -> str | None:
    """The address of the service that is running in this home under a name, if one is."""
    try:
        url = (home / f"{name}.url").read_text()
        with FileLock(home / f"{name}.lock", mode=0o600, blocking=False):
            return None
    except Timeout:
        return url
    except OSError:
        return None
