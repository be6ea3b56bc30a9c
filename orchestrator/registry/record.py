"""What is kept about a registered agent."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from a2a.types import a2a_pb2 as pb
from google.protobuf.json_format import ParseDict

from deputize.remote.cards.addresses import choose
from deputize.remote.cards.reading import foreign_extensions
from deputize.schemas.base import Schema

Signature = Literal["unsigned", "unverified", "pinned", "configured"]


class Record(Schema):
    name: str
    url: str
    """Where it is called. Credentials go to this origin and no other."""
    card: dict[str, Any]
    """In the form of A2A 1.0."""
    address: str | None = None
    """What it was registered by. An inline card may have none."""
    card_url: str | None = None
    validators: dict[str, str] = {}
    auth: str = "none"
    pool: str | None = None
    own: bool = False
    """It is one of DEPUTIZE_AGENTS."""
    signature: Signature = "unsigned"
    keys: list[dict[str, Any]] = []
    """Pinned at registration. A later card must be signed with one of them."""
    repairs: list[str] = []
    warnings: list[str] = []


@dataclass(frozen=True, eq=False)
class Entry:
    """One revision of an agent. Whatever is derived from it may be cached by its identity."""

    record: Record
    sealed: bytes = field(repr=False)
    """Its credentials, encrypted."""
    revision: int = 0

    @cached_property
    def card(self) -> pb.AgentCard:
        return ParseDict(self.record.card, pb.AgentCard(), ignore_unknown_fields=True)

    @cached_property
    def callable(self) -> bool:
        return choose(self.card) is not None and not foreign_extensions(self.card)
