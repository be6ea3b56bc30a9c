"""Answering without tools: directly or by chain of thought, with a vote over samples."""

import re
from collections import Counter
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from typing import Literal

from pydantic import Field

from deputize.errors import BudgetError, ModelError
from deputize.models.messages import Request
from deputize.reasoning.history import compact
from deputize.reasoning.job import Example, Job, prompt
from deputize.schemas.base import Written

_FINAL = re.compile(r"\banswer(?:\W{0,2}:| is:?)[\s*]*", re.IGNORECASE)
# A small model forgets to mark its answer unless the grammar leaves it no other way to end.
_THOUGHT = r'root ::= ([^\n]+ "\n"){1,10} "Answer: " [^\n]+'
_SAMPLING = 0.7


class _Sampled(Written):
    examples: list[Example] = []
    samples: int = Field(1, ge=1, le=40)
    """How many answers to draw. The commonest wins."""
    temperature: float | None = Field(None, ge=0, le=2)

    async def _vote(self, job: Job, *, thinking: bool) -> str:
        shown = [
            (e.question, f"{e.reasoning}\nAnswer: {e.answer}".strip() if thinking else e.answer)
            for e in self.examples
        ]
        chat = job.chat(prompt("chain") if thinking else "", shown)
        request = Request(
            messages=compact(chat, [], job.model.context * 3 // 4),
            grammar=_THOUGHT if thinking and job.model.small else None,
            temperature=_SAMPLING
            if self.temperature is None and self.samples > 1
            else self.temperature,
        )
        answers: list[str] = []
        for seed in range(self.samples):
            try:
                reply = await job.model.complete(request.model_copy(update={"seed": seed}))
            except BudgetError:
                if not answers:
                    raise
                break
            if reply.cut_off:
                continue
            if thinking or self.samples > 1:
                await job.task.progress(reply.text)
            answers.append(final_answer(reply.text) if thinking else reply.text)
            if majority(answers)[1] > self.samples / 2:
                break
        if not answers:
            raise ModelError(f"The reply of {job.model.name} was cut off at its output limit.")
        winner, votes = majority(answers)
        if self.samples > 1:
            await job.task.progress(f"{votes} of {len(answers)} samples agree on: {winner}")
        return winner


class Direct(_Sampled):
    """Answer at once."""

    name: Literal["direct"] = "direct"

    async def run(self, job: Job) -> str:
        return await self._vote(job, thinking=False)


class ChainOfThought(_Sampled):
    """Reason step by step, and give only the conclusion."""

    name: Literal["chain-of-thought"] = "chain-of-thought"

    async def run(self, job: Job) -> str:
        return await self._vote(job, thinking=True)


def final_answer(text: str) -> str:
    return _FINAL.split(text)[-1].strip().strip("*").strip() or text


def majority(answers: list[str]) -> tuple[str, int]:
    """The commonest answer, however it is spelt, with its votes. A tie goes to the earliest."""
    key, votes = Counter(map(normalize, answers)).most_common(1)[0]
    return next(each for each in answers if normalize(each) == key), votes


def normalize(answer: str) -> str:
    text = answer.casefold().strip().rstrip(".!")
    with suppress(InvalidOperation):
        if re.fullmatch(r"[$€£]?-?[\d,]*\.?\d+", text):
            return str(Decimal(re.sub(r"[$€£,]", "", text)).normalize())
    words = re.findall(r"-?\d[\d.]*|\w+", text)
    return " ".join(word for word in words if word not in ("a", "an", "the")) or text
