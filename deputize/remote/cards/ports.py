"""A card that names another port than the one that it was found at.

That may be right. More often it is the port inside a container, or a framework's default that
nobody changed, where nothing listens or another agent does.
"""

import asyncio

import httpx
from a2a.types import a2a_pb2 as pb

from deputize.errors import RemoteError
from deputize.remote.cards.addresses import choose, under
from deputize.remote.cards.finding import find_card
from deputize.remote.cards.reading import read_card
from deputize.remote.errors import BlockedError, NotDeliveredError
from deputize.remote.guard import may_be_loopback
from deputize.remote.outbound import Outbound, origin_of

_SECONDS = 2


def other_port(card: pb.AgentCard, address: str) -> str | None:
    """The URL that a card would be called at, if that is another port of the address's host."""
    interface = choose(card)
    if interface is None or interface.protocol_binding == "GRPC":
        return None
    _, host, port = origin_of(httpx.URL(interface.url))
    _, home, home_port = origin_of(httpx.URL(address))
    same_host = host == home or (may_be_loopback(host) and may_be_loopback(home))
    return interface.url if same_host and port != home_port else None


async def is_there(card: pb.AgentCard, url: str, outbound: Outbound) -> bool | None:
    """Whether the card's agent is at a URL. None if something listens there and does not say."""
    try:
        async with asyncio.timeout(_SECONDS):
            fetched = await find_card(url, outbound)
        there = await asyncio.to_thread(read_card, fetched.document, address=fetched.address)
    except BlockedError:
        return None
    except NotDeliveredError as error:
        return None if error.busy else False
    except (RemoteError, TimeoutError):
        return None
    if there.card.name == card.name:
        return True
    return False if any(each.url == url for each in there.card.supported_interfaces) else None


def move_to(card: pb.AgentCard, url: str, address: str) -> None:
    """Have what a card offers at the origin of `url` called at the address instead."""
    origin = origin_of(httpx.URL(url))
    for each in card.supported_interfaces:
        over_http = each.url.startswith("http") and each.protocol_binding != "GRPC"
        if over_http and origin_of(httpx.URL(each.url)) == origin:
            each.url = under(address, each.url)
