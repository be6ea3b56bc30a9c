"""ReAct: the tool loop as a strategy."""

import json
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Literal

from pydantic import Field

from deputize.models.messages import Message, ToolCall
from deputize.reasoning.chain import ChainOfThought, Direct
from deputize.reasoning.job import Job
from deputize.reasoning.loop import StuckError, run_loop
from deputize.schemas.base import Written
from deputize.settings.models import CallFormatName


class React(Written):
    """Think, call tools and read their results, until there is an answer."""

    name: Literal["react"] = "react"
    max_steps: int = Field(15, ge=1, le=500)
    """How many times the model may reply."""
    call_format: CallFormatName | None = None
    """Unset means the `call_format` setting."""
    fallback: bool | ChainOfThought = False
    """When the loop is stuck or out of steps, reason from what it found, and do not fail."""

    async def run(self, job: Job) -> str:
        if not job.toolbox.tools:
            return await Direct().run(job)
        form = job.call_format(self.call_format)
        opening = job.chat()
        if job.model.small and form.name != "native":
            start = int(opening[0].role == "system")
            opening[start:start] = _demonstrations(job.toolbox.tools)
        before = len(job.toolbox.evidence)
        try:
            return await run_loop(job, opening, form, self.max_steps)
        except StuckError as error:
            if self.fallback is False:
                raise
            await job.task.progress(f"{error} Reasoning from what was found.")
        results = dict.fromkeys(e.result for e in job.toolbox.evidence[before:] if not e.failed)
        found = "\n".join(results)[-job.model.context :]
        question = f"What the tools returned:\n{found}\n\n{job.question}" if found else job.question
        chain = ChainOfThought() if self.fallback is True else self.fallback
        return await chain.run(replace(job, question=question))


def _demonstrations(tools: Collection[str]) -> list[Message]:
    """Worked exchanges. Without them a small model calls no tool, and makes its answer up."""
    shown = json.loads((Path(__file__).parent / "prompts" / "demonstrations.json").read_bytes())
    messages = [Message(role="user", text="Hi there."), Message(role="assistant", text="Hello!")]
    for each in [each for each in shown if each["tool"] in tools] or shown:
        calls = [ToolCall(name=each["tool"], arguments=each["arguments"])]
        messages += [
            Message(role="user", text=each["question"]),
            Message(role="assistant", calls=calls),
            Message(role="tool", text=each["result"], calls=calls),
            Message(role="assistant", text=each["answer"]),
        ]
    return messages
