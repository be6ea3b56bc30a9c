"""Which agents may take a step. This decides, and does no I/O."""

from collections import defaultdict
from collections.abc import Callable, Mapping

from deputize.errors import DeputizeError
from deputize.files import suggest

from .record import Entry


class UnroutableError(DeputizeError):
    """A step names an agent or a skill that is unknown, ambiguous or not the caller's to use."""


class Routes:
    """The agents by name, pool and skill, for one state of the registry."""

    def __init__(self, entries: Mapping[str, Entry]) -> None:
        self.entries = entries
        self._pools: dict[str, list[str]] = defaultdict(list)
        self._holders: dict[str, list[str]] = defaultdict(list)
        for name, entry in sorted(entries.items()):
            if entry.record.pool:
                self._pools[entry.record.pool].append(name)
            for skill in {skill["id"] for skill in entry.record.card.get("skills", ())}:
                self._holders[skill].append(name)

    def knows(self, agent: str | None, skill: str | None) -> bool:
        if agent is None:
            return skill in self._holders
        return agent in self.entries or agent in self._pools

    def takers(
        self, agent: str | None, skill: str | None, may_use: Callable[[str], bool]
    ) -> list[str]:
        """The agent that a step means, and those in its pool."""
        if agent is not None:
            named = [agent] if agent in self.entries else self._pools.get(agent, [])
            if not named:
                hint = suggest(agent[:80], filter(may_use, self.entries))
                raise UnroutableError(f"No agent is registered as {agent[:80]!r}{hint}.")
        elif not (named := self._holders.get(skill := (skill or "")[:1000], [])):
            usable = (each for each, names in self._holders.items() if any(map(may_use, names)))
            hint = suggest(skill[:80], usable)
            raise UnroutableError(f"No registered agent has the skill {skill[:80]!r}{hint}.")
        allowed = list(filter(may_use, named))
        if not allowed:
            what = f"the agent {agent!r}" if agent else f"any agent with the skill {skill!r}"
            raise UnroutableError(f"This client is not allowed to use {what}.")
        pools = {self.entries[name].record.pool for name in allowed}
        if len(allowed) > 1 and (len(pools) > 1 or None in pools):
            raise UnroutableError(
                f"The skill {skill!r} is ambiguous: {', '.join(allowed[:5])} all claim it. "
                "Name the agent, or put them in one pool."
            )
        [pool] = pools
        return list(filter(may_use, self._pools[pool])) if pool else allowed
