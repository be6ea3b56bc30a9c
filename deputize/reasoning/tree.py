"""Tree of Thoughts: propose next steps, judge them, and search."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import Field

from deputize.errors import TaskError
from deputize.reasoning import callbacks
from deputize.reasoning.chain import final_answer
from deputize.reasoning.job import Job, prompt
from deputize.schemas.base import Written

Thoughts = list[str]
_BULLET = re.compile(r"^\s*(?:[-*•]|\d+[.)])\s+")
_WORTH = {"Sure": 1.0, "Likely": 0.5, "Impossible": 0.0}


class TreeOfThoughts(Written):
    """Search over chains of `depth` thoughts. Each function is given `(question, thoughts)`."""

    name: Literal["tree-of-thoughts"] = "tree-of-thoughts"
    search: Literal["breadth", "depth"] = "breadth"
    depth: int = Field(3, ge=1, le=20)
    proposals: int = Field(3, ge=1, le=100)
    """How many next thoughts to consider after each."""
    keep: int = Field(2, ge=1, le=100)
    """How many of the best go on: of a level in breadth, of a thought's children in depth."""
    judge: Literal["value", "vote"] | callbacks.Callback = "value"
    """A function returns a worth from 0 to 1."""
    votes: int = Field(3, ge=1, le=20)
    threshold: float = Field(0.1, ge=0, le=1)
    """A thought that is worth less is a dead end."""
    max_expansions: int = Field(30, ge=1, le=10_000)
    propose: callbacks.Callback | None = None
    """Returns the next thoughts, in place of the model."""
    describe: callbacks.Callback | None = None
    """Returns the state that the thoughts lead to, as the model should read it."""
    conclude: callbacks.Callback | None = None
    """Returns the answer that a whole chain gives, or None if it gives none."""

    async def run(self, job: Job) -> str:
        search = _Search(self, job)
        answer = await (search.across() if self.search == "breadth" else search.down([]))
        if answer is None:
            raise TaskError(
                f"No line of thought led to an answer in {search.expansions} expansions."
            )
        return answer


@dataclass
class _Search:
    options: TreeOfThoughts
    job: Job
    expansions: int = 0

    async def across(self) -> str | None:
        level: list[Thoughts] = [[]]
        for _ in range(self.options.depth):
            level = await self._best([child for each in level for child in await self._grow(each)])
        for thoughts in level:
            if (answer := await self._conclude(thoughts)) is not None:
                return answer
        return None

    async def down(self, thoughts: Thoughts) -> str | None:
        if len(thoughts) == self.options.depth:
            return await self._conclude(thoughts)
        for child in await self._best(await self._grow(thoughts)):
            if (answer := await self.down(child)) is not None:
                return answer
            await self.job.task.progress(f"Backtracking from: {child[-1]}")
        return None

    async def _grow(self, thoughts: Thoughts) -> list[Thoughts]:
        if self.expansions >= self.options.max_expansions:
            return []
        self.expansions += 1
        if self.options.propose:
            lines = await self._call("propose", thoughts)
        else:
            wanted = prompt("propose").replace("$count", str(self.options.proposals))
            reply = await self._ask(wanted, await self._state(thoughts))
            lines = [_BULLET.sub("", line).strip() for line in reply.splitlines()]
        distinct = list(dict.fromkeys(filter(None, map(str, lines or ()))))
        return [[*thoughts, line] for line in distinct[: self.options.proposals]]

    async def _best(self, chains: list[Thoughts]) -> list[Thoughts]:
        if self.options.judge == "vote":
            worths = await self._vote(chains)
        else:
            worths = [await self._value(each) for each in chains]
        floor = 0 if self.options.judge == "vote" else self.options.threshold
        ranked = sorted(zip(worths, chains, strict=True), key=lambda pair: -pair[0])
        kept = [pair for pair in ranked if pair[0] >= floor][: self.options.keep]
        for worth, thoughts in kept:
            await self.job.task.progress(f"Thought {len(thoughts)} ({worth:.2f}): {thoughts[-1]}")
        return [thoughts for _, thoughts in kept]

    async def _value(self, thoughts: Thoughts) -> float:
        if self.options.judge != "value":
            return float(await self._call("judge", thoughts) or 0)
        guidance = f"{self.job.instructions}\n\n{prompt('value')}"
        odds = await self.job.model.odds(
            guidance, await self._state(thoughts), choices=[*_WORTH], files=self.job.files
        )
        if not any(odds.values()):
            return _WORTH["Likely"]  # A reply that is no verdict is no reason to prune.
        return sum(_WORTH[word] * chance for word, chance in odds.items())

    async def _vote(self, chains: list[Thoughts]) -> list[float]:
        if len(chains) < 2:
            return [1.0] * len(chains)
        listed = "\n".join(f"{n}. {' Then: '.join(each)}" for n, each in enumerate(chains, 1))
        numbers = " | ".join(f'"{n}"' for n in range(1, len(chains) + 1))
        ballots: Counter[str] = Counter()
        for seed in range(self.options.votes):
            reply = await self.job.model.ask(
                f"{self.job.instructions}\n\n{prompt('vote')}",
                f"{self.job.question}\n\n{listed}",
                files=self.job.files,
                grammar=f"root ::= {numbers}",
                temperature=0.7,
                seed=seed,
            )
            ballots.update(re.findall(r"\d+", reply)[:1])
        return [ballots[str(n)] / self.options.votes for n in range(1, len(chains) + 1)]

    async def _conclude(self, thoughts: Thoughts) -> str | None:
        if self.options.conclude:
            answer = await self._call("conclude", thoughts)
            return None if answer is None else str(answer)
        return final_answer(await self._ask(prompt("conclude"), await self._state(thoughts)))

    async def _state(self, thoughts: Thoughts) -> str:
        if self.options.describe:
            return str(await self._call("describe", thoughts))
        steps = "\n".join(thoughts) or "(none yet)"
        return f"{self.job.question}\n\nSteps so far:\n{steps}"

    async def _ask(self, guidance: str, text: str) -> str:
        instructions = f"{self.job.instructions}\n\n{guidance}"
        return await self.job.model.ask(instructions, text, files=self.job.files)

    async def _call(self, name: str, thoughts: Thoughts) -> Any:
        function = getattr(self.options, name)
        return await callbacks.call(self.job, name, function, self.job.question, thoughts)
