"""Which agents may take a step, and which a planner is shown. This decides, and does no I/O."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from itertools import chain

from deputize.errors import DeputizeError
from deputize.files import suggest
from deputize.schemas.planning import Candidate

from .skills import Match
from .store import Entry

_MOST_CHARACTERS = 300
_MOST_OF_ONE_AGENT = 5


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

    def all_takers(self, agents: Iterable[str], skills: Iterable[str]) -> set[str]:
        """Every agent that steps which name these could be sent to."""
        names = {*agents, *(name for skill in skills for name in self._holders.get(skill, ()))}
        pools = {self.entries[n].record.pool or "" if n in self.entries else n for n in names}
        return names.union(*(self._pools.get(pool, ()) for pool in pools))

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


def shortlist(
    matches: Iterable[Match],
    entries: Mapping[str, Entry],
    *,
    offered: Callable[[str], bool],
    fallback: str | None,
    limit: int,
) -> list[Candidate]:
    """The best matches, and last the `fallback` agent, which can try anything."""
    if len(entries) <= limit + 2:
        # In a small network everyone is shown, since words may differ where the meaning does not.
        matches = chain(matches, (Match(name, None) for name in sorted(entries)))
    chosen: dict[str, dict[str, Candidate]] = {}
    ordered: list[Candidate] = []
    for agent, skill in matches:
        if len(ordered) == limit:
            break
        if agent not in entries or not offered(agent):
            continue
        record = entries[agent].record
        shown = chosen.setdefault(f"pool {record.pool}" if record.pool else agent, {})
        candidate = _candidate(entries[agent], Match(agent, skill))
        if candidate.skill in shown or (shown and skill is None):
            continue
        if len(shown) < _MOST_OF_ONE_AGENT:
            shown[candidate.skill] = candidate
            ordered.append(candidate)
    if fallback and all(each.agent != fallback for each in ordered):
        ordered[limit - 1 :] = [_candidate(entries[fallback], Match(fallback, None))]
    return ordered


def _candidate(entry: Entry, match: Match) -> Candidate:
    card = entry.record.card
    skill = match.skill or next(iter(card.get("skills", ())), {"id": match.agent})
    if match.skill is None and len(card.get("skills", ())) != 1:
        description = card["description"]
    else:
        description = skill.get("description") or card["description"]
    return Candidate(
        agent=match.agent,
        skill=_tame(skill["id"], 100),
        description=_tame(description, _MOST_CHARACTERS),
    )


def _tame(text: str, limit: int) -> str:
    """A card's text as one short line, which cannot pose as a prompt's own lines or chat markup."""
    visible = "".join(c if c.isprintable() else " " for c in text[: limit * 4])
    line = " ".join(visible.replace("<", "\u2039").replace(">", "\u203a").split())
    return line if len(line) <= limit else line[: limit - 1] + "…"
