"""Answering without tools: directly or by chain of thought, with a vote over samples."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal, InvalidOperation
from typing import Literal

from pydantic import Field

from deputize.errors import BudgetError, ModelError
from deputize.models.messages import LONGER_REPLIES, Message, Request
from deputize.reasoning.history import History
from deputize.reasoning.job import Example, Job, prompt
from deputize.schemas.base import Written

_FINAL = re.compile(r"\banswer(?:\W{0,2}:| is:?)[\s*]*", re.IGNORECASE)
_ANSWER_ALONE = r'root ::= "Answer: " [^\n]+'
_ANSWER_TOKENS = 48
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
        if thinking and job.model.small and not shown:
            # Told to end with its answer, it begins with it. It follows only what it read last.
            chat = replace(job, question=f"{job.question}\n\n{prompt('think')}").chat()
        else:
            chat = job.chat(prompt("chain") if thinking else "", shown)
        history = History(chat, [])
        await job.fit(history, job.model.context * 3 // 4)
        request = Request(
            messages=history.messages,
            temperature=_SAMPLING
            if self.temperature is None and self.samples > 1
            else self.temperature,
        )
        answers: list[str] = []
        stream = job.stream and not thinking and self.samples == 1
        for seed in range(self.samples):
            try:
                reply = await job.model.complete(
                    request.model_copy(update={"seed": seed}), stream=stream
                )
                text = reply.text
                if thinking and job.model.small and not _FINAL.search(text):
                    reply = await job.model.complete(_ask_for_answer(request, text))
                    text = f"{text}\n{reply.text}"
            except BudgetError:
                if not answers:
                    raise
                break
            if reply.cut_off:
                continue
            if thinking or self.samples > 1:
                await job.task.progress(text)
            answers.append(final_answer(text) if thinking else text)
            if majority(answers)[1] > self.samples / 2:
                break
        if not answers:
            raise ModelError(f"{job.model.name} was cut off at its output limit. {LONGER_REPLIES}")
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


def _ask_for_answer(request: Request, thought: str) -> Request:
    """A small model often forgets to mark its answer, and thinks worse under a grammar."""
    turns = [Message(role="assistant", text=thought), Message(role="user", text=prompt("answer"))]
    messages = [*request.messages, *turns]
    return Request(messages=messages, grammar=_ANSWER_ALONE, max_tokens=_ANSWER_TOKENS)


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
