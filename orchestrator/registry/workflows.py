"""Letting a caller who is granted only a workflow use its agents, through that workflow alone.

A workflow's card lists the agents and skills of its plan. An administrator's registration copies
that list into the registry, where no later card can change it.
"""

from deputize.auth.addresses import same_address
from deputize.auth.caller import Caller
from deputize.auth.records import ClientRecord
from deputize.auth.store import Store
from deputize.auth.verifier import Verifier

from .registry import Registry
from .store import Record, Uses


class WorkflowVerifier:
    """Adds a workflow's agents to the caller for whom that workflow makes a request."""

    def __init__(self, verifier: Verifier, registry: Registry, store: Store) -> None:
        self._verifier, self._registry, self._store = verifier, registry, store

    async def verify(self, token: str, resource: str = "") -> Caller:
        caller = await self._verifier.verify(token, resource)
        # Only this network's tokens limit the agents, so only its issuer has named these actors.
        if caller.agents is None or not caller.actors:
            return caller
        await self._registry.store.sync()
        actor, entries = caller.actors[0], self._registry.store.entries
        client = (await self._store.current()).clients.get(actor)
        granted: set[str] = set()
        for name in entries.keys() & caller.agents:
            record = entries[name].record
            if record.uses != Uses() and _is_actor(record, actor, client):
                granted |= self._registry.all_takers(record.uses.agents, record.uses.skills)
        if client and client.agents is not None:
            granted &= set(client.agents)
        return caller.model_copy(update={"granted": tuple(sorted(granted))})

    async def has_signed(self, digest: str, proof: str) -> bool:
        return await self._verifier.has_signed(digest, proof)


def _is_actor(record: Record, actor: str, client: ClientRecord | None) -> bool:
    """A workflow acts as the client that serves its address, or signs with this home's keys."""
    if client is not None:
        return client.serves is not None and same_address(client.serves, record.url)
    return actor == f"agent:{record.card['name']}"
