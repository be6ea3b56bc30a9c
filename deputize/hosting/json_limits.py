"""Refuses JSON that could not be stored as it was sent.

Most bodies are cleared by scanning, without being parsed a second time. JSON that is malformed
passes, so that each protocol answers with its own parse error.
"""

import json
import math
import re
from itertools import accumulate
from typing import Any

from deputize.errors import RefusedError

_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
_STEPS = {ord("["): 1, ord("{"): 1, ord("]"): -1, ord("}"): -1}
_SHAPES = bytes.maketrans(b"123456789E", b"000000000e")
# 2^53 has 16 digits, and a float overflows only with those or with an exponent.
_SUSPECTS = (b"0" * 16, b"0e", b"NaN", b"Infinity")
_ESCAPED_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")
_ENCODED_SURROGATE = re.compile(rb"\xed[\xa0-\xbf]")
_SURROGATE = re.compile("[\ud800-\udfff]")


class UncarriedError(RefusedError):
    """A value that protobuf, which has only doubles and UTF-8, would not give back."""

    def __init__(self, message: str, request_id: object) -> None:
        super().__init__(message, status=400)
        self.request_id = request_id if type(request_id) in (int, str) else None


class _Inexact(str):
    """Stands in the parsed document for a number that would be changed."""


def check_json(body: bytes, *, max_depth: int, max_values: int) -> None:
    encoding = json.detect_encoding(body)
    if not encoding.startswith("utf-8"):
        # Python's parser takes UTF-16 and UTF-32 too, so they are no way around the limits.
        try:
            body = body.decode(encoding, "surrogatepass").encode(errors="surrogatepass")
        except UnicodeDecodeError:
            return
    too_many = RefusedError(
        f"The JSON holds more than {max_values} values (DEPUTIZE_MAX_JSON_VALUES). "
        "Send large data as a file.",
        status=413,
    )
    unescaped = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    if unescaped.count(b'"') > 4 * max_values:
        raise too_many
    skeleton = b"".join(unescaped.split(b'"')[::2])
    brackets = skeleton.translate(None, _NOT_BRACKETS)
    if skeleton.count(b",") + len(brackets) // 2 > max_values:
        raise too_many
    if len(brackets) > max_depth and _is_deeper(brackets, max_depth):
        raise RefusedError(
            f"The JSON nests more than {max_depth} levels deep (DEPUTIZE_MAX_JSON_DEPTH).",
            status=413,
        )
    shapes = skeleton.replace(b"true", b"").replace(b"false", b"").translate(_SHAPES)
    surrogates = _ESCAPED_SURROGATE.search(body) or _ENCODED_SURROGATE.search(body)
    if surrogates or any(suspect in shapes for suspect in _SUSPECTS):
        _check_values(body)


def _is_deeper(brackets: bytes, max_depth: int) -> bool:
    balanced = 2 * (brackets.count(b"[") + brackets.count(b"{")) == len(brackets)
    return balanced and max(accumulate(map(_STEPS.__getitem__, brackets))) > max_depth


def _check_values(body: bytes) -> None:
    try:
        document = json.loads(body, parse_int=_integer, parse_float=_float, parse_constant=_Inexact)
    except (ValueError, RecursionError):
        return
    request_id = None
    if isinstance(document, dict) and "jsonrpc" in document:
        # An id is echoed, never stored, so any integer that Python can print will do.
        request_id = document.get("id")
        if isinstance(request_id, _Inexact):
            whole = request_id.lstrip("-").isdigit() and len(request_id) < 400
            request_id = document["id"] = int(request_id) if whole else request_id
    pending: list[Any] = [document]
    while pending:
        value = pending.pop()
        if isinstance(value, _Inexact):
            shown = value if len(value) <= 40 else f"{value[:40]}..."
            problem = f"The number {shown} cannot be carried exactly. Send it as a string."
            raise UncarriedError(problem, request_id)
        if isinstance(value, str) and _SURROGATE.search(value):
            raise UncarriedError("A string holds half of a Unicode surrogate pair.", request_id)
        if isinstance(value, dict | list):
            pending += [*value, *value.values()] if isinstance(value, dict) else value


def _integer(literal: str) -> int | _Inexact:
    if math.isfinite(rounded := float(literal)) and int(rounded) == int(literal):
        return int(literal)
    return _Inexact(literal)


def _float(literal: str) -> float | _Inexact:
    return number if math.isfinite(number := float(literal)) else _Inexact(literal)
