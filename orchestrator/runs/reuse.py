"""Finished calls that a new plan, or a retry of the task, need not make again."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from deputize.schemas.base import Schema

from .ledger import Ended, Sent, entries, entry


class Finished(Schema):
    part: str
    """The label of the call: a step's id, or a part of the step such as `ID[0]`."""
    signature: str
    agent: str
    ended: Ended

    @property
    def step(self) -> str:
        return self.part.partition("[")[0]


def finished_in(results: Mapping[str, Any], round_: int) -> Iterator[Finished]:
    """The calls that completed in one round, from a task's journal."""
    for leg, sent in entries(results, Sent):
        number, _, part = (sent.step_call or "").partition(":")
        if number == str(round_):
            ended = entry(results, Ended, leg)
            if ended and ended.state == "completed":
                yield Finished(part=part, signature=sent.signature, agent=sent.agent, ended=ended)


class Shelf:
    def __init__(self, calls: Iterable[Finished] = ()) -> None:
        self._calls: dict[str, dict[str, Finished]] = {}
        self.add(calls)

    def __iter__(self) -> Iterator[Finished]:
        return (call for parts in self._calls.values() for call in parts.values())

    def add(self, calls: Iterable[Finished]) -> None:
        for call in calls:
            self._calls.setdefault(call.signature, {})[call.part] = call

    def discard(self, steps: Collection[str]) -> None:
        """Forget these steps' work, under whichever ids it was done."""
        for signature in {call.signature for call in self if call.step in steps}:
            del self._calls[signature]

    def find(self, signature: str, part: str, *, renamed: bool) -> Finished | None:
        """A planner may give the same work another id; in a given plan, each step is its own."""
        parts = self._calls.get(signature, {})
        if renamed and parts and part not in parts:
            parts[part] = parts[min(parts)].model_copy(update={"part": part})
        return parts.get(part)
