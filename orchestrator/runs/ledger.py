"""What a run has sent and what came of it, as entries in its task's journal.

A *call* is one piece of work for an agent. It takes one or more *attempts*, each a remote task.
An attempt has a *leg* for its first message and one for each reply. A leg is written down before
its message is sent, when its remote task is known, and when it ends.

An entry is stored under the name of its class, so these classes cannot be renamed.
"""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, TypeVar

from deputize.runtime import Journal
from deputize.schemas.base import Schema
from deputize.schemas.evidence import Evidence
from deputize.schemas.plan import Plan
from deputize.schemas.usage import Usage

from .output import Output, unpack


class Sent(Schema):
    attempt: str
    agent: str
    message_id: str
    step_call: str | None = None
    """The call, if it counts as a step: the planner's and the reviewer's do not."""
    signature: str = ""
    task_id: str = ""
    """The remote task that a reply goes to."""
    answers: list[str] = []
    """The questions whose replies it carries."""
    background: bool = False
    """It carries the call's background. Older releases sent none, and a repeat must be exact."""


class Begun(Schema):
    task_id: str
    context_id: str


class Ended(Schema):
    state: Literal[
        "completed",
        "waiting",  # It asks for input or authorization.
        "failed",  # The agent says that it failed.
        "undelivered",  # The message surely did not arrive.
        "declined",  # The agent would say no again.
        "abandoned",  # It timed out or answered nonsense, and may have done some of the work.
        "unknown",  # There is no telling whether the agent has the message.
    ]
    reason: str = ""
    parts: str = ""
    """The output or the question, packed."""
    evidence: list[Evidence] | None = None
    usage: Usage = Usage()
    """Of the whole attempt so far."""
    task_id: str = ""
    context_id: str = ""
    auth: bool = False
    loose: bool = False
    """The remote task may still be running or waiting."""

    @property
    def output(self) -> Output:
        return Output(unpack(self.parts), self.evidence)


class GaveUp(Schema):
    reason: str
    final: bool


class Round(Schema):
    """What a retry needs to know of one round of a run."""

    plan: Plan | None = None
    """The planner's, if it made one for this round."""
    clarifications: list[str] = []
    rejected: list[str] = []
    plan_rejected: bool = False


E = TypeVar("E", bound=Schema)


class Ledger:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def get(self, kind: type[E], key: str) -> E | None:
        return entry(self._journal.results, kind, key)

    def put(self, key: str, value: Schema) -> None:
        self._journal.put(
            _name(type(value), key), value.model_dump(mode="json", exclude_defaults=True)
        )

    async def record(self, key: str, value: Schema) -> None:
        self.put(key, value)
        await self._journal.flush()

    def all(self, kind: type[E]) -> Iterator[tuple[str, E]]:
        return entries(self._journal.results, kind)

    def loose(self) -> list[tuple[Sent, str]]:
        """The attempts whose remote task may be alive, each with that task's id if it is known."""
        latest = {sent.attempt: (leg, sent) for leg, sent in self.all(Sent)}
        found = []
        for leg, sent in latest.values():
            ended, begun = self.get(Ended, leg), self.get(Begun, leg)
            if ended is None or ended.loose:
                known = (ended and ended.task_id) or (begun and begun.task_id) or sent.task_id
                found.append((sent, known))
        return found


def entry(results: Mapping[str, Any], kind: type[E], key: str) -> E | None:
    stored = results.get(_name(kind, key))
    return None if stored is None else kind.model_validate(stored)


def entries(results: Mapping[str, Any], kind: type[E]) -> Iterator[tuple[str, E]]:
    """Oldest first."""
    prefix = _name(kind, "")
    for name, stored in list(results.items()):
        if name.startswith(prefix):
            yield name.removeprefix(prefix), kind.model_validate(stored)


def _name(kind: type[Schema], key: str) -> str:
    return f"{kind.__name__}:{key}"
