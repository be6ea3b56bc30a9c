"""The few skills that a planner is shown. This decides, and does no I/O."""

from collections.abc import Callable, Iterable, Mapping
from itertools import chain

from deputize.schemas.planning import Candidate

from .record import Entry
from .skills import Match

_MOST_CHARACTERS = 300
_MOST_OF_ONE_AGENT = 5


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
