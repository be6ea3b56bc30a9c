"""All that an issuer remembers: its keys, its clients, and what it has revoked."""

import hashlib
import hmac
import secrets
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal, Self

from joserfc.jwk import ECKey
from pydantic import AfterValidator, ConfigDict, Field, StringConstraints, model_validator

from deputize.auth.addresses import canonical, is_resource
from deputize.auth.caller import SCOPES, TASK_SCOPES, Caller
from deputize.auth.vault import Vault
from deputize.errors import RefusedError
from deputize.files import suggest
from deputize.schemas.base import Schema, Written
from deputize.schemas.questions import Role
from deputize.settings.auth import MAX_TOKEN_SECONDS

NETWORK_PREFIX = "urn:deputize:"
CLIENT_PREFIX = "client-"
LONGEST_TOKEN = timedelta(seconds=MAX_TOKEN_SECONDS + 60)
_ADDRESSES_KEPT = 64


def digest(value: str) -> str:
    # What is hashed is random and long, so a slow hash would add nothing.
    return hashlib.sha256(value.encode(errors="replace")).hexdigest()


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def _check_scopes(scopes: tuple[str, ...]) -> tuple[str, ...]:
    for scope in scopes:
        if scope not in SCOPES:
            hint = suggest(scope, SCOPES) or f" (the scopes are {', '.join(SCOPES)})"
            raise ValueError(f"unknown scope {scope[:50]!r}{hint}")
    return tuple(scope for scope in SCOPES if scope in scopes)


def _check_name(name: str) -> str:
    if not name.isprintable() or "/" in name or name in (".", ".."):
        raise ValueError("expected printable characters, and no slash")
    return name


def _check_resource(url: str) -> str:
    if not is_resource(url):
        raise ValueError("expected an address that starts with http:// or https://")
    return url


_Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=100),
    AfterValidator(_check_name),
]


class MonthlyCap(Written):
    """What a client may use in a calendar month, in UTC. Unset means no limit."""

    runs: int | None = Field(None, ge=0)
    tokens: int | None = Field(None, ge=0)
    cost: float | None = Field(None, ge=0)
    """In US dollars."""


class SecretRotation(Written):
    overlap_seconds: int = Field(86_400, ge=0, le=366 * 86_400)
    """How long the old secret goes on working."""


class NewClient(Written):
    name: _Name
    scopes: Annotated[tuple[str, ...], Field(min_length=1), AfterValidator(_check_scopes)] = (
        TASK_SCOPES
    )
    agents: Annotated[tuple[_Name, ...], Field(max_length=50)] | None = None
    """The agents that it may use. None means all of them."""
    roles: Annotated[tuple[Role, ...], Field(max_length=50)] = ()
    serves: Annotated[str, AfterValidator(_check_resource)] | None = None
    """For an agent, its public URL: it may exchange the tokens that were sent there."""
    monthly_cap: MonthlyCap | None = None


class ClientRecord(NewClient):
    model_config = ConfigDict(extra="ignore")

    client_id: str
    secret_digest: str
    created: datetime
    old_secret_digest: str = ""
    old_secret_until: datetime | None = None
    """When the secret from before the last rotation stops working."""

    def knows(self, secret: str) -> bool:
        return self.has_digest(digest(secret))

    def has_digest(self, given: str) -> bool:
        return hmac.compare_digest(given, self.secret_digest) or (
            self._overlaps() and hmac.compare_digest(given, self.old_secret_digest)
        )

    def with_secret(self, secret: str, overlap: timedelta) -> Self:
        """A client has two secrets at most, so this ends an earlier rotation's overlap."""
        old = {
            "old_secret_digest": self.secret_digest if overlap else "",
            "old_secret_until": now() + overlap if overlap else None,
        }
        return self.model_copy(update=old | {"secret_digest": digest(secret)})

    def shown(self) -> dict[str, Any]:
        shown = self.model_dump(mode="json", exclude={"secret_digest", "old_secret_digest"})
        return shown if self._overlaps() else shown | {"old_secret_until": None}

    def _overlaps(self) -> bool:
        return self.old_secret_until is not None and now() < self.old_secret_until


class SigningKey(Schema):
    public: dict[str, Any]
    sealed: str
    state: Literal["next", "current", "retired"]
    """The next key is published ahead of its use, for verifiers that cache the key set."""
    since: datetime

    @classmethod
    def generate(cls, vault: Vault, state: Literal["next", "current"]) -> Self:
        key = ECKey.generate_key("P-256", {"use": "sig", "alg": "ES256"}, auto_kid=True)
        sealed = vault.seal(key.as_der(private=True)).hex()
        return cls(public=key.as_dict(private=False), sealed=sealed, state=state, since=now())

    def open(self, vault: Vault) -> ECKey:
        return ECKey.import_key(vault.open(bytes.fromhex(self.sealed)), {"kid": self.public["kid"]})

    def shown(self) -> dict[str, Any]:
        return {"kid": self.public["kid"]} | self.model_dump(
            mode="json", include={"state", "since"}
        )


class Records(Schema):
    """Small and seldom changed, so it is stored whole. A change returns a new value."""

    network: str
    """Names the network for good. Its URL may change from one start to the next."""
    keys: tuple[SigningKey, ...]
    addresses: dict[str, str] = Field({})
    """The public URL for each address that the orchestrator has listened at, the latest last."""
    clients: dict[str, ClientRecord] = Field({})
    revoked: dict[str, datetime] = Field({})
    """Digests of token ids and client ids, each kept until its last token has expired."""
    links: dict[str, datetime] = Field({})
    """Digests of the codes in the console's unused sign-in links, and when each expires."""

    @model_validator(mode="after")
    def _can_sign(self) -> Self:
        if not {"current", "next"} <= {key.state for key in self.keys}:
            raise ValueError("a signing key is missing")
        return self

    @classmethod
    def generate(cls, vault: Vault) -> Self:
        keys = (SigningKey.generate(vault, "current"), SigningKey.generate(vault, "next"))
        return cls(network=NETWORK_PREFIX + secrets.token_hex(8), keys=keys)

    @property
    def issuer(self) -> str:
        """The orchestrator's latest URL. A home that never had one goes by its URN."""
        return next(reversed(self.addresses.values()), self.network)

    @property
    def signing_key(self) -> SigningKey:
        return next(key for key in self.keys if key.state == "current")

    def published(self) -> dict[str, Any]:
        """The JWK set. Its further members, which RFC 7517 (5) allows, are for our verifiers."""
        return {
            "keys": [key.public for key in self.keys if not _is_spent(key)],
            "network": self.network,
            "issuers": sorted(set(self.addresses.values())),
            "revoked": list(self._still_revoked()),
        }

    def caller(self, client: ClientRecord) -> Caller:
        return Caller(
            issuer=self.network,
            subject=client.client_id,
            scopes=client.scopes,
            agents=client.agents,
            roles=client.roles,
        )

    def check_standing(self, caller: Caller) -> None:
        """Refuse a stored caller whose client has been removed since, however long ago."""
        is_client = caller.issuer == self.network and caller.subject.startswith(CLIENT_PREFIX)
        if is_client and caller.subject not in self.clients:
            raise RefusedError("The client that asked for this task was removed.", status=403)

    def client_of(self, caller: Caller) -> ClientRecord | None:
        return self.clients.get(caller.subject) if caller.issuer == self.network else None

    def name_of(self, caller: Caller) -> str:
        """A client's name, and anyone else's subject."""
        return client.name if (client := self.client_of(caller)) else caller.subject

    def present(self, caller: Caller) -> Caller:
        """A stored caller with the rights that their client has now, and no new scope.

        Only a client's rights are known here, so anyone else keeps those that were stored.
        """
        self.check_standing(caller)
        if (client := self.client_of(caller)) is None or caller.actors:
            return caller
        now_is = self.caller(client)
        return now_is.model_copy(update={"scopes": tuple(filter(now_is.has, caller.scopes))})

    def client_with_secret(self, secret: str) -> ClientRecord | None:
        given = digest(secret)
        return next((each for each in self.clients.values() if each.has_digest(given)), None)

    def find_client(self, name_or_id: str) -> ClientRecord:
        names = {client.name: client for client in self.clients.values()}
        if found := self.clients.get(name_or_id) or names.get(name_or_id):
            return found
        name = name_or_id[:100]
        raise RefusedError(f"There is no client {name!r}{suggest(name, names)}.", status=404)

    def with_address(self, address: str, public_url: str) -> Self:
        address = canonical(address)
        others = [item for item in self.addresses.items() if item[0] != address]
        addresses = dict([*others[-_ADDRESSES_KEPT:], (address, public_url)])
        return self.model_copy(update={"addresses": addresses})

    def with_client(self, client: ClientRecord) -> Self:
        if any(other.name == client.name for other in self.clients.values()):
            message = f"There is already a client {client.name!r}. Remove it, or pick another name."
            raise RefusedError(message, status=409)
        return self.model_copy(update={"clients": self.clients | {client.client_id: client}})

    def with_changed(self, name_or_id: str, change: Callable[[ClientRecord], ClientRecord]) -> Self:
        client = change(self.find_client(name_or_id))
        return self.model_copy(update={"clients": self.clients | {client.client_id: client}})

    def without_client(self, client_id: str) -> Self:
        clients = {key: client for key, client in self.clients.items() if key != client_id}
        without = self.model_copy(update={"clients": clients})
        return without.with_revoked(client_id, now() + LONGEST_TOKEN)

    def with_revoked(self, identifier: str, until: datetime) -> Self:
        revoked = self._still_revoked() | {digest(identifier): until}
        return self.model_copy(update={"revoked": revoked})

    def rotated(self, vault: Vault, *, revoke: bool) -> Self:
        """Sign with the next key. The old ones verify on, unless `revoke` drops them all."""
        keys = [SigningKey.generate(vault, "current")] if revoke else self._advanced(vault)
        return self.model_copy(update={"keys": (*keys, SigningKey.generate(vault, "next"))})

    def _advanced(self, vault: Vault) -> list[SigningKey]:
        keys = [key for key in self.keys if key.state == "retired" and not _is_spent(key)]
        retired = {"state": "retired", "sealed": "", "since": now()}
        keys.append(self.signing_key.model_copy(update=retired))
        following = next(key for key in self.keys if key.state == "next")
        # Sealing it afresh moves it under the current secret key.
        sealed = vault.seal(vault.open(bytes.fromhex(following.sealed))).hex()
        current = {"state": "current", "sealed": sealed, "since": now()}
        return [*keys, following.model_copy(update=current)]

    def _still_revoked(self) -> dict[str, datetime]:
        moment = now()
        return {key: until for key, until in self.revoked.items() if until > moment}


def _is_spent(key: SigningKey) -> bool:
    return key.state == "retired" and key.since + LONGEST_TOKEN < now()
