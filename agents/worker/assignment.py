"""What the worker is asked to do, read from its message."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self

from deputize import File, TaskContext
from deputize.errors import RejectedError

_LEAD_INS = {"rejected": "Your earlier answer, which was rejected: ", "feedback": "What to mend: "}


@dataclass(frozen=True)
class Assignment:
    request: str
    earlier: str
    inputs: str
    """Other steps' outputs, and data."""
    revision: str
    """The rejected answer and the reviewer's words."""
    feeds_step: bool
    today: str

    @classmethod
    async def read(cls, task: TaskContext) -> Self:
        request, earlier, inputs, revision = (list[str]() for _ in range(4))
        for part in task.parts:
            if isinstance(part.content, File):
                continue
            if not isinstance(text := part.content, str):
                text = json.dumps(text, ensure_ascii=False)
            if part.label == "earlier":
                earlier.append(text)
            elif part.label in _LEAD_INS:
                revision.append(_LEAD_INS[part.label] + text)
            elif part.label.startswith("step:"):
                inputs.append(f"Output of step {part.label.removeprefix('step:')}: {text}")
            else:
                (request if isinstance(part.content, str) else inputs).append(text)
        if not (paragraphs(*request) or inputs):
            raise RejectedError("The message has no text.")
        if not earlier:  # A caller may also talk to the worker with no orchestrator between.
            turns = (await task.earlier(unfinished=True))[-3:]
            earlier = [f"Earlier goal: {each.input}\nIts answer: {each.output}" for each in turns]
        return cls(
            request=paragraphs(*request) or inputs.pop(),
            earlier=paragraphs(*earlier),
            inputs=paragraphs(*inputs),
            revision=paragraphs(*revision),
            feeds_step=task.metadata.get("feeds_step") is True,
            today=await task.step("today", _today),
        )

    @property
    def guidance(self) -> str:
        brief = " Reply with the result alone, briefly: it goes into another step's input."
        return f"{self.today}{brief * self.feeds_step}"


def paragraphs(*texts: str) -> str:
    return "\n\n".join(text for text in texts if text.strip())


async def _today() -> str:
    return f"Today is {datetime.now(UTC).astimezone():%A, %Y-%m-%d}."
