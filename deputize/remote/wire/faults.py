"""What an agent's error means, whichever binding it came over."""

import math
import time
from collections.abc import Iterable
from email.utils import parsedate_to_datetime
from typing import Any

from a2a.utils.errors import A2A_ERROR_REASONS, JSON_RPC_ERROR_CODE_MAP

from deputize.remote.errors import DeclinedError, TaskLostError, UnsupportedError

_BY_CODE = {
    code: A2A_ERROR_REASONS.get(kind, "INVALID_REQUEST")
    for kind, code in JSON_RPC_ERROR_CODE_MAP.items()
}
# 0.3 names an error by its class in a2a-sdk.
_BY_NAME = {kind.__name__: reason for kind, reason in A2A_ERROR_REASONS.items()}
_UNSUPPORTED = ("UNSUPPORTED_OPERATION", "METHOD_NOT_FOUND", "VERSION_NOT_SUPPORTED")


def declined(agent: str, reason: str, words: str) -> DeclinedError:
    """The error for A2A's `reason`, with the agent's own `words`."""
    title = reason.replace("_", " ").lower() or "an error"
    message = f"{agent} answered with {title}" + (f": {words}" if words else ".")
    if reason == "TASK_NOT_FOUND":
        return TaskLostError(message, reason=reason)
    return (UnsupportedError if reason in _UNSUPPORTED else DeclinedError)(message, reason=reason)


def read_error(body: Any) -> tuple[str, str]:
    """A2A's reason and the agent's words in an error's JSON body. Either may be empty."""
    if not isinstance(body, dict):
        return "", ""
    error = body["error"] if isinstance(body.get("error"), dict) else body
    said = (error.get(key) for key in ("message", "error_description", "detail", "error"))
    words = next((each for each in said if isinstance(each, str)), "")
    code, details = error.get("code"), error.get("details")
    if isinstance(code, int) and code in _BY_CODE:
        return _BY_CODE[code], words
    for detail in details if isinstance(details, list) else ():
        if isinstance(detail, dict) and detail.get("reason") in A2A_ERROR_REASONS.values():
            return detail["reason"], words
    return reason_named(str(error.get("type"))), words


def reason_named(name: str) -> str:
    return _BY_NAME.get(name, "")


def quote(words: str, secrets: Iterable[str] = ()) -> str:
    """An agent's words as one short line, without any credential that it echoed."""
    for secret in secrets:
        if len(bare := secret.rpartition(" ")[2]) > 3:
            words = words.replace(bare, "***")
    line = " ".join("".join(c if c.isprintable() else " " for c in words[:2000]).split())
    return line if len(line) <= 600 else line[:599] + "…"


def read_retry_after(header: str | None) -> float | None:
    """Seconds to wait, from a Retry-After of seconds or of a date (RFC 9110, 10.2.3)."""
    try:
        seconds = float(header or "")
    except ValueError:
        try:
            seconds = parsedate_to_datetime(header or "").timestamp() - time.time()
        except (ValueError, OverflowError):
            return None
    return max(seconds, 0) if math.isfinite(seconds) else None
