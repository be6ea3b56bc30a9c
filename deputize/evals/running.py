"""Asking a target the questions that it has not answered yet."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass

from deputize.client import Client, Task
from deputize.client.reviews import why
from deputize.errors import DeputizeError
from deputize.evals.cases import Case
from deputize.evals.results import Attempt
from deputize.evals.targets import Target
from deputize.schemas.progress import Loading


@dataclass(frozen=True)
class Examiner:
    client: Client
    target: Target
    setup: str
    timeout: float
    on_loading: Callable[[Loading], None]

    async def ask_all(
        self, cases: Sequence[Case], concurrency: int, done: Callable[[Case, Attempt], None]
    ) -> None:
        """An error in reaching the target ends this: it is no fault of any answer."""
        waiting = iter(cases)

        async def work() -> None:
            for case in waiting:
                done(case, await self._ask(case))

        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(min(concurrency, len(cases))):
                    group.create_task(work())
        except* DeputizeError as errors:
            raise errors.exceptions[0] from None

    async def _ask(self, case: Case) -> Attempt:
        began = time.monotonic()
        agent = self.target.value if self.target.kind == "registered" else None
        task = await self.client.submit(case.question, files=case.files(), agent=agent)
        timed_out = False
        try:
            async with asyncio.timeout(self.timeout) as limit:
                if not task.ended:
                    task, began = await self._follow(task, began, limit)
        except TimeoutError:
            timed_out = True
        finally:
            seconds = time.monotonic() - began
            if not task.ended:
                # Left alone, it would slow the next question, or wait for a reply for good.
                with suppress(DeputizeError):
                    ended = await self.client.cancel(task.id)
                    task = ended if timed_out else task
        return Attempt(
            target=self.target.label,
            setup=self.setup,
            case=case.key,
            question=case.question,
            state="timed-out" if timed_out else task.state,
            answer=task.answer or (task.reason if task.state == "completed" else ""),
            reason=f"No answer in {self.timeout:g} s." if timed_out else task.reason,
            approved=task.review and task.review.decision == "approve",
            outcome=None if timed_out else task.outcome,
            review=why(task.review) if task.review else "",
            usage=task.usage,
            seconds=round(seconds, 3),
        )

    async def _follow(self, task: Task, began: float, limit: asyncio.Timeout) -> tuple[Task, float]:
        async with aclosing(self.client.events(task.id)) as events:
            async for event in events:
                if isinstance(event, Task):
                    task = event
                elif isinstance(event, Loading):
                    # Fetching the model is no part of answering.
                    self.on_loading(event)
                    began = time.monotonic()
                    limit.reschedule(asyncio.get_running_loop().time() + self.timeout)
        return task, began
