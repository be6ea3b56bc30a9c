"""The audit log: who asked for, approved and registered what, and each refusal.

Entries are JSON lines in the home, a file a day. With PostgreSQL they go to a table that every
service and replica shares, and to the files only while the database is away.
"""

import errno
import heapq
import json
import logging
import os
import queue
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import islice, takewhile
from pathlib import Path
from typing import Any, Protocol

from pydantic import AwareDatetime, Field

from deputize.auth.caller import Caller
from deputize.errors import DeputizeError
from deputize.schemas.base import Written
from deputize.settings import Settings

Entry = dict[str, Any]
Detail = str | float | bool | None

_log = logging.getLogger("deputize.audit")
_MAX_TEXT = 500


class Source(Protocol):
    """The service or command that writes an entry."""

    @property
    def settings(self) -> Settings: ...

    @property
    def name(self) -> str: ...


def audit(source: Source, event: str, caller: Caller | None, /, **details: Detail) -> None:
    """Record an event. Details are names, ids and reasons, never a secret or a message."""
    time = datetime.now(UTC).isoformat(timespec="milliseconds")
    entry: Entry = {"time": time, "service": source.name, "event": event}
    if caller:
        entry |= {"subject": caller.subject, "issuer": caller.issuer}
        if caller.actors:
            entry["actors"] = list(caller.actors)
    for name, value in details.items():
        if value is not None:
            entry.setdefault(name, value[:_MAX_TEXT] if isinstance(value, str) else value)
    _destination(source.settings).append(entry)


class AuditQuery(Written):
    limit: int = Field(50, gt=0, le=1_000_000)
    event: str | None = None
    """An event, or a family of them such as `task`."""
    subject: str | None = None
    since: AwareDatetime | None = None

    def matches(self, entry: Entry) -> bool:
        named = not self.event or f"{entry['event']}.".startswith(f"{self.event}.")
        return named and self.subject in (None, entry.get("subject"))

    def reaches(self, entry: Entry) -> bool:
        return self.since is None or datetime.fromisoformat(entry["time"]) >= self.since


def read_audit(settings: Settings, query: AuditQuery) -> list[Entry]:
    """The latest entries that match, oldest first."""
    recent = takewhile(query.reaches, _destination(settings).newest())
    return list(islice(filter(query.matches, recent), query.limit))[::-1]


class _Files:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._folder = settings.home / "audit"
        self._day = ""

    def append(self, entry: Entry) -> None:
        day, line = entry["time"][:10], json.dumps(entry)
        try:
            if day != self._day:
                self._begin(day)
            flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT
            descriptor = os.open(self._folder / f"{day}.jsonl", flags, 0o600)
            try:
                # One write to a file opened for appending: lines of several processes never mix.
                if os.write(descriptor, f"{line}\n".encode()) < len(line):
                    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            finally:
                os.close(descriptor)
        except OSError as error:
            self._day = ""
            _log.error("Cannot write to %s (%s): %s", self._folder, error.strerror, line)

    def newest(self) -> Iterator[Entry]:
        for path in sorted(self._days(), reverse=True):
            for line in reversed(path.read_bytes().splitlines()):
                # A full disk or a power failure cuts an entry short, and the next joins its line.
                try:
                    entry = json.loads(line[max(line.rfind(b'{"time": '), 0) :])
                except ValueError:
                    continue
                if isinstance(entry, dict) and {"time", "event"} <= entry.keys():
                    yield entry

    def _begin(self, day: str) -> None:
        self._settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder.mkdir(mode=0o700, exist_ok=True)
        self._day = day
        if cutoff := _cutoff(self._settings):
            for path in self._days():
                if path.stem < cutoff.date().isoformat():
                    path.unlink(missing_ok=True)

    def _days(self) -> Iterator[Path]:
        return self._folder.glob("????-??-??.jsonl")


class _Table:
    """Writes from a thread, in groups. The interpreter waits for that thread before it exits."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._files = _Files(settings)
        self._waiting: queue.SimpleQueue[Entry] = queue.SimpleQueue()
        self._writer = ThreadPoolExecutor(1, "audit-writer")
        self._day = ""

    def append(self, entry: Entry) -> None:
        self._waiting.put(entry)
        self._writer.submit(self._flush)

    def newest(self) -> Iterator[Entry]:
        from deputize.auth.shared import newest_entries

        self._writer.submit(self._flush).result()
        both = (newest_entries(self._settings), self._files.newest())
        return heapq.merge(*both, key=lambda entry: entry["time"], reverse=True)

    def _flush(self) -> None:
        from deputize.auth.shared import append_entries, drop_entries

        entries = [self._waiting.get() for _ in range(self._waiting.qsize())]
        if not entries:
            return
        try:
            day, cutoff = entries[0]["time"][:10], _cutoff(self._settings)
            if cutoff and day != self._day:
                drop_entries(self._settings, cutoff)
                self._day = day
            append_entries(self._settings, entries)
        except DeputizeError:
            for entry in entries:
                self._files.append(entry)


def _cutoff(settings: Settings) -> datetime | None:
    return datetime.now(UTC) - timedelta(days=settings.audit_days) if settings.audit_days else None


_destinations: dict[object, _Files | _Table] = {}
_opening = threading.Lock()


def _destination(settings: Settings) -> _Files | _Table:
    key = (settings.home, settings.database_url, settings.audit_days)
    with _opening:
        if key not in _destinations:
            _destinations[key] = _Table(settings) if settings.database_url else _Files(settings)
        return _destinations[key]
