"""What a service is made of, and what it has while it runs."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from a2a.types import a2a_pb2 as pb

if TYPE_CHECKING:
    from fastapi import FastAPI

    from deputize.auth.caller import Caller
    from deputize.auth.vault import Vault
    from deputize.auth.verifier import Verifier
    from deputize.hosting.context import TaskContext
    from deputize.hosting.gate import Admission
    from deputize.hosting.log import TaskLog
    from deputize.hosting.tasks import Tasks
    from deputize.hosting.turn import Turn
    from deputize.remote.outbound import Outbound
    from deputize.settings import Settings
    from deputize.storage.database import Database

AgentFunction = Callable[["TaskContext"], Awaitable[Any]]


class Driver(ABC):
    """Does a service's work, a turn at a time."""

    asks_questions = True
    """A later message must answer an open question. Otherwise each one gets a turn."""
    delegates = False
    """It calls further agents on its caller's behalf."""
    cleans_up = False
    """A task that is cancelled gets one more turn, for `clean_up`."""

    @abstractmethod
    async def drive(self, turn: "Turn") -> None:
        """Work until the task ends or waits. An exception fails the task."""

    async def admit(self, request: pb.SendMessageRequest, caller: "Caller") -> None:  # noqa: B027
        """Raise an A2A error to refuse a new task before it is stored."""

    async def clean_up(self, turn: "Turn") -> None:  # noqa: B027
        """Undo what a cancelled task left running elsewhere. A crash runs this again."""


@dataclass(frozen=True, kw_only=True)
class Service:
    name: str
    """Names its database."""
    card: pb.AgentCard
    """What it says of itself. Hosting adds the interfaces, capabilities and security."""
    run: AgentFunction | Driver
    lifespan: Callable[["Host"], AbstractAsyncContextManager[object]] | None = None
    """Entered before any task runs. It may add routes, and replace the verifier."""
    direct: bool = False
    """It may answer with a bare Message, so a caller sees no task before its first event."""
    port: int = 8000
    """Where it listens when no port is set."""
    issues_tokens: bool = False


@dataclass(kw_only=True)
class Host:
    settings: "Settings"
    name: str
    url: str
    """Its public address, which is also the audience of its tokens."""
    database: "Database"
    log: "TaskLog"
    app: "FastAPI"
    outbound: "Outbound"
    vault: "Vault"
    verifier: "Verifier"
    admission: "Admission" = field(init=False)
    tasks: "Tasks" = field(init=False)
    """For a route that is another door to the tasks. It is there once requests are served."""
