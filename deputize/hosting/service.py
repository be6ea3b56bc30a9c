"""What a service is made of, and what it has while it serves requests."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field

from a2a.types import a2a_pb2 as pb
from fastapi import FastAPI

from deputize.hosting.addresses import CardsAt
from deputize.hosting.approvals import Approvals
from deputize.hosting.gate import Admission
from deputize.hosting.operations import TaskOperations
from deputize.runtime import Driver, Host


@dataclass(kw_only=True)
class WebHost(Host):
    """A host with its web server, to which a service may add routes."""

    app: FastAPI
    admission: Admission = field(init=False)
    background: list[Callable[[], Awaitable[None]]] = field(default_factory=list)
    """Work that a lifespan wants repeated from when requests are served until the service stops."""
    approvals: Approvals = field(init=False)
    tasks: TaskOperations = field(init=False)
    """For a route that is another door to the tasks. It is there once requests are served."""
    addresses: CardsAt | None = None
    """A lifespan sets it to have A2A served under `/agents/NAME/` too."""


@dataclass(frozen=True, kw_only=True)
class Service:
    name: str
    """Names its database."""
    card: pb.AgentCard
    """What it says of itself. Hosting adds the interfaces, capabilities and security."""
    driver: Driver
    lifespan: Callable[[WebHost], AbstractAsyncContextManager[object]] | None = None
    """Entered before any task runs. It may add routes, and replace the verifier."""
    port: int = 8000
    """Where it listens when no port is set."""
    issues_tokens: bool = False
