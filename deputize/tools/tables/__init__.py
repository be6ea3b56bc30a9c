"""The `query_tables` tool, over a folder and the files that come with a conversation."""

from __future__ import annotations

import asyncio
import os
import threading
from collections import OrderedDict
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path, PurePath
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from deputize.errors import ConfigError
from deputize.files import MAX_BYTES, files_in, listed
from deputize.protocol import File, valid_text
from deputize.runtime import earlier_files
from deputize.tools.tables.names import sql_name
from deputize.tools.tables.query import SECONDS, describe, run_query, split_result
from deputize.tools.tables.records import Table, format_of, read_tables
from deputize.tools.tool import Tool, Toolset, tool

if TYPE_CHECKING:
    from deputize.runtime import TaskContext
    from deputize.settings import Settings

_BRIEFING = 2500
_NAMED = 30
_KEPT = 4

Read = list[Table] | str
"""A file's tables, or the reason why it has none."""
_Opened = tuple[dict[str, Table], str]
"""The tables by their names in SQL, and a sentence on the files that were not read."""


class Tables(Toolset):
    """Runs SQL over the CSV, TSV and XLSX files in `folder`, by default the `docs` setting, and
    over those that the task and its earlier turns were sent. With no table, it offers no tool.
    """

    names = ("query_tables",)
    split = staticmethod(split_result)

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        self._folder = None if folder is None else Path(folder).expanduser().resolve()
        if self._folder and not self._folder.exists():
            raise ConfigError(f"The tables folder {self._folder} does not exist.")
        self._lock = threading.Lock()
        self._stored: dict[tuple[Path, int, int], Read] = {}
        self._sent: OrderedDict[tuple[str, bytes], Read] = OrderedDict()
        self._opened: WeakKeyDictionary[TaskContext, _Opened] = WeakKeyDictionary()

    @asynccontextmanager
    async def running(self, settings: Settings) -> AsyncIterator[None]:
        if self._folder is None and settings.docs:
            self._folder = settings.docs.resolve()
        yield

    async def tools(self, task: TaskContext) -> Sequence[Tool]:
        tables, skipped = await self._open(task)
        if skipped:
            await task.progress(skipped)

        async def query_tables(sql: str) -> str:
            """Run one DuckDB SELECT over the tables: counts, sums, filters and joins."""
            return await run_query(sql, tables)

        made = tool(query_tables, effect="read-only", timeout=SECONDS * 3, max_output=16_000)
        return [made] if tables else []

    async def briefing(self, task: TaskContext) -> str:
        tables, skipped = await self._open(task)
        return await asyncio.to_thread(_brief, tables, skipped) if tables else skipped

    async def _open(self, task: TaskContext) -> _Opened:
        """Once a task, so that the tables that a model is told of are those that it queries."""
        if task not in self._opened:
            files = [*task.files, *reversed(await earlier_files(task))]
            files = [each for each in files if format_of(each.name, each.media_type)]
            if not files and self._folder is None:
                self._opened[task] = {}, ""
            else:
                self._opened[task] = await asyncio.to_thread(self._name, files)
        return self._opened[task]

    def _name(self, files: Sequence[File]) -> _Opened:
        with self._lock:
            read = [*self._read_sent(files), *self._read_folder()]
        tables: dict[str, Table] = {}
        for table in (table for each in read if isinstance(each, list) for table in each):
            title = f"{PurePath(table.file).stem[:30]} {table.sheet}"
            tables[sql_name(title, tables, "data")] = table
        skipped = [each for each in read if isinstance(each, str)]
        return tables, f"Not read as tables: {listed(skipped, _NAMED)}." if skipped else ""

    def _read_sent(self, files: Sequence[File]) -> Iterator[Read]:
        for file in files:
            if file.content is None:
                yield f"{file.name} (it was sent as an address, without its content)"
                continue
            key = file.name, sha256(file.content).digest()
            if key not in self._sent:
                self._sent[key] = _read(file.name or "attachment", file.content, file.media_type)
            self._sent.move_to_end(key)
            yield self._sent[key]
        while len(self._sent) > len(files) + _KEPT:
            self._sent.popitem(last=False)

    def _read_folder(self) -> list[Read]:
        """Only the files that changed are read again."""
        stored: dict[tuple[Path, int, int], Read] = {}
        for name, path in files_in(self._folder) if self._folder else ():
            if format_of(name := valid_text(name)):
                key = path, 0, 0
                try:
                    status = path.stat()
                    key = path, status.st_size, status.st_ctime_ns
                    with path.open("rb") as file:
                        stored[key] = self._stored.get(key) or _read(name, file.read(MAX_BYTES + 1))
                except OSError as error:
                    stored[key] = f"{name} ({(error.strerror or 'it cannot be read').lower()})"
        self._stored = stored
        return list(stored.values())


def _read(name: str, raw: bytes, media_type: str = "") -> Read:
    if not all(map(find_spec, ("babel", "duckdb", "python_calamine"))):
        return f"{name} (install deputize[documents] to query it)"
    try:
        return read_tables(name, raw, media_type)
    except ValueError as error:
        return f"{name} ({error})"


def _brief(tables: dict[str, Table], skipped: str) -> str:
    lines, room, rest = ["Tables for query_tables, each with its first rows:"], _BRIEFING, []
    for name, table in tables.items():
        if room > 0 and len(text := describe(name, table)) < room + _BRIEFING:
            lines.append(text)
            room -= len(text)
        else:
            rest.append(name)
    if rest:
        lines.append(f"See the columns of these with DESCRIBE name: {listed(rest, _NAMED)}.")
    return "\n".join([*lines, skipped]).strip()
