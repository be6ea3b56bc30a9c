"""The registry as a run sees it: who can take a step, and the client to call them with."""

import asyncio
import itertools
import logging
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Protocol
from urllib.parse import quote
from weakref import WeakKeyDictionary

import httpx
from cachetools import LRUCache

from deputize.auth.addresses import same_address
from deputize.auth.caller import Caller
from deputize.errors import ConfigError, RemoteError
from deputize.protocol import DONE
from deputize.remote.credentials import HopTokens, auth_for
from deputize.remote.errors import NotDeliveredError
from deputize.remote.peer import Peer
from deputize.runtime import Host
from deputize.schemas.planning import Candidate
from deputize.supervisor.idle import idle_agents

from .health import Health, WatchedPeer
from .registrar import OWN, WORKER
from .routing import Routes, UnroutableError, shortlist
from .skills import Match, SkillIndex
from .store import AgentStore, Entry
from .upkeep import Upkeep
from .vetting import Vetting

if TYPE_CHECKING:
    from .embeddings import Embedder

_log = logging.getLogger("deputize.registry")
# How long a goal waits for this network's own agents, which start beside the orchestrator.
START_SECONDS = 40.0
_PEERS_PER_AGENT = 256


class HopToken(Protocol):
    async def __call__(self, caller: Caller, audience: str, *, fresh: bool = False) -> str: ...


class Registry:
    def __init__(
        self, host: Host, store: AgentStore, vetting: Vetting, hop_token: HopToken
    ) -> None:
        self.store = store
        self._host, self._vetting, self._hop_token = host, vetting, hop_token
        self._health: dict[str, Health] = defaultdict(Health)
        self.upkeep = Upkeep(host, store, vetting, self.health)
        self._peers: WeakKeyDictionary[Entry, LRUCache[Caller | None, Peer]] = WeakKeyDictionary()
        self._routes = Routes({})
        self._index: tuple[object, SkillIndex] | None = None
        self._indexing = asyncio.Lock()
        self._embedder: Embedder | None = None
        self._last_chosen: dict[str, int] = {}
        self._choices = itertools.count(1)

    def health(self, name: str) -> Health:
        return self._health[name]

    def forget(self, name: str) -> None:
        """Another agent may take a removed one's name, and should not inherit its record."""
        self._health.pop(name, None)
        self._last_chosen.pop(name, None)

    async def resolve(
        self, caller: Caller | None, *, agent: str | None = None, skill: str | None = None
    ) -> list[str]:
        """The agents that may take a step, the best first: one, or the members of its pool.

        Without a caller, as for the planner and the reviewer, any agent may be used.
        """
        await self.store.sync(older_than=1)
        try:
            names = self._takers(caller, agent, skill)
        except UnroutableError:
            await self.store.sync()
            if agent in OWN or not self._has_idle_agents():
                await self._await_own(
                    lambda: self._current().knows(agent, skill), briefly=agent not in OWN
                )
            names = self._takers(caller, agent, skill)
        if self.upkeep.awaited:
            await self._await_own(lambda: not all(map(self._is_starting, names)))
        return self._by_fitness(names)

    async def members(self, name: str) -> list[Entry]:
        """The agent with a name, or else the members of the pool with that name."""
        await self.store.sync(older_than=1)
        if not self._current().knows(name, None):
            await self.store.sync()
        entries = self.store.entries
        if name in entries:
            return [entries[name]]
        return [entries[each] for each in sorted(self.all_takers([name], []) & entries.keys())]

    def all_takers(self, agents: Iterable[str], skills: Iterable[str]) -> set[str]:
        return self._current().all_takers(agents, skills)

    def address_of(self, name: str) -> str:
        """Where an agent or a pool is on the network."""
        return f"{self._host.url}/agents/{quote(name)}/"

    def check_started(self, names: Iterable[str]) -> None:
        """Raise ValueError for a built-in agent that nobody is going to start."""
        entries = self.store.entries
        ours = [n for n in names if n in OWN and (n not in entries or entries[n].record.own)]
        if ours and self._has_idle_agents():
            raise ValueError(
                f"the {ours[0]} is not running, since a command started this network with only "
                "its orchestrator. Use `deputize up`"
            )

    def can_be_told_done(self, name: str) -> bool:
        """Whether an agent can be told of its earlier actions, and so will not repeat them."""
        entry = self.store.entries.get(name)
        return entry is not None and any(
            each.uri == DONE for each in entry.card.capabilities.extensions
        )

    def only_reads(self, name: str) -> bool:
        """Whether it is the built-in worker, which has no tool that acts."""
        entry = self.store.entries.get(name)
        return entry is not None and entry.record.own and entry.card.name == WORKER

    async def peer(self, name: str, caller: Caller) -> Peer:
        """The client for an agent. It reports the agent's health and load by itself."""
        if name not in self.store.entries or (self.upkeep.awaited and self._is_starting(name)):
            await self.resolve(None, agent=name)
        if (entry := self.store.entries.get(name)) is None:
            raise UnroutableError(f"No agent is registered as {name[:80]!r}.")
        return self._peer(entry, caller, self.health(name))

    async def holder(self, name: str, caller: Caller, revision: int, task_id: str) -> Peer:
        """The client for the agent that had a name at a revision, though it was removed since."""
        if revision > self.store.revision or name not in self.store.entries:
            await self.store.sync()
        current = self.store.entries.get(name)
        if (key := self.store.removed_after(name, revision)) is None:
            return await self.peer(name, caller)
        removed = self.store.removed[key]
        if current and same_address(current.record.url, removed.record.url):
            return await self.peer(name, caller)  # It may have been given new credentials.
        former = self._peer(removed, caller, Health())
        if current and task_id and await _is_down(former, task_id):
            with suppress(RemoteError):
                await (moved := await self.peer(name, caller)).get(task_id, history=0)
                return moved  # It has taken its tasks to the new address.
        return former

    def _peer(self, entry: Entry, caller: Caller, health: Health) -> Peer:
        name = entry.record.name
        peers = self._peers.setdefault(entry, LRUCache(_PEERS_PER_AGENT))
        key = caller if entry.record.auth == "network" else None
        if key not in peers:
            if objection := self._objection(entry):
                raise UnroutableError(f"{name} cannot be used. {objection}")
            auth = self._auth(entry, caller)
            peers[key] = WatchedPeer(entry, self._host.outbound, auth, health)
        return peers[key]

    async def shortlist(self, goal: str, caller: Caller, limit: int = 8) -> list[Candidate]:
        """The skills to plan with. It has this network's worker, and no planner or reviewer."""
        settings = self._host.settings
        await self._await_own(lambda: self.upkeep.has_registered(WORKER))
        matches = await self.search(goal)
        entries = self.store.entries
        roles = {settings.planner, settings.reviewer}
        role_pools = roles | {entries[name].record.pool for name in roles & entries.keys()}

        def allowed(name: str) -> bool:
            entry = entries[name]
            has_role = name in roles or (entry.record.pool and entry.record.pool in role_pools)
            usable = entry.callable and not self._objection(entry)
            return usable and not has_role and caller.may_use(name)

        return shortlist(
            matches,
            entries,
            offered=lambda name: allowed(name) and self.health(name).available,
            fallback=WORKER if WORKER in entries and allowed(WORKER) else None,
            limit=limit,
        )

    async def search(self, query: str, *, parts: bool = False) -> Iterator[Match]:
        """The best first. With `parts`, those that match by parts of words follow."""
        await self.store.sync()
        async with self._indexing:
            entries = self.store.entries
            if self._index is None or self._index[0] is not entries:
                self._index = entries, await asyncio.to_thread(self._build_index, entries)
            index = self._index[1]
        ranked = (
            await asyncio.to_thread(index.search, query) if self._embedder else index.search(query)
        )
        return itertools.chain(ranked, index.containing(query)) if parts else ranked

    async def agent_at(self, url: str) -> str | None:
        await self.store.sync(older_than=1)
        entries = self.store.entries.items()
        return next((name for name, each in entries if same_address(each.record.url, url)), None)

    def _build_index(self, entries: dict[str, Entry]) -> SkillIndex:
        if (model := self._host.settings.skill_embeddings) and self._embedder is None:
            from .embeddings import Embedder

            try:
                self._embedder = Embedder(model)
            except ConfigError as error:
                _log.error("%s. Skill search is lexical for now.", str(error).rstrip("."))
        return SkillIndex(entries.values(), self._embedder)

    def _auth(self, entry: Entry, caller: Caller) -> httpx.Auth | None:
        if entry.record.auth != "network":
            return auth_for(entry.credentials(self._host.vault), self._host.outbound)
        # The audience is where the token is sent, so no card can ask for another agent's token.
        audience = entry.record.url.rstrip("/")
        caller = caller.at(entry.record.name)
        return HopTokens(lambda fresh: self._hop_token(caller, audience, fresh=fresh))

    def _objection(self, entry: Entry) -> str | None:
        """The policy may have become stricter since the agent was registered."""
        return None if entry.record.own else self._vetting.objection(entry.record.signature)

    def _takers(self, caller: Caller | None, agent: str | None, skill: str | None) -> list[str]:
        return self._current().takers(agent, skill, caller.may_use if caller else lambda _: True)

    def _current(self) -> Routes:
        if self._routes.entries is not self.store.entries:
            self._routes = Routes(self.store.entries)
        return self._routes

    def _has_idle_agents(self) -> bool:
        settings = self._host.settings
        return bool(settings.agents and idle_agents(settings.home).intersection(settings.agents))

    def _is_starting(self, name: str) -> bool:
        """Whether it is one of our own agents, known only from an earlier start."""
        entry = self.store.entries.get(name)
        return bool(entry and entry.record.own) and not self.upkeep.has_registered(name)

    async def _await_own(self, ready: Callable[[], bool], *, briefly: bool = False) -> None:
        """Wait while some of our own agents have yet to answer, and `ready` depends on them."""
        deadline = time.monotonic() + (START_SECONDS / 8 if briefly else START_SECONDS)
        while self.upkeep.awaited and not ready() and time.monotonic() < deadline:  # noqa: ASYNC110
            await asyncio.sleep(0.05)

    def _by_fitness(self, names: list[str]) -> list[str]:
        if len(names) == 1:
            return names

        def fitness(name: str) -> tuple[bool, int, int]:
            health = self.health(name)
            return not health.available, health.load, self._last_chosen.get(name, 0)

        # Steps that start together all see the same loads, so equals take turns.
        ranked = sorted(names, key=fitness)
        self._last_chosen[ranked[0]] = next(self._choices)
        return ranked


async def _is_down(peer: Peer, task_id: str) -> bool:
    try:
        await peer.get(task_id, history=0)
    except RemoteError as error:
        return isinstance(error, NotDeliveredError)
    return False
