"""Keeping an agent's address and credentials out of what is passed on from it."""

import re
from collections.abc import Iterable
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

from a2a.types import a2a_pb2 as pb
from google.protobuf.message import Message

# A shorter secret would also match ordinary words.
_SHORTEST_SECRET = 8
_HIDDEN = "***"


class Concealer:
    """Replaces `secrets` with stars, and the addresses in `urls` with the words `instead`."""

    def __init__(self, urls: Iterable[str], secrets: Iterable[str], instead: str) -> None:
        self._instead = instead
        self._secrets = [each for each in secrets if len(each) >= _SHORTEST_SECRET]
        places = {place for url in urls if (place := _place(url))}
        self._clues = [each.lower().encode() for each in (*self._secrets, *places)]
        named = "|".join(map(re.escape, sorted(places, key=len, reverse=True))) or "(?!)"
        self._places = re.compile(
            rf"(?:https?://|grpcs?://|(?<![\w.-]))(?:{named})(?![\w-]|\.\w)(?::\d+)?", re.IGNORECASE
        )

    def text(self, text: str, *, addresses: bool = True) -> str:
        for secret in self._secrets:
            text = text.replace(secret, _HIDDEN)
        return self._places.sub(lambda _: self._instead, text) if addresses else text

    def apply(self, message: Message, *, output: bool = False) -> None:
        """Edit every string in a message.

        In `output` the parts' contents lose only secrets: an answer may well cite its agent's site.
        A file's URL keeps its address everywhere, since it is of no use without.
        """
        serialized = message.SerializeToString().lower()
        if any(clue in serialized for clue in self._clues):
            self._edit(message, addresses=True, output=output)

    def _edit(self, message: Message, *, addresses: bool, output: bool) -> None:
        for field, value in message.ListFields():
            kept = isinstance(message, pb.Part) and (
                field.name == "url" or (output and field.name != "metadata")
            )
            here = addresses and not kept
            if isinstance(value, str):
                setattr(message, field.name, self.text(value, addresses=here))
            elif isinstance(value, bytes):
                for secret in self._secrets:
                    value = value.replace(secret.encode(), _HIDDEN.encode())
                setattr(message, field.name, value)
            elif isinstance(value, Message):
                self._edit(value, addresses=here, output=output)
            elif not isinstance(value, int | float):
                self._edit_each(value, addresses=here, output=output)

    def _edit_each(self, values: Any, *, addresses: bool, output: bool) -> None:
        for key in list(values) if hasattr(values, "keys") else range(len(values)):
            if isinstance(values[key], str):
                values[key] = self.text(values[key], addresses=addresses)
            else:
                self._edit(values[key], addresses=addresses, output=output)


def _place(url: str) -> str:
    """What gives a URL's server away. A name such as `weather` does so only with its port."""
    try:
        parts = urlsplit(url if "://" in url else f"//{url}")
        host, netloc = parts.hostname or "", parts.netloc.lower()
    except ValueError:
        return ""
    try:
        shared = ip_address(host).is_loopback or ":" in host
    except ValueError:
        shared = "." not in host
    if not shared:
        return host
    return netloc if netloc != host else host and f"{parts.scheme}://{host}"
