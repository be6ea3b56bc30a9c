"""What one task comes to: its row in a list, and what it adds to usage. No I/O."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from a2a.types import a2a_pb2 as pb
from pydantic import ValidationError

from deputize.auth.caller import ORCHESTRATOR, Caller
from deputize.protocol import data_of, from_struct
from deputize.runtime import Sent, entries, usage_by_agent
from deputize.schemas.usage import Usage
from deputize.search import fold
from deputize.tasks import Gist

from .tables import AMOUNTS, COST_UNITS, WHOLE_RUN

SEARCHED_CHARACTERS = 8000
_TITLE_CHARACTERS = 1000
_REASON_CHARACTERS = 2000
# An agent may report any figure, and a day's sum has to fit in 64 bits.
_MOST = 10**13

Counted = dict[str, list[int]]


def describe(gist: Gist, used: Usage) -> dict[str, Any]:
    """The columns of `summaries` that come from the task's events."""
    task = gist.task
    parts = task.history[0].parts
    options = [each for each in data_of(parts) if isinstance(each, dict)]
    names = [name for each in options for name in _names_in(each)]
    names += [part.filename for part in parts if part.filename]
    failed = task.status.state in (pb.TASK_STATE_FAILED, pb.TASK_STATE_REJECTED)
    reason = gist.status if failed else ""
    searched = (gist.goal, "\n".join(names), gist.answer, reason)
    return {
        "title": _storable((gist.goal.strip() or next(iter(names), ""))[:_TITLE_CHARACTERS]),
        "reason": _storable(reason[:_REASON_CHARACTERS]),
        "denied": failed and from_struct(task.metadata).get("denied") is True,
        "tokens": min(used.tokens, _MOST),
        "cost": min(used.cost, _MOST),
        "words": _storable("\n".join(fold(each[:SEARCHED_CHARACTERS]) for each in searched)),
        "ids": _storable(f" {fold(task.id)} {fold(task.context_id)} "),
    }


def used_by(task: pb.Task, results: Mapping[str, Any]) -> dict[str, Usage]:
    """What a run has used on each agent, and as a whole."""
    try:
        used = usage_by_agent(results)
        whole = sum(used.values(), Usage())
    except ValidationError:  # Its agents have reported costs whose sum is not a finite number.
        return {WHOLE_RUN: Usage()}
    # A crash, or an older release, leaves an unfinished call's usage only in the task's total.
    if any((rest := _reported(task).beyond(whole)).model_dump().values()):
        whole += rest
        unended = (sent for key, sent in entries(results, Sent) if f"Ended:{key}" not in results)
        if first := next(unended, None):
            used[first.agent] += rest
    return used | {WHOLE_RUN: whole}


def count(state: int, used: Mapping[str, Usage]) -> Counted:
    """A run's `AMOUNTS`, for each agent and as a whole."""
    ending = {
        "runs": 1,
        "failed": state in (pb.TASK_STATE_FAILED, pb.TASK_STATE_REJECTED),
        "canceled": state == pb.TASK_STATE_CANCELED,
    }
    amounts = {
        agent: ending | dict(each) | {"cost": each.cost * COST_UNITS}
        for agent, each in used.items()
    }
    return {
        agent: [round(min(each[name], _MOST)) for name in AMOUNTS]
        for agent, each in amounts.items()
    }


def is_nested(caller: Caller, network: str) -> bool:
    """Whether a step of one of this network's runs started the task, as a workflow's does.

    What it uses is reported to that run, which has been admitted and is counted.
    """
    return caller.issuer == network and ORCHESTRATOR in caller.actors


def _reported(task: pb.Task) -> Usage:
    with suppress(ValidationError):
        return Usage.model_validate(from_struct(task.metadata).get("usage", {}))
    return Usage()


def _names_in(options: dict[str, Any]) -> list[str]:
    """What a message with no goal can be called by, the best first."""
    plan = options["plan"] if isinstance(options.get("plan"), dict) else {}
    steps = plan["steps"] if isinstance(plan.get("steps"), list) else []
    ids = ", ".join(str(step.get("id")) for step in steps if isinstance(step, dict))
    retry = options.get("retry")
    names = (
        *(plan.get("name"), plan.get("description"), ids and f"Plan: {ids}"),
        *(retry and f"A retry of {retry}", options.get("agent")),
    )
    return [name for name in names if name and isinstance(name, str)]


def _storable(text: str) -> str:
    """PostgreSQL's text holds no NUL, and neither database's a lone surrogate."""
    return text.replace("\0", " ").encode(errors="replace").decode()
