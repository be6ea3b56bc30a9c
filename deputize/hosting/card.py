"""A service's Agent Card: what the agent says of itself, and what is really served."""

import hashlib
import json
from email.utils import formatdate
from urllib.parse import urlsplit

from a2a.server.request_handlers.response_helpers import agent_card_to_dict
from a2a.types import a2a_pb2 as pb
from a2a.utils.constants import VERSION_HEADER
from google.protobuf.json_format import MessageToDict
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from deputize.auth.addresses import authority
from deputize.auth.card import declare_security, sign_card
from deputize.hosting.addresses import CARD_PATHS
from deputize.hosting.service import Service
from deputize.protocol import REPEATS
from deputize.remote.cards import read_own_card
from deputize.remote.cards.reading import slug
from deputize.settings import Settings

_MAX_AGE_SECONDS = 300


def requested_version(request: Request) -> str:
    """It may come as a parameter in place of the header (3.6.1)."""
    return request.headers.get(VERSION_HEADER) or request.query_params.get(VERSION_HEADER, "")


def describe(service: Service, settings: Settings, url: str, grpc_port: int | None) -> pb.AgentCard:
    """Complete an agent's card. It may turn a capability off, but never claim an address."""
    card = _served(service.card, url, grpc_port)
    declare_security(card, settings, url, issues_tokens=service.issues_tokens)
    return card


def _served(own: pb.AgentCard, url: str, grpc_port: int | None) -> pb.AgentCard:
    card = pb.AgentCard()
    card.CopyFrom(own)
    card.ClearField("supported_interfaces")
    if not card.skills:
        card.skills.add(id=slug(card.name) or "agent", name=card.name, description=card.description)
    for skill in card.skills:
        _complete(skill)

    addresses = {"JSONRPC": f"{url}/", "HTTP+JSON": url}
    if grpc_port is not None:
        addresses["GRPC"] = authority(urlsplit(url).hostname or "", grpc_port)
    for version in ("1.0", "0.3"):
        for binding, address in addresses.items():
            card.supported_interfaces.add(
                url=address, protocol_binding=binding, protocol_version=version
            )

    capabilities = card.capabilities
    for capability in ("streaming", "push_notifications", "extended_agent_card"):
        if not capabilities.HasField(capability):
            setattr(capabilities, capability, True)
    if all(extension.uri != REPEATS for extension in capabilities.extensions):
        capabilities.extensions.add(
            uri=REPEATS, description="A repeated message gives the task that it already started."
        )
    return card


def _complete(skill: pb.AgentSkill) -> None:
    """JSON leaves an empty field out, and strict clients refuse a card that lacks these."""
    skill.ClearField("security_requirements")
    skill.description = skill.description or skill.name
    if not skill.tags:
        skill.tags.append(skill.id)


class Cards:
    """The public card, and the extended one for callers with a token. Both are signed."""

    def __init__(self, public: pb.AgentCard, extended: pb.AgentCard) -> None:
        self.public, self.extended = public, extended
        self._modified = formatdate(usegmt=True)
        self._bodies: dict[bool, bytes] = {}

    def routes(self) -> list[Route]:
        return [Route(path, self.serve, name="card") for path in CARD_PATHS]

    def _body(self, version: str) -> bytes:
        """A caller that names 1.0 gets just what was signed. Any other, 0.3's fields as well."""
        current = version.startswith("1.")
        if current not in self._bodies:
            fields = MessageToDict(self.public) if current else agent_card_to_dict(self.public)
            self._bodies[current] = json.dumps(fields, ensure_ascii=False).encode()
        return self._bodies[current]

    async def serve(self, request: Request) -> Response:
        body = self._body(requested_version(request))
        etag = f'"{hashlib.sha256(body).hexdigest()[:32]}"'
        headers = {
            "ETag": etag,
            "Last-Modified": self._modified,
            "Cache-Control": f"public, max-age={_MAX_AGE_SECONDS}",
            "Vary": VERSION_HEADER,
        }
        # If-None-Match, where it is given, decides alone (RFC 9110, 13.1.3).
        if (tags := request.headers.get("if-none-match")) is not None:
            unchanged = etag in tags or tags == "*"
        else:
            unchanged = request.headers.get("if-modified-since") == self._modified
        if unchanged:
            return Response(status_code=304, headers=headers)
        return Response(body, media_type="application/json", headers=headers)


def own_cards(service: Service, settings: Settings, url: str, grpc_port: int | None) -> Cards:
    public = describe(service, settings, url, grpc_port)
    extended = describe(service, settings, url, grpc_port)
    if settings.extended_card is not None:
        known = {skill.id for skill in public.skills}
        more = read_own_card(settings.extended_card).skills
        extended.skills.extend(skill for skill in more if skill.id not in known)
        for skill in extended.skills:
            _complete(skill)
        extended.capabilities.extended_agent_card = True
        public.capabilities.extended_agent_card = True
    sign_card(public, settings, url)
    sign_card(extended, settings, url)
    return Cards(public, extended)


def address_cards(own: pb.AgentCard, settings: Settings, url: str, issuer: str) -> Cards:
    """The cards of an agent that the service at `issuer` stands in for, with that one's tokens."""
    card = _served(own, url, None)
    declare_security(card, settings, issuer, issues_tokens=True)
    sign_card(card, settings, issuer)
    return Cards(card, card)
