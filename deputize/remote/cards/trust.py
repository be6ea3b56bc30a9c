"""Card signatures (specification, 8.4): which key vouches for a card, and for how much of it."""

import asyncio
import base64
import json
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx
from a2a.types import a2a_pb2 as pb
from google.protobuf.json_format import MessageToDict, ParseDict, ParseError
from joserfc import jwk, jws
from joserfc.errors import JoseError

from deputize.errors import ConfigError, RemoteError
from deputize.files import read_text
from deputize.remote.cards.upgrading import Json
from deputize.remote.errors import CardError
from deputize.remote.outbound import Outbound, read_body

# Asymmetric only: with HS256, whoever can check a card can forge one.
_ALGORITHMS = [family + bits for family in ("ES", "RS", "PS") for bits in ("256", "384", "512")]
_ALGORITHMS += ["EdDSA", "Ed25519"]
_PRIVATE = ("d", "p", "q", "dp", "dq", "qi", "oth", "key_ops")
_MOST_SIGNATURES = 4
_MOST_KEYS = 20
# a2a-sdk 0.3 signs a card without the values that its models have as defaults, in ASCII.
_DEFAULTS_OF_03 = {"protocolVersion": "0.3.0", "preferredTransport": "JSONRPC"}


@dataclass(frozen=True)
class Verified:
    document: Json
    """The card without whatever the signature leaves out. Read this one."""
    key: Json


def is_signed(document: Json) -> bool:
    return bool(_signatures(document))


def verify(document: Json, keys: Sequence[Json]) -> Verified | None:
    """Check a card against `keys`. A signature that names one of them and fails is an error."""
    named = False
    for signature, header in _signatures(document):
        kid = header.get("kid")
        for key in (key for key in keys if kid is None or key.get("kid") in (None, kid)):
            named = named or (kid is not None and key.get("kid") == kid)
            for covered, payload in _signed_forms(document):
                if _holds(signature, payload, key):
                    return Verified(covered | {"signatures": document["signatures"]}, key)
    if named:
        raise CardError("The card's signature is wrong: it was changed after it was signed.")
    return None


async def published_keys(document: Json, outbound: Outbound) -> list[Json]:
    """The keys at the addresses that a card's signatures name (`jku`), as far as they answer."""
    keys: list[Json] = []
    urls = [header.get("jku") for _, header in _signatures(document)]
    for url in dict.fromkeys(each for each in urls if isinstance(each, str)):
        with suppress(RemoteError, httpx.HTTPError, httpx.InvalidURL, ValueError, TimeoutError):
            async with asyncio.timeout(10), outbound.client.stream("GET", url) as response:
                with suppress(RecursionError):
                    body = await read_body(response.raise_for_status(), outbound.max_card_bytes)
                    keys += public_keys(json.loads(body))[:_MOST_KEYS]
    return keys


def read_key_file(path: Path) -> list[Json]:
    """The public keys in a JWK Set, a single JWK, or a PEM file."""
    text = read_text(path)
    try:
        if "-----BEGIN" not in text:
            return public_keys(json.loads(text))
        for kind in (jwk.ECKey, jwk.RSAKey, jwk.OKPKey):
            with suppress(JoseError, ValueError):
                return [dict(kind.import_key(text.strip()).as_dict(private=False))]
        raise ValueError("it is not an EC, RSA or Ed25519 key")
    except ValueError as error:
        raise ConfigError(f"{path} holds no usable key: {error}.") from None


def public_keys(data: Any) -> list[Json]:
    """The public halves of the keys in a JWK Set or a JWK. Raises ValueError if it has none."""
    listed = data.get("keys", [data]) if isinstance(data, dict) else data
    keys = []
    for each in listed if isinstance(listed, list) else ():
        if isinstance(each, dict) and each.get("kty") in ("EC", "RSA", "OKP"):
            with suppress(JoseError, ValueError, TypeError, KeyError):
                public = {name: value for name, value in each.items() if name not in _PRIVATE}
                keys.append(dict(jwk.import_key(public).as_dict()))
    if not keys:
        raise ValueError("expected a JWK Set with an EC, RSA or Ed25519 key")
    return keys


def _signatures(document: Json) -> list[tuple[Json, Json]]:
    listed, found = document.get("signatures"), []
    for each in listed[:_MOST_SIGNATURES] if isinstance(listed, list) else ():
        with suppress(ValueError, TypeError, KeyError, RecursionError):
            header = json.loads(base64.urlsafe_b64decode(each["protected"] + "=="))
            if isinstance(header, dict) and isinstance(each["signature"], str):
                found.append((each, header))
    return found


def _signed_forms(document: Json) -> Iterator[tuple[Json, bytes]]:
    """Signers differ in what they leave out. Each form comes with the card that it covers."""
    whole = {name: value for name, value in document.items() if name != "signatures"}
    with suppress(RecursionError, UnicodeError):
        yield whole, _canonical(whole)
        yield whole, _canonical(_pruned(whole))
        with suppress(ParseError, TypeError, ValueError):
            # A card in 1.0 may be served with fields of 0.3 beside those that were signed.
            typed = MessageToDict(ParseDict(whole, pb.AgentCard(), ignore_unknown_fields=True))
            yield typed, _canonical(_pruned(typed))
        brief = {name: v for name, v in whole.items() if _DEFAULTS_OF_03.get(name) != v}
        if isinstance(schemes := brief.get("securitySchemes"), dict):
            brief["securitySchemes"] = {name: _untyped(each) for name, each in schemes.items()}
        yield whole, _canonical(_pruned(brief), escaped=True)


def _untyped(scheme: Any) -> Any:
    return {k: v for k, v in scheme.items() if k != "type"} if isinstance(scheme, dict) else scheme


def _pruned(value: Any) -> Any:
    empty: tuple[Any, ...] = (None, "", [], {})
    if isinstance(value, dict):
        return {k: kept for k, v in value.items() if (kept := _pruned(v)) not in empty}
    if isinstance(value, list):
        return [kept for each in value if (kept := _pruned(each)) not in empty]
    return value


def _canonical(value: Any, *, escaped: bool = False) -> bytes:
    """RFC 8785, but for numbers so large or small that they are written with an exponent."""
    return json.dumps(_ordered(value), separators=(",", ":"), ensure_ascii=escaped).encode()


def _ordered(value: Any) -> Any:
    if isinstance(value, dict):
        return {k: _ordered(value[k]) for k in sorted(value, key=lambda k: k.encode("utf-16-be"))}
    if isinstance(value, list):
        return [_ordered(each) for each in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _holds(signature: Json, payload: bytes, key: Json) -> bool:
    encoded = base64.urlsafe_b64encode(payload).rstrip(b"=").decode()
    flattened: Any = {name: signature[name] for name in ("protected", "signature")}
    try:
        with warnings.catch_warnings(action="ignore"):  # Of EdDSA's newer name, which few use yet.
            jws.deserialize_json(
                flattened | {"payload": encoded}, jwk.import_key(key), registry=_registry(encoded)
            )
    except (JoseError, ValueError, TypeError, KeyError):
        return False
    return True


def _registry(payload: str) -> jws.JWSRegistry:
    registry = jws.JWSRegistry(algorithms=_ALGORITHMS, strict_check_header=False)
    # Its limits suit tokens. A card's size was limited when it was read.
    registry.max_payload_length, registry.max_header_length = len(payload), 16 * 1024
    return registry
