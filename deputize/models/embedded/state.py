"""The files through which the model's process and its users find each other.

The locks are `flock`s, which the kernel releases however their holder dies.
"""

import os
from contextlib import suppress
from pathlib import Path

from deputize.schemas.base import Schema
from deputize.schemas.progress import Loading

SERVER_LOCK = "server.lock"
"""Held by the model's process for as long as it lives."""
START_LOCK = "start.lock"
"""Held from trying the server's lock until the last server's state has been cleared."""
USERS_LOCK = "users.lock"
"""Shared by every process that has used the model. Once it is free, the model's process ends."""
LOG = "server.log"
_STATE = "state.json"


class State(Schema):
    loading: Loading | None = None
    error: str = ""
    url: str = ""
    key: str = ""


def open_private(path: Path, flags: int = 0) -> int:
    return os.open(path, os.O_RDWR | os.O_CREAT | flags, 0o600)


def read_state(folder: Path) -> State:
    with suppress(OSError, ValueError):
        return State.model_validate_json((folder / _STATE).read_bytes())
    return State()


def write_state(folder: Path, state: State) -> None:
    draft = folder / f"{_STATE}.new"
    with os.fdopen(open_private(draft, os.O_TRUNC), "w", encoding="utf-8") as file:
        file.write(state.model_dump_json())
    draft.replace(folder / _STATE)
