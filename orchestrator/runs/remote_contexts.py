"""Continuing an agent's context when the caller continues ours.

The agent makes the id (A2A, 3.4.1), and a task keeps it in its journal. A later task looks only
among its owner's tasks in its own context, so no two callers or conversations share one.
"""

import asyncio
from collections import Counter
from collections.abc import Sequence

import sqlalchemy as sa

from deputize.auth.addresses import same_address
from deputize.retry import backoff, until_stored
from deputize.runtime import Turn
from deputize.schemas.base import Schema
from deputize.schemas.plan import Plan
from deputize.tasks import follows_running_task, result_in_context

from ..registry import Registry


class RemoteContext(Schema):
    """The ledger has it under this class's name and the agent's."""

    agent: str
    url: str
    """Another agent may take the name, and must not be given this one's ids."""
    id: str


async def find_context(
    turn: Turn, registry: Registry, agents: Sequence[str]
) -> RemoteContext | None:
    """The context that this conversation last had at one of these agents.

    At an agent's address, it waits for an earlier task that is about to learn of one.
    """
    if not turn.received[0].request.message.context_id:
        return None
    keys = [f"{RemoteContext.__name__}:{agent}" for agent in agents]

    def read(connection: sa.Connection) -> tuple[bool, RemoteContext | None]:
        running = bool(turn.record.address) and follows_running_task(connection, turn.record)
        stored = result_in_context(connection, turn.record, keys)
        return running, RemoteContext.model_validate(stored) if stored else None

    pauses = backoff(0.02, 1)
    while True:
        running, found = await until_stored(lambda: turn.host.database.read(read))
        entry = registry.store.entries.get(found.agent) if found else None
        if found and entry and same_address(entry.record.url, found.url):
            return found
        if not running:
            return None
        await asyncio.sleep(next(pauses))


def holder_first(agents: Sequence[str], found: RemoteContext | None) -> list[str]:
    """A pool's members need not share their memory, so the one that has the context goes first."""
    return sorted(agents, key=lambda agent: found is None or agent != found.agent)


def continuing_steps(plan: Plan, registry: Registry) -> set[str]:
    """The steps that speak for the conversation: each is the plan's one call to its agent.

    Items, votes and drafts must not see each other, nor must two steps that have one agent.
    """
    single = [s for s in plan.steps if not (s.for_each or s.votes or s.improve or s.tool)]
    takers = {
        step.id: registry.all_takers(step.agents, filter(None, [step.skill])) for step in single
    }
    uses = Counter(agent for agents in takers.values() for agent in agents)
    # The built-in worker is told of the earlier tasks in its message, and remembers nothing else.
    return {
        step
        for step, agents in takers.items()
        if all(uses[agent] == 1 and not registry.only_reads(agent) for agent in agents)
    }
