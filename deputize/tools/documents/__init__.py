"""The `search_documents` tool, over a folder and the files that come with a task."""

from __future__ import annotations

import asyncio
import os
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from deputize.errors import ConfigError
from deputize.parts import File
from deputize.tools.documents.corpus import Corpus, Document, Folder
from deputize.tools.documents.passages import MAX_LENGTH, split_passages
from deputize.tools.tool import Tool, Toolset, tool

if TYPE_CHECKING:
    from deputize.hosting.context import TaskContext
    from deputize.settings import Settings

_NAMED = 10


class Documents(Toolset):
    """Searches `folder`, by default the `docs` setting, and the files that a task was sent.

    With neither, it offers no tool. A search returns up to `passages` passages.
    """

    names = ("search_documents",)
    split = staticmethod(split_passages)

    def __init__(self, folder: str | os.PathLike[str] | None = None, *, passages: int = 3) -> None:
        if passages < 1:
            raise ConfigError("A search must return at least one passage.")
        self._folder = None if folder is None else Folder(Path(folder).expanduser().absolute())
        self._limit = passages

    @asynccontextmanager
    async def running(self, settings: Settings) -> AsyncIterator[None]:
        if self._folder is None and settings.docs:
            self._folder = Folder(settings.docs)
        yield

    async def tools(self, task: TaskContext) -> Sequence[Tool]:
        if self._folder is None and not task.files:
            return []
        corpus = await asyncio.to_thread(self._gather, task.files)
        if corpus.skipped:
            await task.progress(_name_skipped(corpus.skipped))

        def search_documents(query: str) -> str:
            """Search the documents by keywords. Gives the best passages, each with its source."""
            if found := corpus.search(query, self._limit):
                return "\n\n".join(map(str, found))
            return f"No passage matches those words. {_name_skipped(corpus.skipped)}".strip()

        room = max(8000, self._limit * MAX_LENGTH * 2)
        return [tool(search_documents, effect="read-only", max_output=room)]

    def _gather(self, files: Sequence[File]) -> Corpus:
        stored = self._folder.corpus() if self._folder else Corpus(())
        return Corpus([*stored.documents, *map(_read, files)]) if files else stored


def excerpts(files: Sequence[File], query: str, room: int) -> str:
    """The files' text if it fits in `room` bytes, or else the passages that best match."""
    corpus = Corpus(map(_read, files))
    passages = corpus.passages
    if sum(len(str(each).encode()) for each in passages) > room:
        passages = corpus.search(query, room // 100) or passages
    shown = []
    for text in map(str, passages):
        if (room := room - len(text.encode())) < 0:
            break
        shown.append(text)
    if len(shown) < len(corpus.passages):
        shown.append("(The rest of the files is left out.)")
    return "\n\n".join([*shown, *(f"(Not read: {each})" for each in corpus.skipped[:_NAMED])])


def _read(file: File) -> Document:
    name = file.name if file.name.strip("./ ") else "attachment"
    if file.content is None:
        return Document(name, skipped="it was sent as an address, without its content")
    return Document.read(name, file.content, file.media_type)


def _name_skipped(skipped: Sequence[str]) -> str:
    more = f" and {len(skipped) - _NAMED} more" if len(skipped) > _NAMED else ""
    return f"Not searched: {', '.join(skipped[:_NAMED])}{more}." if skipped else ""
