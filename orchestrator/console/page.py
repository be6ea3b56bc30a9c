"""Serves the console's files."""

import functools
import hashlib
from pathlib import Path
from typing import NamedTuple

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse, RedirectResponse

_STATIC = Path(__file__).parent / "static"
# Not `mimetypes`, which takes the machine's word for it: a module of the wrong type does not load.
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
    ".txt": "text/plain",
}
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    # No string can become markup, even through a mistake in the page's own code.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


class _File(NamedTuple):
    content: bytes
    media_type: str
    tag: str


def page_routes() -> APIRouter:
    router = APIRouter(prefix="/console")

    @router.api_route("", methods=["GET", "HEAD"])
    async def page(request: Request) -> Response:
        return _send(request, "index.html")

    @router.get("/")
    async def page_with_slash() -> Response:
        # Relative, as the page's own links are, so that a proxy may add a prefix.
        return RedirectResponse("../console")

    @router.get("/static/{asset:path}")
    async def static(request: Request, asset: str) -> Response:
        return _send(request, asset)

    return router


def _send(request: Request, name: str) -> Response:
    if (file := _files().get(name)) is None:
        return PlainTextResponse("The console has no such file.", 404, _HEADERS)
    headers = _HEADERS | {"ETag": file.tag}
    if file.tag in request.headers.get("If-None-Match", ""):
        return Response(status_code=304, headers=headers)
    return Response(file.content, headers=headers, media_type=file.media_type)


@functools.cache
def _files() -> dict[str, _File]:
    """Read once and whole, so that an upgrade on disk cannot mix two versions in one page."""
    files = {}
    for path in _STATIC.rglob("*.*"):
        if media_type := _MEDIA_TYPES.get(path.suffix):
            content = path.read_bytes()
            tag = f'"{hashlib.sha256(content).hexdigest()[:20]}"'
            files[path.relative_to(_STATIC).as_posix()] = _File(content, media_type, tag)
    return files
