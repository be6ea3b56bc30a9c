"""Adding agents to the registry, and removing them."""

import json
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Any, Self

from pydantic import AfterValidator, model_validator

from deputize.auth.addresses import same_address
from deputize.auth.audit import audit
from deputize.auth.caller import ADMIN, Caller
from deputize.errors import RefusedError, RemoteError
from deputize.remote.cards.finding import Fetched, find_card, spellings
from deputize.remote.cards.reading import slug
from deputize.remote.cards.trust import public_keys
from deputize.remote.credentials import (
    Credentials,
    NoCredentials,
    OAuth2Client,
    auth_for,
    reveal,
)
from deputize.runtime import Host
from deputize.schemas.base import Written

from .health import Health
from .store import AgentStore, Entry, Record, Uses
from .vetting import Vetting

WORKER = "worker"
OWN = ("planner", WORKER, "reviewer")


def _name(text: str) -> str:
    if not (0 < len(text) <= 64 and text[0].isalnum() and all(map(_fits_a_name, text))):
        raise ValueError(f"expected letters, digits, '-', '_' and '.', as in {slug(text) or 'a'!r}")
    return text


def _fits_a_name(character: str) -> bool:
    return character.isalnum() or character in "-_."


def _keys(data: Any) -> Any:
    return None if data is None else public_keys(data)


Name = Annotated[str, AfterValidator(_name)]


class Registration(Written):
    """The body of `POST /api/agents`. What it leaves out of a known agent stays as it was."""

    url: str | None = None
    card: dict[str, Any] | None = None
    name: Name | None = None
    auth: Credentials | None = None
    pool: Name | None = None
    keys: Annotated[Any, AfterValidator(_keys)] = None
    """A JWK Set. The card must be signed with one of its keys, now and later."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.url is None and self.card is None:
            raise ValueError("give the agent's `url`, or its `card`")
        return self


class Registrar:
    def __init__(
        self, host: Host, store: AgentStore, vetting: Vetting, health_of: Callable[[str], Health]
    ) -> None:
        self._host, self._store, self._vetting = host, store, vetting
        self._health_of = health_of

    async def register(self, asked: Registration, caller: Caller) -> tuple[str, bool]:
        """Returns the agent's name, and whether it is new. An unusable card is a RemoteError."""
        if asked.pool and not caller.has(ADMIN):
            raise RefusedError("Putting an agent in a pool needs the scope admin.", status=403)
        credentials = asked.auth or NoCredentials()
        if isinstance(credentials, OAuth2Client):
            await self._vetting.check_address(credentials.token_url)
            self._vetting.check_privacy(credentials.token_url)
        began = time.monotonic()
        fetched = await self._fetch(asked, credentials)
        seconds = time.monotonic() - began
        record = await self._vetting.first(fetched, keys=asked.keys or [])
        name = asked.name or record.name
        self._check_name(name, asked, caller)
        if not isinstance(credentials, NoCredentials):
            self._vetting.check_privacy(record.url)

        await self._store.sync()
        known = self._store.entries.get(name)
        if known and _is_at(known.record, record) and asked.auth is None:
            # This only reads the card again, so what was pinned stays pinned.
            origin = None if known.record.auth == "none" else known.record.url
            keys = asked.keys or known.record.keys
            record = await self._vetting.first(fetched, keys=keys, origin=origin)
        given: dict[str, Any] = {"name": name, "auth": credentials.type, "pool": asked.pool}
        if caller.has(ADMIN):
            given["uses"] = Uses.declared_in(record.card)
        new = Entry(record.model_copy(update=given), self._host.vault.seal(reveal(credentials)))
        old = await self._store.change(name, lambda old: _merge(old, new, asked, caller))
        self._health_of(name).registered()
        if fetched.url:
            self._health_of(name).served_card(seconds)
        kept = self._store.entries.get(name, new).record
        details = {"url": kept.url, "auth": kept.auth, "pool": kept.pool}
        details["uses"] = " ".join([*kept.uses.agents, *kept.uses.skills]) or None
        audit(self._host, "agent.registered", caller, agent=name, **details)
        return name, old is None

    async def remove(self, name: str, caller: Caller) -> None:
        def decide(old: Entry | None) -> None:
            if old is None or not caller.may_use(name):
                raise unknown_agent(name)
            if old.record.own and old.record.address in self._host.settings.agents:
                raise RefusedError(
                    f"{name} is one of this network's own agents. Take it out of DEPUTIZE_AGENTS.",
                    status=409,
                )

        old = await self._store.change(name, decide, keep=True)
        audit(self._host, "agent.removed", caller, agent=name, url=old.record.url if old else None)

    async def _fetch(self, asked: Registration, credentials: Credentials) -> Fetched:
        outbound = self._host.outbound
        if asked.card is None:
            typed = asked.url or ""
            auth = auth_for(credentials, outbound)
            if auth is not None:
                # Without a scheme, a failed handshake must not send credentials in the clear.
                *secure, last = spellings(typed)
                try:
                    self._vetting.check_privacy(last)
                except RemoteError:
                    if not secure:
                        raise
                    typed = secure[0]
            return await find_card(typed, outbound, auth=auth)
        if (
            len(json.dumps(asked.card, ensure_ascii=False).encode(errors="replace"))
            > outbound.max_card_bytes
        ):
            limit = f"{outbound.max_card_bytes:,} bytes (max_card_bytes)"
            raise RefusedError(f"The card is larger than the limit of {limit}.", status=413)
        return Fetched(asked.card, "", spellings(asked.url)[0] if asked.url else "")

    def _check_name(self, name: str, asked: Registration, caller: Caller) -> None:
        """A role goes with a name, so a card cannot take one by what it calls itself."""
        settings = self._host.settings
        if not caller.may_use(name):
            raise RefusedError(f"This client is not allowed to use the agent {name!r}.", status=403)
        if asked.name or name not in (settings.planner, settings.reviewer, WORKER):
            return
        known = self._store.entries.get(name)
        expected = settings.agents and name in OWN
        if known is None and (expected or (name != WORKER and not caller.has(ADMIN))):
            raise RefusedError(
                f"The name {name!r} has a role in this network. Give the agent a `name`.",
                status=409,
            )


def unknown_agent(name: str) -> RefusedError:
    return RefusedError(f"No agent is registered as {name[:80]!r}.", status=404)


def _is_at(old: Record, new: Record) -> bool:
    places = [(old.url, new.url), (old.card_url, new.card_url)]
    return any(one and other and same_address(one, other) for one, other in places)


def _merge(old: Entry | None, new: Entry, asked: Registration, caller: Caller) -> Entry:
    if old is None:
        return new
    before, name = old.record, new.record.name
    if not _is_at(before, new.record):
        raise RefusedError(
            f"The name {name!r} already belongs to the agent at {before.url}. "
            f"Give another name, or first run `deputize agents remove {name}`.",
            status=409,
        )
    if before.own:  # Configuration and its own card describe it; only its pool can be set.
        pool = asked.pool or before.pool
        return replace(old, record=before.model_copy(update={"pool": pool}))
    moved = not same_address(before.url, new.record.url)
    kept: dict[str, Any] = {}
    # A pool's work follows an agent to another address only on an administrator's word.
    if "pool" not in asked.model_fields_set and (caller.has(ADMIN) or not moved):
        kept["pool"] = before.pool
    if not (caller.has(ADMIN) or moved):
        kept["uses"] = before.uses
    if asked.auth is None:
        kept["auth"] = before.auth
        new = replace(new, sealed=old.sealed)
    return replace(new, record=new.record.model_copy(update=kept))
