"""The files that a model can look at: pictures and PDFs."""

import io
import re
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

from deputize.models.messages import Backend, Message, Request
from deputize.protocol import File

PDF = "application/pdf"
MAX_BYTES = 15_000_000
"""For the files of one request. As base64 that is 20 MB, which is Gemini's limit."""
# These are the kinds that Anthropic, OpenAI and Google all take.
_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
    PDF: rb"%PDF-",
}
_PICTURE_TOKENS = 1600
_PAGE_TOKENS = 3000
_PAGE_BYTES = 50_000


def viewable(file: object) -> File | None:
    """A picture or a PDF, typed by its content: providers refuse one that is mislabelled."""
    if isinstance(file, File) and file.content:
        for media_type, signature in _SIGNATURES.items():
            if re.match(signature, file.content, re.DOTALL):
                if media_type == PDF and b"%%EOF" not in file.content:
                    return None  # It was cut short.
                return replace(file, name=file.name or "attachment", media_type=media_type)
    return None


def files_in(request: Request) -> list[File]:
    return [file for message in request.messages for file in message.files]


def fit_files(request: Request, backend: Backend) -> tuple[Request, list[str]]:
    """Keep the files that a model takes, the last message's first. Say why the others go."""
    reasons: dict[File, str] = {}
    tokens, size = backend.context // 2, MAX_BYTES
    for file in (file for message in request.messages[::-1] for file in message.files):
        if backend.takes(file.media_type) is False:
            reasons[file] = cannot_see(backend.name, file)
        elif tokens_of(file) > tokens or len(file.content or b"") > size:
            reasons[file] = f"Left out, since {backend.name} has no room for it: {file.name}."
        else:
            tokens, size = tokens - tokens_of(file), size - len(file.content or b"")
    if not reasons:
        return request, []
    return without_files(request, reasons.__contains__), list(reasons.values())


def cannot_see(model: str, file: File) -> str:
    kind = "PDFs" if file.media_type == PDF else "such pictures"
    return f"Left out, since {model} cannot look at {kind}: {file.name}."


def without_files(request: Request, unwanted: Callable[[File], bool] = bool) -> Request:
    messages = [leave_out(message, unwanted) for message in request.messages]
    return request.model_copy(update={"messages": messages})


def leave_out(message: Message, unwanted: Callable[[File], bool] = bool) -> Message:
    """The model is told, or it would make up what it was asked to look at."""
    if not (names := [file.name for file in message.files if unwanted(file)]):
        return message
    text = f"{message.text}\n(Left out, so you cannot look at it: {', '.join(names)})"
    files = [file for file in message.files if not unwanted(file)]
    return message.model_copy(update={"text": text, "files": files})


def tokens_of(file: File) -> int:
    """A guess. A provider reads each page of a PDF as text and as a picture."""
    if file.media_type == PDF:
        return _pages(file.content) * _PAGE_TOKENS
    return _PICTURE_TOKENS


@lru_cache(maxsize=4)
def _pages(content: bytes) -> int:
    try:
        import pypdf

        return len(pypdf.PdfReader(io.BytesIO(content)).pages)
    except Exception:  # There is no `documents` extra, or the file is damaged.
        return len(content) // _PAGE_BYTES + 1
