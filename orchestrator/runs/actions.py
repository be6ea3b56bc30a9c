"""The calls of a run that have changed something, or may have, and which later calls repeat them.

This decides, and does no I/O.
"""

import hashlib
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from deputize.runtime import Ended, Sent, entries
from deputize.schemas.base import Schema
from deputize.schemas.evidence import Evidence
from deputize.schemas.plan import Plan, Step

_INDEX = re.compile(r"\[\d+\]")


class Action(Schema):
    part: str
    """The label of the call: a step's id, or a part of the step such as `ID[0]`."""
    agent: str
    signature: str = ""
    work: str = ""
    """A digest of its step as the planner wrote it. In a given plan the id says enough."""
    evidence: list[Evidence] = []
    """The tool calls that acted. With none, it is not known what the agent did."""
    completed: bool = False

    @property
    def step(self) -> str:
        return self.part.partition("[")[0]


def acted(evidence: Iterable[Evidence] | None) -> list[Evidence]:
    return [each for each in evidence or () if each.acted]


def actions_in(results: Mapping[str, Any], round_: int, plan: Plan | None) -> Iterator[Action]:
    """Those of one round, from a task's journal. `plan` is the round's, if a planner made it."""
    endings = dict(entries(results, Ended))
    works = {step.id: _work(step) for step in plan.steps} if plan else {}
    latest = {sent.delegation: (key, sent) for key, sent in entries(results, Sent)}
    for key, sent in latest.values():
        number, _, part = (sent.step_call or "").partition(":")
        if number != str(round_):
            continue
        ended = endings.get(key)
        evidence = acted(ended.evidence) if ended else []
        if evidence or (_may_have_acted(sent, ended) and not sent.idempotent):
            yield Action(
                part=part,
                agent=sent.agent,
                signature=sent.signature,
                work=works.get(part.partition("[")[0], ""),
                evidence=evidence,
                completed=ended is not None and ended.state == "completed",
            )


def _may_have_acted(sent: Sent, ended: Ended | None) -> bool:
    if ended is None or ended.may_have_acted_unseen:
        return True
    # A reply that was not taken leaves a task that had begun.
    return ended.state in ("undelivered", "declined") and bool(sent.task_id)


class Actions:
    """The actions of a run's earlier rounds, and of the tasks that it retries."""

    def __init__(self, actions: Iterable[Action] = ()) -> None:
        self.all = list(actions)
        self._works: dict[str, str] = {}
        self._reused: set[str] = set()

    def begin(self, plan: Plan) -> None:
        self._works, self._reused = {step.id: _work(step) for step in plan.steps}, set()

    def reuse(self, signature: str) -> None:
        """The plan has taken a finished call's output, maybe under another id."""
        self._reused.add(signature)

    def of_step(self, part: str, kept: Collection[str]) -> list[Action]:
        """What this same part of the plan did. `kept` has the signatures of reusable calls."""
        step = part.partition("[")[0]
        ours = [each for each in self.all if each.step == step and self._is_in_plan(each)]
        # A map's list may have changed, so that a rejected item's work is now another item's.
        rejected = [
            each
            for each in ours
            if each.completed and each.signature not in kept
            if _INDEX.sub("", each.part) == _INDEX.sub("", part)
        ]
        return [each for each in ours if each.part == part] or rejected

    def left_out(self, kept: Collection[str]) -> list[Action]:
        """Those that the plan has no step for. A new step may be one of them in other words."""
        return [
            each
            for each in self.all
            if not self._is_in_plan(each)
            and not (each.signature in self._reused and each.signature in kept)
        ]

    def _is_in_plan(self, action: Action) -> bool:
        return action.work in ("", self._works.get(action.step))


def _work(step: Step) -> str:
    return hashlib.sha256(f"{step.agent} {step.skill} {step.input}".encode()).hexdigest()[:16]
