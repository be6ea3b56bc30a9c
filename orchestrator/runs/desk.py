"""What every part of one run works with."""

import asyncio
import hashlib
import time
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from a2a.types import a2a_pb2 as pb
from pydantic_core import to_jsonable_python

from deputize.protocol import label_of
from deputize.runtime import Turn
from deputize.schemas.progress import Progress, StepChanged, StepState
from deputize.schemas.questions import Question
from deputize.schemas.usage import Budget, Usage

from .directory import Directory
from .ledger import Ledger
from .meter import Meter
from .output import pack
from .slots import Slots

_DETAIL_CHARACTERS = 2000


@dataclass(frozen=True, kw_only=True)
class Call:
    """One piece of work for an agent."""

    key: str
    """Names it in the ledger. It is the same whenever the run is resumed."""
    label: str | None
    """Names it to the caller: a step, or a part of one. The planner's has none."""
    agent: str | None = None
    skill: str | None = None
    parts: list[pb.Part]
    timeout: float
    retries: int = 0
    idempotent: bool = False
    background: Collection[str] = ()
    """The labels of parts that help with the work, and do not make it other work."""
    feeds_step: bool = False
    """Its output is for another step, and is not the run's answer."""

    @cached_property
    def work(self) -> list[pb.Part]:
        """The parts without the background."""
        return [part for part in self.parts if label_of(part) not in self.background]

    @cached_property
    def signature(self) -> str:
        """Two calls are the same work if the same agent is sent the same work."""
        work = f"{self.agent} {self.skill} {pack(self.work)}"
        return hashlib.sha256(work.encode()).hexdigest()[:32]


class Desk:
    def __init__(
        self, turn: Turn, directory: Directory, slots: Slots, *, budget: Budget | None, depth: int
    ) -> None:
        self.turn = turn
        self.settings = turn.host.settings
        self.directory = directory
        self.slots = slots
        self.depth = depth
        self.ledger = Ledger(turn.journal)
        self.meter = Meter(turn, self.ledger, budget or Budget())
        self.parallel = asyncio.Semaphore(self.settings.max_parallel_per_run)

    async def once(self, key: str, look: Callable[[], Awaitable[Any]]) -> Any:
        """Read what may change, such as the registry. A resumed run gets the same JSON."""
        journal = self.turn.journal
        if key not in journal.results:
            journal.put(key, to_jsonable_python(await look()))
        return journal.results[key]

    def report(self, key: str, progress: Progress) -> None:
        """Stream an event, unless it was streamed under this key before the run was resumed."""
        self.turn.report(progress, key)

    def announce(
        self,
        key: str,
        label: str | None,
        state: StepState,
        detail: str = "",
        *,
        agent: str = "",
        usage: Usage | None = None,
    ) -> None:
        if label is not None:
            detail = detail[:_DETAIL_CHARACTERS]
            changed = StepChanged(
                step=label, state=state, agent=agent, detail=detail, usage=usage, at=time.time()
            )
            self.report(f"{key} {state}", changed)

    def attach(self, key: str, name: str, contents: list[Any]) -> None:
        if not self.turn.writer.wrote(key):
            self.turn.writer.add(self.turn.events.artifact(name, contents or [""]), key)

    def question_id(self, key: str) -> str:
        return "q" + hashlib.sha256(key.encode()).hexdigest()[:7]

    async def refusal(
        self, key: str, label: str | None, text: str, data: list[Any] | None = None
    ) -> str | None:
        """Ask the caller for approval. None means that they gave it; else these are their words."""
        question = Question(
            id=self.question_id(key), text=text, kind="approval", step=label, data=data or []
        )
        reply = self.turn.pose(question)
        try:
            self.announce(key, label, "waiting", text)
            await self.turn.wait_for([reply])
            return None if reply.result().approve else reply.result().text
        finally:
            reply.cancel()
