"""What is kept about each registered agent, and this process's copy of it."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

import sqlalchemy as sa
from a2a.types import a2a_pb2 as pb
from google.protobuf.json_format import ParseDict
from pydantic import ValidationError

from deputize.auth.vault import Vault
from deputize.protocol import WORKFLOW
from deputize.remote.cards.addresses import choose
from deputize.remote.cards.reading import foreign_extensions
from deputize.remote.credentials import CREDENTIALS, Credentials
from deputize.schemas.base import Schema
from deputize.storage import Database

Signature = Literal["unsigned", "unverified", "pinned", "configured"]


class Uses(Schema):
    """What the steps of a workflow name."""

    agents: tuple[str, ...] = ()
    skills: tuple[str, ...] = ()

    @classmethod
    def declared_in(cls, card: dict[str, Any]) -> Self:
        for extension in card.get("capabilities", {}).get("extensions", ()):
            if extension.get("uri") == WORKFLOW:
                with suppress(ValidationError):
                    return cls.model_validate(extension.get("params", {}))
        return cls()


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
    uses: Uses = Uses()
    """What an administrator's registration lets it use for callers who are granted only it."""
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

    def credentials(self, vault: Vault) -> Credentials:
        return CREDENTIALS.validate_json(vault.open(self.sealed))


_AGENTS = sa.table(
    "agents",
    sa.column("name"),
    sa.column("record"),
    sa.column("credentials", sa.LargeBinary),
    sa.column("revision"),
)
# Every change raises it, which tells a replica to look, and puts writers in one order.
_COUNTER = sa.table("agents_revision", sa.column("value", sa.BigInteger))


class AgentStore:
    def __init__(self, database: Database) -> None:
        self.entries: dict[str, Entry] = {}
        """Replaced whole at each change, so that its identity says whether anything changed."""
        self.removed: dict[str, Entry] = {}
        """Removed agents that may hold open tasks, under keys that are no agent's name."""
        self._rows: dict[str, Entry] = {}
        self._database = database
        self._revision = -1
        self._synced = 0.0
        self._lock = asyncio.Lock()

    @property
    def revision(self) -> int:
        return self._revision

    def removed_after(self, name: str, revision: int) -> str | None:
        """The key of the agent that had a name at some revision, if it was removed since."""
        keys = (key for key, entry in self.removed.items() if entry.record.name == name)
        later = {at: key for key in keys if (at := int(key.partition("/")[2])) > revision}
        return later[min(later)] if later else None

    async def sync(self, *, older_than: float = 0) -> None:
        """Take in what other replicas changed. With SQLite there are none."""
        wanted = time.monotonic() - older_than

        def is_stale() -> bool:
            return self._revision < 0 or (self._database.shared and self._synced <= wanted)

        if is_stale():
            async with self._lock:
                # Steps that start together share one read.
                if is_stale():
                    await self._load()

    async def change(
        self, name: str, decide: Callable[[Entry | None], Entry | None], *, keep: bool = False
    ) -> Entry | None:
        """Replace an agent by what `decide` makes of it, None being no agent. Returns the old one.

        `decide` runs inside the transaction, maybe twice, and may raise to change nothing.
        With `keep`, an agent that is taken away goes to `removed`.
        """

        def work(connection: sa.Connection) -> tuple[Entry | None, dict[str, Entry], int]:
            raise_it = sa.update(_COUNTER).values(value=_COUNTER.c.value + 1)
            connection.execute(raise_it)
            revision = connection.execute(sa.select(_COUNTER.c.value)).scalar_one()
            row = connection.execute(sa.select(_AGENTS).where(_AGENTS.c.name == name)).first()
            old = _entry(row) if row else None
            new = decide(old)
            connection.execute(sa.delete(_AGENTS).where(_AGENTS.c.name == name))
            rows = {name: replace(new, revision=revision)} if new else {}
            if keep and old and not new:
                rows = {f"{name}/{revision}": replace(old, revision=revision)}
            for key, entry in rows.items():
                values = (key, entry.record.model_dump_json(), entry.sealed, revision)
                connection.execute(sa.insert(_AGENTS).values(values))
            return old, rows, revision

        async with self._lock:
            old, written, revision = await self._database.write(work)
            if revision != self._revision + 1:
                await self._load()
                return old
            rows = self._rows.copy()
            rows.pop(name, None)
            self._take(revision, rows | written)
        return old

    async def _load(self) -> None:
        known, since, began = self._rows, self._revision, time.monotonic()

        def read(connection: sa.Connection) -> tuple[int, dict[str, Entry]]:
            revision = connection.execute(sa.select(_COUNTER.c.value)).scalar_one()
            if revision == since:
                return revision, known
            names = connection.execute(sa.select(_AGENTS.c.name)).scalars().all()
            rows = connection.execute(sa.select(_AGENTS).where(_AGENTS.c.revision > since))
            kept = {name: known[name] for name in names if name in known}
            return revision, kept | {row.name: _entry(row) for row in rows}

        self._take(*await self._database.read(read))
        self._synced = began

    def _take(self, revision: int, rows: dict[str, Entry]) -> None:
        if rows is not self._rows:
            self.entries = {key: entry for key, entry in rows.items() if "/" not in key}
            self.removed = {key: entry for key, entry in rows.items() if "/" in key}
        self._revision, self._rows = revision, rows


def _entry(row: sa.Row[tuple[str, str, bytes, int]]) -> Entry:
    return Entry(Record.model_validate_json(row.record), bytes(row.credentials), row.revision)
