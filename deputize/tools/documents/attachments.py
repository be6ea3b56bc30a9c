"""The files that came with a task, or earlier in its context, and showing them to a model."""

from __future__ import annotations

import asyncio
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from weakref import WeakKeyDictionary

from deputize.files import listed
from deputize.models.model import Model
from deputize.models.pictures import cannot_see, viewable
from deputize.models.tries import tell
from deputize.protocol import File
from deputize.runtime import TaskContext, earlier_files
from deputize.tools.documents.corpus import Corpus, Document
from deputize.tools.documents.passages import Passage, show, size_of

_READERS = ("read_document", "search_documents")
_own: WeakKeyDictionary[TaskContext, list[Document]] = WeakKeyDictionary()
_earlier: WeakKeyDictionary[TaskContext, list[Document]] = WeakKeyDictionary()


async def attachments(task: TaskContext, *, earlier: bool) -> list[Document]:
    """The task's files and then, newest first, those of its `earlier` turns. Each is read once."""
    if task not in _own:
        _own[task] = await _read(task.files)
    if not earlier:
        return _own[task]
    if task not in _earlier:
        _earlier[task] = await _read((await earlier_files(task))[::-1])
    return [*_own[task], *_earlier[task]]


def looks_at(model: Model, document: Document) -> bool:
    """A server that may not take PDFs is tried only with one that has no text."""
    if document.original is None:
        return False
    takes = model._takes(document.original)
    return bool(document.skipped) if takes is None else takes


async def originals(task: TaskContext, model: Model, documents: Sequence[Document]) -> list[File]:
    """The pictures and PDFs to put before a model. The task is told of the others."""
    for each in documents:
        if each.original and not looks_at(model, each):
            text_only = f"Only the text of {each.name} is shown to {model.name}, not its pages."
            await tell(task, cannot_see(model.name, each.original) if each.skipped else text_only)
    return [each.original for each in documents if each.original and looks_at(model, each)]


async def show_attachments(
    task: TaskContext, documents: Sequence[Document], query: str, room: int, tools: Collection[str]
) -> str:
    """Each file that fits in `room` bytes, whole. Of the rest, the model is told which of its
    `tools` reach them, or is shown the passages that best match the query."""
    shown: list[Passage] = []
    long: list[Document] = []
    for document in documents:
        if (size := sum(size_of(each) + 2 for each in document.passages)) <= room:
            shown += document.passages
            room -= size
        else:
            long.append(document)
    notes = []
    if long:
        names = listed([each.name for each in long])
        if readers := " or ".join(each for each in _READERS if each in tools):
            notes.append(f"Too long to show here, and left out: {names}. Use {readers}.")
            await task.progress(f"Too long to show the model whole: {names}. It can use {readers}.")
        else:
            # The passages need room, so the files that would have fitted compete for it too.
            room += sum(size_of(each) + 2 for each in shown)
            shown = await asyncio.to_thread(_best_passages, Corpus(documents), query, room)
            notes.append("These are the passages that best match. The rest is left out.")
            await task.progress(
                f"Too long to show the model whole: {names}. It sees only the passages that best "
                "match. Send less, or use a model with a larger context."
            )
    if skipped := Corpus(documents).skipped:
        notes.append(f"Not read: {listed(skipped)}.")
    return show(shown, *notes)


def _best_passages(corpus: Corpus, query: str, room: int) -> list[Passage]:
    best = corpus.search(query, room // 100) or corpus.passages
    return [each for each in best if (room := room - size_of(each) - 2) >= 0]


async def _read(files: Sequence[File]) -> list[Document]:
    return await asyncio.to_thread(_read_files, files) if files else []


def _read_files(files: Sequence[File]) -> list[Document]:
    documents = []
    seen: Counter[str] = Counter()
    for file in files:
        name = file.name if file.name.strip("./ ") else "attachment"
        seen[name] += 1
        if seen[name] > 1:
            suffix = PurePosixPath(name).suffix
            name = f"{name.removesuffix(suffix)} ({seen[name]}){suffix}"
        if file.content is None:
            document = Document(name, skipped="it was sent as an address, without its content")
        else:
            document = Document.read(name, file.content, file.media_type)
        documents.append(
            replace(document, attached=True, original=viewable(replace(file, name=name)))
        )
    return documents
