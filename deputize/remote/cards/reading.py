"""Reading a card of any version into the form of A2A 1.0. Nothing here makes a request."""

import json
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from a2a.types import a2a_pb2 as pb

from deputize.errors import ConfigError
from deputize.files import decode
from deputize.protocol import SPOKEN
from deputize.remote.cards import addresses
from deputize.remote.cards.coercing import fill
from deputize.remote.cards.upgrading import Json, upgrade
from deputize.remote.errors import CardError
from deputize.settings.limits import MIB
from deputize.yaml_file import YamlFile

_MOST_NOTES = 20


@dataclass(frozen=True)
class Reading:
    card: pb.AgentCard
    repairs: list[str]
    """What was unambiguously wrong, and has been put right."""
    warnings: list[str]
    """What may keep the agent from being called."""


def parse_card(raw: bytes, limit: int) -> Json:
    """The JSON object in a card's bytes, however they were saved."""
    if len(raw) > limit:
        raise CardError(f"The card is larger than the limit of {limit:,} bytes (max_card_bytes).")
    wide = json.detect_encoding(raw)
    text = raw.decode(wide, "replace") if wide.endswith(("-le", "-be")) else decode(raw)
    try:
        document = json.loads(text.lstrip("\ufeff").rstrip("\x00\x1a"), strict=False)
    except json.JSONDecodeError as error:
        kind = {"<": "it is HTML or XML", "": "it is empty"}.get(text.lstrip()[:1])
        reason = kind or f"{error.msg} at line {error.lineno}, column {error.colno}"
        raise CardError(f"The card is not JSON: {reason}.") from None
    except (ValueError, RecursionError):
        raise CardError("The card is nested too deeply, or holds too long a number.") from None
    if not isinstance(document, dict):
        raise CardError("The card must be a JSON object.")
    return document


def load_card(path: Path, limit: int) -> Json:
    """The object in a card's file, which is JSON unless its name says YAML."""
    try:
        with path.open("rb") as file:
            raw = file.read(limit + 1)
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}.") from error
    if path.suffix.lower() in (".yaml", ".yml") and len(raw) <= limit:
        raw = json.dumps(YamlFile(path).data, default=str).encode()
    return parse_card(raw, limit)


def read_own_card(path: Path) -> pb.AgentCard:
    """The card of an agent that we host. It needs no address, since hosting gives it one."""
    card = pb.AgentCard()
    try:
        fill(card, upgrade(load_card(path, MIB), []), "", [])
        _complete(card, [])
    except CardError as error:
        raise ConfigError(f"{path}: {str(error).rstrip('.')}.") from None
    return card


def read_card(document: Json, *, address: str | None = None) -> Reading:
    """Repair what is unambiguous, and name the field otherwise.

    `address` is the one that the agent was registered by, to stand in for one that is not its own.
    """
    card = pb.AgentCard()
    repairs: list[str] = []
    warnings: list[str] = []
    try:
        fill(card, upgrade(document, repairs), "", repairs)
        _complete(card, repairs)
        _settle(card, address, warnings)
    except CardError as error:
        raise CardError(f"The card cannot be used: {error}.") from None
    except RecursionError:
        raise CardError("The card is nested too deeply.") from None
    if nulls := _nulls(document):
        repairs.append(f"{', '.join(nulls[:8])}: read null as absent")
    return Reading(card, _brief(repairs), _brief(warnings + cautions(card)))


def cautions(card: pb.AgentCard) -> list[str]:
    """Why an agent whose card can be read may still not be callable."""
    found = [
        f"It requires the extension {uri[:200]!r}, which we do not speak."
        for uri in foreign_extensions(card)
    ]
    if addresses.choose(card) is None:
        reasons = dict.fromkeys(map(addresses.obstacle, card.supported_interfaces))
        found.append(f"It cannot be called: {'; '.join(map(str, list(reasons)[:3]))}.")
    elif all(each.protocol_version == "0.1" for each in card.supported_interfaces):
        found.append(
            "It is a card of A2A 0.1, whose wire version we do not speak. "
            "Calls work only if the agent also has the methods of 0.2 or later."
        )
    return found


def foreign_extensions(card: pb.AgentCard) -> list[str]:
    required = (each.uri for each in card.capabilities.extensions if each.required)
    return [uri for uri in required if uri not in SPOKEN]


def slug(text: str) -> str:
    """A name fit for a plan, a path and a prompt: letters of any script, digits and hyphens."""
    return "-".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).lower()))[:64].strip(
        "-"
    )


def _complete(card: pb.AgentCard, repairs: list[str]) -> None:
    card.name = card.name.strip()
    if not card.name:
        raise CardError("it has no name")
    if not card.version:
        card.version = "0.0.0"
        repairs.append("version: missing; using 0.0.0")
    if not card.description:
        card.description = card.name
        repairs.append("description: missing; using the name")
    for field, modes in (
        ("Input", card.default_input_modes),
        ("Output", card.default_output_modes),
    ):
        if not modes:
            modes.append("text/plain")
            repairs.append(f"default{field}Modes: missing; using text/plain")
    for index, skill in enumerate(card.skills):
        skill.id = skill.id.strip()
        if not skill.id:
            skill.id = slug(skill.name)
            repairs.append(f"skills[{index}].id: missing; made from the name")
        if not skill.id:
            raise CardError(f"skills[{index}] has neither an id nor a name")
        skill.name = skill.name or skill.id


def _settle(card: pb.AgentCard, address: str | None, warnings: list[str]) -> None:
    """Make each address callable. A bad one is left out, as long as a good one remains."""
    usable, faults = [], []
    for interface in card.supported_interfaces:
        try:
            if not interface.url.strip():
                continue
            if interface.protocol_binding in ("JSONRPC", "HTTP+JSON", "GRPC"):
                addresses.settle(interface, address, warnings)
            usable.append(interface)
        except CardError as error:
            faults.append(error)
    if not usable:
        raise faults[0] if faults else CardError("it has no URL, in `url` or `supportedInterfaces`")
    warnings += [f"An interface was left out: {fault}." for fault in faults]
    del card.supported_interfaces[:]
    card.supported_interfaces.extend(usable)


def _nulls(document: Json) -> list[str]:
    names: set[str] = set()
    unvisited: list[Any] = [document]
    while unvisited:
        match unvisited.pop():
            case dict() as holder:
                names.update(name[:40] for name, value in holder.items() if value is None)
                unvisited += holder.values()
            case list() as items:
                unvisited += items
    return sorted(name for name in names if name.isidentifier())


def _brief(notes: list[str]) -> list[str]:
    notes = [note[:400] for note in dict.fromkeys(notes)]
    extra = len(notes) - _MOST_NOTES
    return [*notes[:_MOST_NOTES], f"and {extra} more"] if extra > 0 else notes
