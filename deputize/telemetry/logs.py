"""Log records, as lines of text or of JSON, each with the task and the trace that it is about."""

import json
import logging
import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

from deputize.telemetry.content import describe, is_recorded

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_WITHHELD = "A message that may quote a task is left out. DEPUTIZE_RECORD_CONTENT=true shows it."
_MAX_ERRORS = 20

_fields: ContextVar[dict[str, Any]] = ContextVar("log_fields")
_service: str | None = None
_watched = False


def name_service(name: str) -> None:
    global _service
    _service = name


def show_errors(on: bool) -> None:
    """Log errors' messages whole, for an author who is reading along. Spans stay without them."""
    global _watched
    _watched = on


@contextmanager
def about(**fields: object) -> Iterator[None]:
    """Add fields to every record made within, by whichever logger."""
    token = _fields.set(_fields.get({}) | {k: v for k, v in fields.items() if v is not None})
    try:
        yield
    finally:
        _fields.reset(token)


class TextFormatter(logging.Formatter):
    """A message may hold an agent's words, which must not forge a line or drive a terminal."""

    def format(self, record: logging.LogRecord) -> str:
        fields = (f"{name}={value}" for name, value in _fields.get({}).items())
        line = " ".join([self.formatTime(record), record.levelname, _message(record), *fields])
        below = (f"  {each}" for each in _traceback(record))
        return "\n".join(_CONTROLS.sub(" ", each) for each in (line, *below))


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "service": _service,
            "logger": record.name,
            "message": _message(record),
            **_fields.get({}),
            "exception": "\n".join(_traceback(record)) or None,
        }
        return json.dumps({k: v for k, v in entry.items() if v is not None}, default=str)


def _message(record: logging.LogRecord) -> str:
    message = record.getMessage()
    if record.name == "asyncio" and not is_recorded():
        # It goes on to show the task or the callback, with its arguments and its exception.
        return re.split(r"[\n(]", message, maxsplit=1)[0]
    return message


def _traceback(record: logging.LogRecord) -> list[str]:
    error = record.exc_info[1] if record.exc_info else None
    if error is None:
        return []
    if is_recorded() or _watched:
        return "".join(traceback.format_exception(error)).splitlines()
    errors = [error]
    for each in errors:
        cause = each.__cause__ or (None if each.__suppress_context__ else each.__context__)
        members = each.exceptions if isinstance(each, BaseExceptionGroup) else ()
        related = (other for other in (cause, *members) if other is not None)
        errors += [other for other in related if other not in errors][: _MAX_ERRORS - len(errors)]
    lines = []
    for each in reversed(errors):
        frames = "".join(traceback.format_tb(each.__traceback__)).splitlines()
        lines += ["Traceback (most recent call last):", *frames, describe(each)]
    withheld = any(str(each) and describe(each) == type(each).__name__ for each in errors)
    return [*lines, _WITHHELD] if withheld else lines
