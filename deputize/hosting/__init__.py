"""The A2A server that every service runs on: the gate, HTTP, gRPC, the handler and the card."""

from deputize.hosting.api import NO_STORE, caller_of, private_json, read_body, read_query
from deputize.hosting.card import Cards, address_cards, describe
from deputize.hosting.gate import KeyedRoute, open_path
from deputize.hosting.server import serve
from deputize.hosting.service import Service, WebHost
from deputize.hosting.streams import EventStream

__all__ = [
    "NO_STORE",
    "Cards",
    "EventStream",
    "KeyedRoute",
    "Service",
    "WebHost",
    "address_cards",
    "caller_of",
    "describe",
    "open_path",
    "private_json",
    "read_body",
    "read_query",
    "serve",
]
