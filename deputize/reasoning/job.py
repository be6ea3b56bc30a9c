"""What a strategy is given to work on."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from deputize.models.formats import FORMATS, CallFormat
from deputize.models.messages import Message, ToolSpec
from deputize.models.model import Model
from deputize.models.prompts import read_prompt
from deputize.protocol import File, Part
from deputize.reasoning.history import History
from deputize.schemas.base import Written

if TYPE_CHECKING:
    from deputize.runtime import TaskContext
    from deputize.settings.models import CallFormatName
    from deputize.tools.toolbox import Toolbox


class Example(Written):
    """A solved question, shown to the model before the real one."""

    question: str
    reasoning: str = ""
    answer: str


@dataclass(frozen=True)
class Job:
    task: TaskContext
    model: Model
    toolbox: Toolbox
    instructions: str
    question: str
    earlier: tuple[tuple[str, str], ...] = ()
    """This context's earlier questions and answers."""
    files: tuple[File, ...] = ()
    """The pictures and PDFs that go with the question."""
    stream: bool = False
    """A reply that may be the answer is shown to the caller as it is written."""

    @property
    def tools(self) -> list[ToolSpec]:
        return [
            ToolSpec(name=tool.name, description=tool.description, parameters=tool.parameters)
            for tool in self.toolbox.tools.values()
        ]

    def call_format(self, chosen: CallFormatName | None = None) -> CallFormat:
        usual: CallFormatName = "json" if self.model.local else "native"
        return FORMATS[chosen or self.task.settings.call_format or usual]

    def chat(self, guidance: str = "", shown: list[tuple[str, str]] | None = None) -> list[Message]:
        """The instructions, the `shown` and the earlier exchanges, and then the question."""
        system = "\n\n".join(filter(None, (self.instructions, guidance)))
        messages = [Message(role="system", text=system)] if system else []
        for question, answer in (*(shown or ()), *self.earlier):
            messages += [
                Message(role="user", text=question or "(no text)"),
                Message(role="assistant", text=answer or "(no text)"),
            ]
        return [*messages, Message(role="user", text=self.question, files=list(self.files))]

    async def fit(self, history: History, room: int) -> None:
        """Fit a history into `room` tokens, and tell the caller what that cost."""
        if losses := history.fit(room):
            name = self.model.name
            await self.task.progress(f"The context of {name} is full ({'; '.join(losses)}).")


def prompt(name: str) -> str:
    return read_prompt(Path(__file__).parent / "prompts" / f"{name}.txt")


def describe(part: Part) -> str:
    """A part of a message, as the model reads it."""
    if part.label == "done":
        return ""  # The tool loop shows these as calls.
    match part.content:
        case str(text):
            pass
        case File(name):
            text = f"(Attached file: {name or 'unnamed'})"
        case data:
            text = json.dumps(data, ensure_ascii=False)
    if part.label == "rejected":
        return f"Your earlier answer: {text}"
    if part.label == "feedback":
        return f"A reviewer rejected an earlier answer: {text}"
    if part.label.startswith("step:"):
        return f"Output of step {part.label.removeprefix('step:')}: {text}"
    return text
