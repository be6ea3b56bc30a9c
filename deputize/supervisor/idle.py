"""Telling an orchestrator that its agents were not started, so that it does not wait for them.

It cannot see that for itself: the supervisor holds their sockets open, as it does while they start.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from deputize.supervisor.control import folder_of


def mark_idle(home: Path, addresses: Iterable[str]) -> None:
    with suppress(OSError):  # Without it, the orchestrator only waits longer.
        _path(home).write_text("\n".join(addresses))


def idle_agents(home: Path) -> set[str]:
    try:
        return set(_path(home).read_text().split())
    except OSError:
        return set()


def _path(home: Path) -> Path:
    return folder_of(home) / "idle"
