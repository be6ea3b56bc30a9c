"""From a card as it was served to the record that is kept: what is trusted, and what is pinned."""

import asyncio
from typing import Any

import httpx
from a2a.types import a2a_pb2 as pb
from google.protobuf.json_format import MessageToDict

from deputize.auth.discovery import require_private
from deputize.errors import ConfigError
from deputize.remote.cards import trust
from deputize.remote.cards.addresses import choose, keep_to
from deputize.remote.cards.finding import Fetched
from deputize.remote.cards.ports import is_there, move_to, other_port
from deputize.remote.cards.reading import Reading, read_card, slug
from deputize.remote.cards.upgrading import Json
from deputize.remote.errors import BlockedError, CardError, NotDeliveredError
from deputize.remote.outbound import Outbound, origin_of
from deputize.settings import Settings

from .store import Record, Signature

_LOOK_UP_SECONDS = 2
_REDIRECTED = "so it is called where its card was found."


class Vetting:
    def __init__(self, settings: Settings, outbound: Outbound) -> None:
        self._settings, self._outbound = settings, outbound
        self._configured = trust.read_key_file(settings.card_keys) if settings.card_keys else []
        if settings.card_signatures == "configured" and not self._configured:
            raise ConfigError("card_signatures is `configured`, which needs card_keys.")

    async def first(
        self, fetched: Fetched, *, keys: list[Json], own: bool = False, origin: str | None = None
    ) -> Record:
        """Vet a card at registration, pinning the `keys` given or else those that it points to."""
        document = fetched.document
        must_verify = bool(keys)
        if not keys and fetched.url and not trust.verify(document, self._configured):
            keys = await trust.published_keys(document, self._outbound)
        return await self._vet(fetched, keys, must_verify=must_verify, own=own, origin=origin)

    async def again(self, record: Record, fetched: Fetched) -> Record:
        """Vet a later card. It may not shed its signature, nor draw credentials elsewhere."""
        fresh = await self._vet(
            fetched,
            record.keys,
            must_verify=record.signature in ("pinned", "configured"),
            own=record.own,
            origin=None if record.auth == "none" else record.url,
            before=record,
        )
        kept = {"name", "auth", "pool", "uses"}
        return fresh.model_copy(update={name: getattr(record, name) for name in kept})

    def objection(self, signature: Signature) -> str | None:
        """Why this network's policy bars a card, if it does."""
        policy = self._settings.card_signatures
        if policy == "required" and signature in ("unsigned", "unverified"):
            return f"This network requires a verified signature; the card is {signature}."
        if policy == "configured" and signature != "configured":
            return "This network requires a signature by one of the keys in card_keys."
        return None

    async def check_address(self, url: str) -> list[str]:
        """Refuse what the guard would. A name that does not resolve today is only a warning."""
        try:
            async with asyncio.timeout(_LOOK_UP_SECONDS):
                await self._outbound.check(url)
        except BlockedError:
            raise
        except (NotDeliveredError, TimeoutError):
            return [f"Its host, {httpx.URL(url).host}, does not resolve."]
        return []

    def check_privacy(self, url: str) -> None:
        """Credentials travel only where nobody on the way can read them."""
        try:
            require_private(self._settings, url)
        except ConfigError as error:
            raise CardError(f"Credentials cannot be sent there: {error}") from None

    async def _vet(
        self,
        fetched: Fetched,
        keys: list[Json],
        *,
        must_verify: bool,
        own: bool,
        origin: str | None,
        before: Record | None = None,
    ) -> Record:
        # Reading a card of a megabyte takes long enough to hold up the streams.
        reading, signature = await asyncio.to_thread(self._read, fetched, keys, must_verify, own)
        card, warnings = reading.card, list(reading.warnings)
        if fetched.url and not own:
            warnings += await self._settle_port(card, fetched.address, before)
        fields = await asyncio.to_thread(_describe, card, warnings, signature, origin)
        if fields.pop("callable"):
            fields["warnings"] += await self.check_address(fields["url"])
        return Record(
            **fields,
            keys=keys if signature == "pinned" else [],
            repairs=reading.repairs,
            address=fetched.address or None,
            card_url=fetched.url or None,
            validators=fetched.validators,
            own=own,
        )

    async def _settle_port(
        self, card: pb.AgentCard, address: str, before: Record | None
    ) -> list[str]:
        """Call it where its card was found, if it is not at the port that the card names."""
        url = other_port(card, address)
        redirected = before is not None and any(_REDIRECTED in each for each in before.warnings)
        # A later card that names another port is taken at its word: the agent has moved.
        if url is None or (before and not redirected):
            return []
        there = await is_there(card, url, self._outbound)
        # Some other program that takes the port later must not draw the calls away.
        if there or (there is None and not redirected):
            return []
        move_to(card, url, address)
        return [f"It is not at {url}, {_REDIRECTED}"]

    def _read(
        self, fetched: Fetched, keys: list[Json], must_verify: bool, own: bool
    ) -> tuple[Reading, Signature]:
        document, signature = self._verify(fetched.document, keys)
        if must_verify and signature not in ("pinned", "configured"):
            raise CardError(
                "The card is not signed with a key that was pinned for this agent. "
                "If its key has changed, register it again with its `auth` or its new `keys`."
            )
        if not own and (objection := self.objection(signature)):
            raise CardError(objection)
        return read_card(document, address=fetched.address or None), signature

    def _verify(self, document: Json, keys: list[Json]) -> tuple[Json, Signature]:
        if verified := trust.verify(document, self._configured):
            return verified.document, "configured"
        if verified := trust.verify(document, keys):
            return verified.document, "pinned"
        return document, "unverified" if trust.is_signed(document) else "unsigned"


def _describe(
    card: pb.AgentCard, warnings: list[str], signature: Signature, origin: str | None
) -> dict[str, Any]:
    if signature == "unverified":
        warnings.append("Its signature was not verified: no key for it could be had.")
    if origin is not None and not keep_to(card, origin):
        _, host, port = origin_of(httpx.URL(origin))
        raise CardError(
            f"The card now names another origin than {host}:{port}, to which its credentials "
            "are pinned. If the agent has moved, register it again with its credentials."
        )
    interface = choose(card)
    return {
        "name": slug(card.name) or "agent",
        "url": (interface or card.supported_interfaces[0]).url,
        "callable": interface is not None,
        "card": MessageToDict(card),
        "signature": signature,
        "warnings": warnings,
    }
