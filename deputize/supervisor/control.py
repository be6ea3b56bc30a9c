"""A supervisor's lock and control socket, and the lines of JSON that cross the socket."""

import asyncio
import fcntl
import json
import os
import socket
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from deputize.errors import ConfigError

LINE_LIMIT = 4 * 1024 * 1024
"""A request carries a whole environment."""
_SOCKET = "control.sock"
_MAX_SOCKET_PATH = 100
_DESCRIBE_SECONDS = 10


@dataclass(frozen=True)
class Running:
    """The network that runs in a home."""

    url: str
    lasting: bool
    """It goes on after the commands that use it have ended."""
    agents: dict[str, str]
    """The addresses of the planner, worker and reviewer, if they were started with it."""
    options: dict[str, str | None] | None
    """The documents and the model that those were started with, if it is known."""


@dataclass(frozen=True)
class Claim:
    """The right to supervise a home. It lasts until every copy of `lock` is closed."""

    lock: int
    control: socket.socket

    def close(self) -> None:
        self.control.close()
        os.close(self.lock)


def folder_of(home: Path) -> Path:
    return home / "network"


def claim(home: Path) -> Claim | None:
    """Claim a home, or return None if it has a supervisor."""
    folder = folder_of(home)
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Whoever can reach the socket can start processes as this user.
        folder.mkdir(mode=0o700, exist_ok=True)
        folder.chmod(0o700)
        lock = os.open(folder / "lock", os.O_CREAT | os.O_RDWR, 0o600)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            (folder / _SOCKET).unlink(missing_ok=True)
            with _socket_path(folder) as path:
                return Claim(lock, socket.create_server(path, family=socket.AF_UNIX))
        except BaseException:
            os.close(lock)
            raise
    except BlockingIOError:
        return None
    except OSError as error:
        raise ConfigError(
            f"Cannot use {home} as the home: {error.strerror}. Set DEPUTIZE_HOME to another folder."
        ) from error


def is_claimed(home: Path) -> bool:
    try:
        with (folder_of(home) / "lock").open("rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


async def dial(home: Path) -> tuple[asyncio.StreamReader, asyncio.StreamWriter] | None:
    """Connect to a home's supervisor, if it has one that is not on its way out."""
    with suppress(OSError), _socket_path(folder_of(home)) as path:
        return await asyncio.open_unix_connection(path, limit=LINE_LIMIT)
    return None


async def agents_launch(home: Path) -> tuple[dict[str, str], str] | None:
    """The variables and the folder that this home's running agents were started with."""
    if (connection := await dial(home)) is None:
        return None
    reader, writer = connection
    with closing(writer), suppress(TimeoutError):
        send(writer, describe=True)
        match await asyncio.wait_for(receive(reader), _DESCRIBE_SECONDS):
            case {"env": dict(env), "cwd": str(cwd)}:
                return env, cwd
    return None


def send(writer: asyncio.StreamWriter, **message: Any) -> None:
    writer.write(json.dumps(message).encode() + b"\n")


async def receive(reader: asyncio.StreamReader) -> dict[str, Any] | None:
    """The next message, or None once the other side has gone."""
    try:
        return dict(json.loads(await reader.readline()))
    except (OSError, ValueError):
        return None


@contextmanager
def _socket_path(folder: Path) -> Iterator[str]:
    """A socket's path is limited to about 100 bytes, so a deep home is reached through a link."""
    if len(bytes(folder / _SOCKET)) <= _MAX_SOCKET_PATH:
        yield str(folder / _SOCKET)
        return
    with tempfile.TemporaryDirectory(dir="/tmp") as short:
        Path(short, "network").symlink_to(folder)
        yield f"{short}/network/{_SOCKET}"
