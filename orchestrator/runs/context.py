"""What every part of one run works with: its task, its agents, its limits and its budget."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from pydantic_core import to_jsonable_python

from deputize.errors import BudgetError, TaskError
from deputize.protocol import now_ms
from deputize.runtime import Ledger, Sent, Turn, entries
from deputize.schemas.evidence import Evidence
from deputize.schemas.usage import Budget
from deputize.settings import Settings

from .actions import Actions
from .byte_limit import ByteLimit
from .request import RunRequest

if TYPE_CHECKING:
    from ..registry import Registry


class StepError(TaskError):
    """A step failed. Other branches of its plan go on."""

    def __init__(
        self,
        message: str,
        *,
        final: bool = False,
        denied: bool = False,
        evidence: Sequence[Evidence] = (),
    ) -> None:
        super().__init__(message)
        self.denied = denied
        self.final = final
        """No new plan may go round it: a person said no, or the work may have been done."""
        self.evidence = list(evidence)
        """The tool calls that its agent made before it failed."""


class Slots:
    """Limits the steps that a process runs at once. One that waits for a person holds no slot."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._semaphores: WeakValueDictionary[tuple[str, str], asyncio.Semaphore]
        self._semaphores = WeakValueDictionary()

    @asynccontextmanager
    async def take(self, owner: str, agent: str) -> AsyncIterator[None]:
        # The agent's is taken last, so that one caller's backlog cannot hold an agent's slots idle.
        async with (
            self._of("caller", owner, self._settings.max_parallel_per_caller),
            self._of("agent", agent, self._settings.max_parallel_per_agent),
        ):
            yield

    def _of(self, kind: str, name: str, limit: int) -> asyncio.Semaphore:
        return self._semaphores.setdefault((kind, name), asyncio.Semaphore(limit))


class RunContext:
    def __init__(self, turn: Turn, request: RunRequest, registry: "Registry", slots: Slots) -> None:
        self.turn, self.request, self.registry, self.slots = turn, request, registry, slots
        self.settings = turn.host.settings
        self.ledger = Ledger(turn.journal)
        self.actions = Actions()
        self.continuing: set[str] = set()
        """The steps that go on in the context that this conversation has at their agent."""
        self.budget = request.options.budget or Budget()
        self.parallel = asyncio.Semaphore(self.settings.max_parallel_per_run)
        self.bytes_out = ByteLimit(self.settings.max_parallel_bytes_per_run)
        """For the messages that agents are working on."""
        self.bytes_filled_in = ByteLimit(self.settings.max_parallel_bytes_per_run)
        """For the steps' inputs. A step may keep its input while it waits for a person."""
        self.signing = asyncio.Lock()
        sent = entries(turn.journal.results, Sent)
        self._step_calls = {each.step_call for _, each in sent if each.step_call is not None}
        turn.usage += self.ledger.usage()

    async def once(self, key: str, look: Callable[[], Awaitable[Any]]) -> Any:
        """Read what may change, such as the registry. A resumed run gets the same JSON."""
        journal = self.turn.journal
        if key not in journal.results:
            journal.put(key, to_jsonable_python(await look()))
        return journal.results[key]

    def attach(self, key: str, name: str, contents: list[Any]) -> None:
        if not self.turn.writer.wrote(key):
            self.turn.writer.add(self.turn.events.artifact(name, contents or [""]), key)

    def has_sent(self, step_call: str) -> bool:
        """Whether this step, or a part of it, has been sent to an agent."""
        return any(each.partition("[")[0] == step_call for each in self._step_calls)

    def check_room(self, step_call: str | None) -> None:
        """Count a step that is about to be sent, or raise BudgetError if there is no room."""
        limit = self.budget.reached(self.turn.usage)
        if step_call is not None and step_call not in self._step_calls:
            if self.budget.steps is not None and len(self._step_calls) >= self.budget.steps:
                limit = f"{self.budget.steps} steps"
            self._step_calls.add(step_call)
        if limit:
            raise _spent(limit)

    def check_usage(self) -> None:
        """Parallel steps are each told of all that is left, so together they can pass it."""
        if limit := self.budget.passed(self.turn.usage):
            raise _spent(limit)

    @asynccontextmanager
    async def time_limit(self) -> AsyncIterator[None]:
        """Time counts from the task's acceptance, but not while it waits for a person."""
        record, left = self.turn.record, self.budget.seconds
        if left is not None:
            left -= (now_ms() - record.created_at - record.waited) / 1000
        try:
            async with asyncio.timeout(left) as limit:
                yield
        except TimeoutError:
            if not limit.expired():
                raise
            raise _spent(f"{self.budget.seconds:g} seconds") from None


def _spent(limit: str) -> BudgetError:
    return BudgetError(f"The run has used its budget of {limit}. Its finished steps are attached.")
