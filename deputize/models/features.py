"""What a request can do without, when a server refuses it."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from deputize.errors import ModelError
from deputize.models.messages import ContextError, Request
from deputize.models.pictures import files_in, without_files


@dataclass(frozen=True)
class Feature:
    used: Callable[[Request], object]
    removed: Callable[[Request], Request]
    words: str
    """A pattern for how a refusal names it."""


def _field(name: str, words: str) -> Feature:
    return Feature(lambda r: getattr(r, name), lambda r: r.model_copy(update={name: None}), words)


FILES = Feature(files_in, without_files, r"image|vision|multimodal|pdf|\bfile|too large")
# The prompt also states the schema, so a server that cannot enforce it still serves.
_SCHEMA = _field("json_schema", r"response_format|schema|native")
STREAM = _field("on_text", r"\bstream")
_THINKING = _field("thinking", r"not support thinking|reasoning.effort")
_INVALID = (400, 422, 501)
_UNSUPPORTED = re.compile(r"cannot use|(not |un)(supported|implemented)|not support", re.IGNORECASE)


def without(request: Request, *features: Feature) -> Request:
    for feature in features:
        request = feature.removed(request)
    return request


def blamed(error: Exception, failure: ModelError, request: Request) -> Feature | None:
    """What to leave out of another try: what the refusal names, or else what is missed least."""
    from pydantic_ai.exceptions import UserError

    if isinstance(failure, ContextError):
        return FILES if FILES.used(request) else None
    status = 400 if isinstance(error, UserError) else getattr(error, "status_code", 0)
    said = str(getattr(error, "body", None) or error)
    # llama.cpp refuses with 500, and a stream that has begun can refuse only in words.
    unsupported = status in (0, 500) and _UNSUPPORTED.search(said)
    if unsupported or status in (*_INVALID, 413, 415):
        named = [_SCHEMA, STREAM, FILES, _THINKING]
    else:  # For a model without vision, OpenRouter answers 404 and llama.cpp 500.
        named = [FILES] if status in (404, 500) else []
    for feature in named:
        if feature.used(request) and re.search(feature.words, said, re.IGNORECASE):
            return feature
    suspects = [_SCHEMA, STREAM, FILES] if status in _INVALID else [FILES] if status == 413 else []
    return next((each for each in suspects if each.used(request)), None)
