"""Which steps of a plan may start. States go in and decisions come out; nothing else happens."""

import enum
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

from deputize.schemas.plan import Plan


class State(enum.Enum):
    RUNNING = enum.auto()
    COMPLETED = enum.auto()
    FAILED = enum.auto()
    BLOCKED = enum.auto()
    """Skipped, because a step that it needs failed or was blocked."""
    UNNEEDED = enum.auto()
    """Skipped, because its condition was false or every step that it needs was unneeded."""


@dataclass(frozen=True)
class Graph:
    needs: Mapping[str, list[str]]
    dependents: Mapping[str, list[str]]

    @classmethod
    def of(cls, plan: Plan) -> Self:
        needs = {step.id: step.dependencies for step in plan.steps}
        dependents: dict[str, list[str]] = {step: [] for step in needs}
        for step, needed in needs.items():
            for each in needed:
                dependents[each].append(step)
        return cls(needs, dependents)

    def downstream(self, steps: Iterable[str]) -> set[str]:
        """These steps, and all that depend on them."""
        found, unvisited = set(), [step for step in steps if step in self.needs]
        while unvisited:
            if (step := unvisited.pop()) not in found:
                found.add(step)
                unvisited += self.dependents[step]
        return found


def advance(graph: Graph, states: Mapping[str, State], after: str | None) -> dict[str, State]:
    """The steps to start or to skip now that `after` has ended, or at the outset if it is None.

    A step that has no state yet is waiting. Only those that `after` can affect are looked at.
    """
    decided: dict[str, State] = {}
    candidates = list(graph.needs if after is None else graph.dependents[after])
    for step in candidates:
        if step in states or step in decided:
            continue
        needed = {states.get(need) or decided.get(need) for need in graph.needs[step]}
        if needed & {State.FAILED, State.BLOCKED}:
            decided[step] = State.BLOCKED
        elif needed == {State.UNNEEDED}:
            decided[step] = State.UNNEEDED
        elif needed <= {State.COMPLETED, State.UNNEEDED}:
            decided[step] = State.RUNNING
            continue
        else:
            continue
        candidates += graph.dependents[step]
    return decided
