"""Decides whether a token is good, given what its issuer has published. No I/O."""

import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Self

from joserfc import jws
from joserfc.errors import JoseError
from joserfc.jwk import JWKRegistry, Key
from pydantic import ConfigDict, Field, ValidationError

from deputize.auth.addresses import same_address
from deputize.auth.caller import ORCHESTRATOR, SCOPES, Caller
from deputize.auth.providers import Dialect, dialect_of
from deputize.auth.records import NETWORK_PREFIX, digest
from deputize.errors import RefusedError, explain
from deputize.schemas.base import Schema
from deputize.settings import Settings

_ALGORITHMS = (
    *("ES256", "ES384", "ES512", "RS256", "RS384", "RS512", "PS256", "PS384", "PS512"),
    *("EdDSA", "Ed25519"),
)
_REGISTRY = jws.JWSRegistry(algorithms=_ALGORITHMS, strict_check_header=False)
_REGISTRY.max_header_length = 8192
_MAX_TOKEN_LENGTH = 32 * 1024
# An issuer's clock may run ahead of ours. Expiry gets no such allowance: clients refresh early.
_SKEW_SECONDS = 60
# What joserfc lets through when a header holds values of the wrong type.
_MALFORMED = (JoseError, ValueError, TypeError, KeyError, AttributeError, RecursionError)

_Identifier = Annotated[str, Field(min_length=1, max_length=1000, pattern=r"^[^\x00-\x1f]*$")]


def invalid(reason: str) -> RefusedError:
    return RefusedError(f"The token {reason}.", status=401)


class _Actor(Schema):
    sub: _Identifier = ""
    act: "_Actor | None" = None


class Claims(Schema):
    model_config = ConfigDict(extra="allow")

    iss: _Identifier
    sub: _Identifier
    aud: str | list[str] = []
    exp: float
    nbf: float = 0
    jti: str = ""
    act: _Actor | None = None

    def values(self, name: str) -> list[str]:
        """The values of a claim, which may be a string, a list, or nested as `a.b`."""
        value: Any = self.model_extra or {}
        for part in [name] if name in value else name.split("."):
            value = value.get(part) if isinstance(value, dict) else None
        if isinstance(value, str):
            # Only a scope is a list of words. "former admin" as a role must not count as "admin".
            return value.split() if name in ("scope", "scp") else [value]
        return [each for each in value if isinstance(each, str)] if isinstance(value, list) else []


@dataclass(frozen=True)
class Token:
    """A token that has been read, and is not yet believed."""

    signed: jws.CompactSignature
    claims: Claims

    @classmethod
    def parse(cls, text: str) -> Self:
        if len(text) > _MAX_TOKEN_LENGTH:
            raise invalid("is too long")
        try:
            signed = jws.extract_compact(text.encode("ascii"), registry=_REGISTRY)
            algorithm = signed.protected["alg"]
        except _MALFORMED as error:
            raise invalid("is not a signed JWT") from error
        if algorithm not in _ALGORITHMS:
            raise invalid("is not signed with a public-key algorithm")
        try:
            return cls(signed, Claims.model_validate_json(signed.payload))
        except ValidationError as error:
            raise invalid(f"has unusable claims ({explain(error)})") from error

    @property
    def kid(self) -> object:
        return self.signed.protected.get("kid")

    def require_audience(self, names: Sequence[str], dialect: Dialect) -> None:
        addressees = dialect.addressees(dict(self.claims))
        if not any(same_address(each, name) for each in addressees for name in names):
            raise invalid(f"is for another service: its audience must be {names[0]}")

    def require_access(self, dialect: Dialect, client_id: str | None) -> None:
        """Refuse a provider's ID token, which says who signed in and permits nothing."""
        if not dialect.is_access_token(dict(self.claims), client_id):
            raise invalid("is not an access token; an ID token cannot be used")


@dataclass(frozen=True)
class Published:
    """What one issuer says about its tokens at one time."""

    names: Collection[str]
    keys: list[Key]
    network: str | None = None
    """Set if the issuer is a Deputize network."""
    revoked: Collection[str] = field(default_factory=frozenset)
    provider: str = ""
    """An identity provider's first name. Its people own their tasks under that one."""

    @classmethod
    def by_network(cls, key_set: Mapping[str, Any]) -> Self:
        network = key_set["network"]
        if not network.startswith(NETWORK_PREFIX) or "#" in network:
            raise ValueError("not a network's name")
        names = {network, *key_set["issuers"]}
        return cls(names, _read_keys(key_set), network, frozenset(key_set["revoked"]))

    @classmethod
    def by_provider(cls, issuer: str, key_set: Mapping[str, Any]) -> Self:
        return cls({issuer}, _read_keys(key_set), provider=issuer)

    def joined(self, other: "Published") -> Self:
        return replace(self, names={*self.names, *other.names}, keys=self.keys + other.keys)

    def keys_for(self, token: Token) -> list[Key]:
        return [key for key in self.keys if token.kid in (None, key.kid)]

    def check(self, token: Token, kind: str = "at+jwt") -> None:
        """Refuse a token that this issuer did not sign, or that is not in force."""
        claims, now = token.claims, time.time()
        if claims.iss not in self.names:
            raise invalid("is from an issuer that this service does not trust")
        if not any(_verifies(token, key) for key in self.keys_for(token)):
            raise invalid("is not signed by a key of its issuer")
        if self.network and token.signed.protected.get("typ") != kind:
            raise invalid("is not an access token")
        if claims.exp <= now:
            raise invalid("has expired")
        if claims.nbf > now + _SKEW_SECONDS:
            raise invalid("is not valid yet")
        parties = (claims.jti, claims.sub, *_actors(claims.act))
        if any(digest(party) in self.revoked for party in parties):
            raise invalid("has been revoked")

    def caller(
        self, token: Token, names: Sequence[str], settings: Settings, resource: str = ""
    ) -> Caller:
        """Who a token speaks for, if it is good and is meant for the service of these names.

        `resource` is the request's path, if a token may also be meant for that alone.
        """
        self.check(token)
        claims = token.claims
        narrower = [names[0] + resource] if resource else []
        if self.network is None:
            dialect = dialect_of(settings.oidc_provider)
            token.require_access(dialect, settings.oidc_client_id)
            whole = dialect.spellings(dialect.audience(settings, names[0]))
            token.require_audience([*whole, *narrower], dialect)
            return Caller(
                issuer=self.provider,
                subject=claims.sub,
                scopes=_mapped(claims, settings),
                roles=_roles(claims, settings.oidc_role_claims),
            )
        token.require_audience([*names, *narrower], Dialect())
        limited = "agents" in (claims.model_extra or {})
        return Caller(
            issuer=self.network,
            subject=claims.sub,
            scopes=tuple(scope for scope in SCOPES if scope in claims.values("scope")),
            agents=tuple(claims.values("agents")) if limited else None,
            actors=_actors(claims.act),
            roles=_roles(claims, ["roles"]),
        )


def is_hop(caller: Caller) -> bool:
    """Whether an orchestrator made this request, for a run that it had already admitted."""
    return caller.actors[:1] == (ORCHESTRATOR,)


def _actors(actor: _Actor | None) -> tuple[str, ...]:
    return (actor.sub, *_actors(actor.act)) if actor else ()


def _mapped(claims: Claims, settings: Settings) -> tuple[str, ...]:
    held = {value for name in settings.oidc_claims for value in claims.values(name)}
    if mapping := settings.oidc_scopes:
        held = {scope for value in held | {"*"} for scope in mapping.get(value, ())}
    return tuple(scope for scope in SCOPES if scope in held)


def _roles(claims: Claims, names: Sequence[str]) -> tuple[str, ...]:
    return tuple(sorted({role for name in names for role in claims.values(name) if role}))


def _verifies(token: Token, key: Key) -> bool:
    try:
        return jws.validate_compact(token.signed, key, registry=_REGISTRY)
    except _MALFORMED:
        return False


def _read_keys(key_set: Mapping[str, Any]) -> list[Key]:
    keys = []
    for each in key_set["keys"]:
        try:
            if each["kty"] != "oct":
                keys.append(JWKRegistry.import_key(each))
        except _MALFORMED:
            continue  # RFC 7517, 5: a key that is not understood is passed over.
    return keys
