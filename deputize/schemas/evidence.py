"""What a tool was asked, what it returned, and the citations among those calls."""

import re
import unicodedata
from collections.abc import Iterable

from pydantic import JsonValue

from deputize.schemas.base import Schema

_NUMBER = re.compile(r"\d+(?:\.\d+|,\d+)*")


class Evidence(Schema):
    """One tool call. The runtime records it; a model never writes one."""

    tool: str
    arguments: dict[str, JsonValue] = {}
    result: str
    failed: bool = False
    """The result is an error message."""
    refused: bool = False
    """The policy or a person did not let it run. It has `failed` as well."""
    acted: bool = False
    """The tool can change something, so its result may confirm an action."""


class Citation(Schema):
    source: str
    """The file, with the page or the heading."""
    quotation: str
    passage: str
    """The text in which the quotation was found."""


def citations(evidence: Iterable[Evidence]) -> list[Citation]:
    """What the `cite` tool found. Its result is `[SOURCE]` on one line, and then the passage."""
    found = {}
    for call in evidence:
        if call.tool == "cite" and not call.failed:
            label, _, passage = call.result.partition("\n")
            source = label.removeprefix("[").removesuffix("]")
            quotation = str(call.arguments.get("quotation", ""))
            found[source, quotation] = Citation(source=source, quotation=quotation, passage=passage)
    return list(found.values())


def quotes(text: str, quotation: str) -> bool:
    """Whether a text holds a quotation, whatever their spacing, case, quote marks and dashes.

    It may not begin or end inside a number: "37 crowns" is not in "137 crowns".
    """
    wanted = comparable(quotation).strip(".,;:-\N{IDEOGRAPHIC FULL STOP}")
    if not wanted or wanted not in comparable(text):
        return False
    # A full-width stop or comma parts two numbers with no space after it.
    spaced = unicodedata.normalize("NFKC", re.sub("[\uff0c\uff0e]", r"\g<0> ", text)).casefold()
    pieces = [char.translate(_COPIED) for char in spaced]
    places = [at for at, piece in enumerate(pieces) if piece]
    inside = {at for each in _NUMBER.finditer(spaced) for at in range(each.start() + 1, each.end())}
    held, at = "".join(pieces), -1
    while (at := held.find(wanted, at + 1)) >= 0:
        if inside.isdisjoint((places[at], places[at + len(wanted) - 1] + 1)):
            return True
    return False


def pieces_of(text: str) -> set[bytes]:
    """Every run of four bytes, which is part of a word in any script."""
    raw = text.casefold().encode()
    return {raw[at : at + 4] for at in range(len(raw) - 3)}


def comparable(text: str) -> str:
    """A text without the differences that copying it may bring."""
    return unicodedata.normalize("NFKC", text).casefold().translate(_COPIED)


class _Copied(dict[int, str]):
    """A table for `str.translate` that is filled as characters are met."""

    def __missing__(self, code: int) -> str:
        char = chr(code)
        kind = unicodedata.category(char)
        if char.isspace() or char in "\"'`*\u201a\u201e" or kind in ("Pi", "Pf", "Cf"):
            char = ""
        return self.setdefault(code, "-" if kind == "Pd" else char)


_COPIED = _Copied()
