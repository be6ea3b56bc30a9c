"""The A2A server that every service runs on: the gate, HTTP, gRPC, the handler and the card."""

from deputize.hosting.card import Cards, address_cards, describe
from deputize.hosting.gate import KeyedRoute, open_path
from deputize.hosting.server import serve
from deputize.hosting.service import Service, WebHost
from deputize.hosting.streams import EventStream

__all__ = [
    "Cards",
    "EventStream",
    "KeyedRoute",
    "Service",
    "WebHost",
    "address_cards",
    "describe",
    "open_path",
    "serve",
]
