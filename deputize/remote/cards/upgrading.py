"""Rewriting the shapes of A2A 0.1 to 0.3, and common slips, into that of 1.0."""

import json
import re
from typing import Any

from deputize.remote.errors import CardError

Json = dict[str, Any]

_BINDINGS = {
    "JSONRPC": "JSONRPC",
    "JSONRPC20": "JSONRPC",
    "HTTPJSON": "HTTP+JSON",
    "REST": "HTTP+JSON",
    "GRPC": "GRPC",
}
_SCHEME_KEYS = {
    "apikey": "apiKeySecurityScheme",
    "http": "httpAuthSecurityScheme",
    "oauth2": "oauth2SecurityScheme",
    "openidconnect": "openIdConnectSecurityScheme",
    "mutualtls": "mtlsSecurityScheme",
}
_CAPABILITIES = {
    name.lower(): name for name in ("streaming", "pushNotifications", "extendedAgentCard")
}


def upgrade(document: Json, repairs: list[str]) -> Json:
    """A copy in the shape of 1.0. Values of the wrong type are left for `coercing` to judge."""
    card = fields(document)
    card["supportedInterfaces"] = _interfaces(card, repairs)
    if isinstance(card.get("provider"), str):
        card["provider"] = {"organization": card["provider"]}
        repairs.append("provider: read a plain string as the organization")
    if isinstance(names := card.get("capabilities"), list):
        known = (_CAPABILITIES.get(_letters(name).lower()) for name in names)
        card["capabilities"] = dict.fromkeys(filter(None, known), True)
        repairs.append("capabilities: read a list of names as flags")
    if isinstance(card.setdefault("capabilities", {}), dict):
        card["capabilities"] = fields(card["capabilities"])
        if "supportsAuthenticatedExtendedCard" in card:
            extended = card["supportsAuthenticatedExtendedCard"]
            card["capabilities"].setdefault("extendedAgentCard", extended)
    if "authentication" in card and "securitySchemes" not in card:
        card["securitySchemes"] = _authentication(card["authentication"], repairs)
        card["security"] = [{name: []} for name in card["securitySchemes"]]
    if isinstance(schemes := card.get("securitySchemes"), dict):
        card["securitySchemes"] = _schemes(schemes, repairs)
    _requirements(card)
    if isinstance(skills := card.get("skills"), list):
        card["skills"] = [_skill(skill, repairs) for skill in skills]
    return card


def fields(data: Json) -> Json:
    """An object's fields by their camelCase names, without those that are null."""
    return {_camel(key): value for key, value in data.items() if value is not None}


def _interfaces(card: Json, repairs: list[str]) -> list[Json]:
    label = _version(card.get("protocolVersion"))
    if listed := card.get("supportedInterfaces"):
        place, version = "supportedInterfaces", "1.0"
        if label.startswith("0.") and "url" not in card:
            repairs.append(f"protocolVersion: it says {label}, but the card has the shape of 1.0")
    else:
        place, version = "additionalInterfaces", label or _version_by_shape(card, repairs)
        if label.startswith("1."):
            repairs.append(f"protocolVersion: it says {label}, but the card has the shape of 0.3")
            version = "0.3"
        listed = card.get(place, [])
        if card.get("url") and isinstance(listed, list):
            if not isinstance(card["url"], str):
                raise CardError("url must be text")
            listed = [{"url": card["url"], "transport": card.get("preferredTransport")}, *listed]
    listed = [listed] if isinstance(listed, dict) else listed
    if not isinstance(listed, list) or not all(isinstance(each, dict) for each in listed):
        raise CardError(f"{place} must be a list of objects")
    interfaces = (_interface(fields(each), version, repairs) for each in listed)
    return list({json.dumps(each, sort_keys=True): each for each in interfaces}.values())


def _version_by_shape(card: Json, repairs: list[str]) -> str:
    version = "0.1" if "authentication" in card and "securitySchemes" not in card else "0.3"
    repairs.append(f"protocolVersion: missing; took {version} from the card's shape")
    return version


def _interface(data: Json, version: str, repairs: list[str]) -> Json:
    name = data.get("protocolBinding") or data.get("transport") or "JSONRPC"
    binding = _BINDINGS.get(_letters(name).upper(), name)
    if binding != name:
        repairs.append(f"transport: read {name!r} as {binding}")
    return {
        "url": data.get("url", ""),
        "protocolBinding": binding,
        "protocolVersion": _version(data.get("protocolVersion")) or version,
        "tenant": data.get("tenant", ""),
    }


def _version(label: Any) -> str:
    """Major.Minor, which is all that counts (specification, 3.6)."""
    text = "" if label is None else str(label).strip()
    found = re.match(r"[vV]?(\d{1,4})(?:\.(\d{1,4}))?", text)
    return f"{int(found[1])}.{int(found[2] or 0)}" if found else ""


def _authentication(legacy: Any, repairs: list[str]) -> Json:
    entries = legacy if isinstance(legacy, list) else [legacy]
    schemes: Json = {}
    for entry in entries:
        entry = entry if isinstance(entry, dict) else {"schemes": entry}
        names = entry.get("schemes") or entry.get("type") or []
        details = _embedded(entry.get("credentials"))
        for name in map(str, names if isinstance(names, list) else [names]):
            if scheme := _legacy_scheme(_letters(name).lower(), details):
                schemes[name] = scheme
    repairs.append("authentication: read this field of A2A 0.1 as securitySchemes")
    return schemes


def _legacy_scheme(kind: str, details: Json) -> Json | None:
    if kind in ("", "public", "none"):
        return None
    if kind == "apikey":
        return {"type": kind, "in": details.get("in", "header"), "name": details.get("name")}
    if kind in ("oauth2", "oauth"):
        flow = "authorizationCode" if "authorizationUrl" in details else "clientCredentials"
        return {"type": "oauth2", "flows": {flow: details} if "tokenUrl" in details else {}}
    return {"type": "http", "scheme": kind}


def _embedded(credentials: Any) -> Json:
    try:
        value = json.loads(credentials) if isinstance(credentials, str) else credentials
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def _schemes(schemes: Json, repairs: list[str]) -> Json:
    upgraded = {}
    for name, scheme in schemes.items():
        if not isinstance(scheme, dict) or fields(scheme).keys() & _SCHEME_KEYS.values():
            upgraded[name] = scheme
        elif key := _SCHEME_KEYS.get(_letters(scheme.get("type", name)).lower()):
            upgraded[name] = {key: {"location": scheme.get("in"), **scheme}}
        elif name in _SCHEME_KEYS.values():
            upgraded[name] = {name: scheme}
            repairs.append(f"securitySchemes: took the name {name!r} as the scheme's type")
        else:
            repairs.append(f"securitySchemes: left out {name!r}, whose type is unknown")
    return upgraded


def _requirements(holder: Json) -> None:
    listed = holder.get("securityRequirements") or holder.get("security")
    if isinstance(listed, list):
        holder["securityRequirements"] = [_requirement(each) for each in listed]


def _requirement(data: Any) -> Any:
    if not isinstance(data, dict):
        return data
    schemes = data["schemes"] if isinstance(data.get("schemes"), dict) else data
    return {
        "schemes": {
            name: scopes if isinstance(scopes, dict) else {"list": scopes}
            for name, scopes in schemes.items()
        }
    }


def _skill(skill: Any, repairs: list[str]) -> Any:
    if isinstance(skill, str):
        repairs.append("skills: read a plain string as a skill's id")
        return {"id": skill, "name": skill}
    if isinstance(skill, dict):
        skill = fields(skill)
        _requirements(skill)
    return skill


def _camel(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])_([a-z])", lambda found: found[1].upper(), name)


def _letters(name: Any) -> str:
    return re.sub(r"[^A-Za-z0-9]", "", str(name))
