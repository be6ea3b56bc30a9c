"""The `summarise_document` tool. Each part's notes are a durable step, so a crash loses one."""

from collections.abc import Sequence
from pathlib import Path

from deputize import Documents, Model, TaskContext, Tool, Toolset, tool

from .reading import LINE, SENTENCE_END, Passage, room_of, show

_PROMPT = Path(__file__).parent / "prompts" / "summarise.txt"
_SECONDS = 4 * 3600
_TO = " \N{EN DASH} "


class Summaries(Toolset):
    names = ("summarise_document",)

    def __init__(self, documents: Documents) -> None:
        self._documents = documents

    async def tools(self, task: TaskContext) -> Sequence[Tool]:
        corpus = await self._documents.open(task)

        async def summarise_document(name: str) -> str:
            """Read all of a document, however long. Gives notes on each of its parts, in order."""
            model, document = Model(task), corpus.named(name)
            if document.skipped:
                raise ValueError(f"{document.name} cannot be read: {document.skipped}.")
            size = room_of(model) // (1 if model.small else 4)
            parts = _parts(Documents.split("\n\n".join(map(str, document.passages))), size)
            while True:
                notes = []
                for number, part in enumerate(parts, 1):
                    await task.progress(f"Summarising {document.name}: {number} of {len(parts)}")
                    notes.append(await _note(model, part))
                length = len(show(notes).encode())
                if length <= 3 * size or len(notes) == 1:
                    return show(notes)
                count = max(2, len(notes) * size // length)
                parts = [notes[at : at + count] for at in range(0, len(notes), count)]

        made = tool(summarise_document, effect="read-only", timeout=_SECONDS, max_output=10**6)
        return [made] if corpus.documents else []


def _parts(passages: list[Passage], size: int) -> list[list[Passage]]:
    """A part ends with its page or section, unless that is short, so that none is passed over."""
    parts: list[list[Passage]] = []
    length = size
    for source, text in passages:
        if length + len(text.encode()) > size or (length > size / 6 and source != parts[-1][-1][0]):
            parts.append([])
            length = 0
        parts[-1].append((source, text))
        length += len(text.encode())
    return parts


async def _note(model: Model, part: list[Passage]) -> Passage:
    """What a part says, under a label such as `report.pdf > page 3 - page 4`."""
    length = "one sentence" if model.small else "a paragraph"
    prompt = _PROMPT.read_text("utf-8").replace("$length", length)
    text = "\n".join(text for _, text in part)
    grammar, limit = (LINE, 110) if model.small else (None, None)
    note = await model.ask(prompt, text, grammar=grammar, max_tokens=limit)
    if limit:  # It may have cut the last sentence short.
        note = " ".join(SENTENCE_END.split(f"{note} ")[:-1]) or note
    first, last = part[0][0].partition(_TO)[0], part[-1][0].rpartition(_TO)[2]
    place = last.rpartition("\N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} ")[2]
    return first if first == last else first + _TO + place, " ".join(note.split())
