"""Where a run finds its agents."""

from typing import Protocol

from deputize.remote.peer import Peer


class Directory(Protocol):
    """The agents for one caller's run. A DeputizeError says why one cannot be used."""

    async def candidates(
        self, agent: str | None, skill: str | None, *, adviser: bool = False
    ) -> list[str]:
        """The agents that can do a step, best first: one, or the members of a pool.

        An adviser is the planner or the reviewer, which every caller may use.
        """

    async def peer(self, name: str) -> Peer: ...
