"""Tools that search, read and cite a folder of documents and the files that come with a task."""

from __future__ import annotations

import asyncio
import os
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from deputize.errors import ConfigError
from deputize.files import listed
from deputize.models.model import Model
from deputize.tools.documents.attachments import attachments, looks_at
from deputize.tools.documents.corpus import Corpus, Document
from deputize.tools.documents.folder import Folder
from deputize.tools.documents.passages import MAX_LENGTH, show, split_passages, tables_to_query
from deputize.tools.tool import Tool, Toolset, tool

if TYPE_CHECKING:
    from deputize.models.choice import ModelSource
    from deputize.runtime import TaskContext
    from deputize.settings import Settings

_SMALL_PART = 3000
_LARGE_PART = 40_000
_FEW = 20


class Documents(Toolset):
    """The documents in `folder`, by default the `docs` setting, and the files of a task.

    With neither, it offers no tool. A search returns up to `passages` passages. A document is read
    in parts of a size that suits `model`, by default the one in the settings.
    """

    names: Sequence[str] = ("search_documents", "read_document", "cite")
    split = staticmethod(split_passages)
    tables_to_query = staticmethod(tables_to_query)
    NO_MATCH = "No passage matches those words."
    """How the result of a search that found nothing begins."""

    def __init__(
        self,
        folder: str | os.PathLike[str] | None = None,
        *,
        passages: int = 3,
        model: ModelSource = None,
    ) -> None:
        if passages < 1:
            raise ConfigError("A search must return at least one passage.")
        self._folder = None if folder is None else Folder(Path(folder).expanduser().absolute())
        self._limit = passages
        self._model = model
        self._opened: WeakKeyDictionary[TaskContext, Corpus] = WeakKeyDictionary()

    @asynccontextmanager
    async def running(self, settings: Settings) -> AsyncIterator[None]:
        if self._folder is None and settings.docs:
            self._folder = Folder(settings.docs)
        yield

    async def open(self, task: TaskContext) -> Corpus:
        """The task's documents: the folder's, its own files, and those of its earlier turns."""
        if task not in self._opened:
            stored = await asyncio.to_thread(self._folder.corpus) if self._folder else Corpus(())
            attached = await attachments(task, earlier=True)
            self._opened[task] = Corpus(attached, stored) if attached else stored
        return self._opened[task]

    async def tools(self, task: TaskContext) -> Sequence[Tool]:
        corpus = await self.open(task)
        if self._folder is None and not corpus.documents:
            return []
        if unread := await self._unread(task, corpus):
            await task.progress(_name_skipped(unread))

        def search_documents(query: str) -> str:
            """Search the documents by keywords. Gives the best passages, each with its source."""
            if found := corpus.search(query, self._limit):
                return show(found)
            return f"{self.NO_MATCH} {_name_skipped(corpus.skipped)}".strip()

        async def read_document(name: str, part: int = 1, page: int = 0, heading: str = "") -> str:
            """Read a document in order, a part at a time, or only one page or heading of it."""
            document = corpus.named(name)
            if document.skipped:
                raise ValueError(f"{document.name} cannot be read: {document.skipped}.")
            parts = await asyncio.to_thread(
                document.parts, await self._part_size(task), page=page, heading=heading
            )
            section = f", page {page}" if page else f", under {heading!r}" if heading else ""
            if not 1 <= part <= len(parts):
                raise ValueError(f"{document.name}{section} has parts 1 to {len(parts)}.")
            if len(parts) == 1:
                return show(parts[0])
            note = f"Part {part} of {len(parts)} of {document.name}{section}."
            if part < len(parts):
                note += f" For the next, call read_document again with part={part + 1}."
            await task.progress(note)
            return show(parts[part - 1], note)

        def cite(quotation: str) -> str:
            """Check that these exact words are in the documents. Gives the passage with them."""
            if passage := corpus.quoted(quotation):
                return str(passage)
            raise ValueError("That quotation is not in the documents. Copy the words exactly.")

        # These tools keep to their own limits, and say what they leave out.
        room = 2 * max(_LARGE_PART, self._limit * MAX_LENGTH)
        made = (
            tool(search_documents, effect="read-only", max_output=room),
            tool(read_document, effect="read-only", max_output=room),
            tool(cite, effect="read-only", max_output=room),
        )
        return [each for each in made if each.name in self.names]

    async def briefing(self, task: TaskContext) -> str:
        corpus = await self.open(task)
        attached = [each for each in corpus.documents if each.attached and not each.skipped]
        stored = [each for each in corpus.documents if not (each.attached or each.skipped)]
        lines = []
        if len(stored) > _FEW:
            lines.append(f"There are {len(stored)} documents to search.")
        elif stored:
            lines.append(f"Documents: {await self._describe(task, stored)}.")
        if attached:
            lines.append(f"Attached files: {await self._describe(task, attached)}.")
        if unread := await self._unread(task, corpus):
            lines.append(f"Could not be read: {listed(unread)}.")
        return "\n".join(lines)

    async def _unread(self, task: TaskContext, corpus: Corpus) -> list[str]:
        """The files that have no text, and that the model does not look at either."""
        skipped = [each for each in corpus.documents if each.skipped]
        if any(each.original for each in skipped) and (model := await self._reader(task)):
            skipped = [each for each in skipped if not looks_at(model, each)]
        return Corpus(skipped).skipped

    async def _describe(self, task: TaskContext, documents: Sequence[Document]) -> str:
        if "read_document" not in self.names:
            return listed([each.name for each in documents], _FEW)
        size = await self._part_size(task)
        counts = await asyncio.to_thread(lambda: [len(each.parts(size)) for each in documents])
        names = [
            f"{each.name} ({count} part{'s' * (count != 1)})"
            for each, count in zip(documents, counts, strict=True)
        ]
        return listed(names, _FEW)

    async def _reader(self, task: TaskContext) -> Model | None:
        try:
            return await Model(task, self._model).ready()
        except ConfigError:  # An agent that names its own model may never use the settings'.
            return None

    async def _part_size(self, task: TaskContext) -> int:
        if (model := await self._reader(task)) is None:
            return _SMALL_PART
        # A token is three bytes or more, so a large part takes at most a quarter of the context.
        quarter = model.context * 3 // 4
        return _SMALL_PART if model.small else max(_SMALL_PART, min(quarter, _LARGE_PART))


def _name_skipped(names: list[str]) -> str:
    return f"Not searched: {listed(names)}." if names else ""
