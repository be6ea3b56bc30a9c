"""What a task has left running elsewhere, kept in its journal until that is over."""

from typing import Any

from deputize.runtime.turn import Turn

_PREFIX = "loose "


class LooseEnds:
    """Those that remain when the task ends are handed to its agent's clean-up."""

    def __init__(self, turn: Turn) -> None:
        self._journal = turn.journal

    def hold(self, key: str, what: dict[str, Any]) -> None:
        self._journal.put(_PREFIX + key, what)

    def release(self, key: str) -> None:
        if self._journal.results.get(_PREFIX + key):
            self._journal.put(_PREFIX + key, None)

    def held(self) -> list[dict[str, Any]]:
        results = self._journal.results.items()
        return [what for key, what in results if what and key.startswith(_PREFIX)]
