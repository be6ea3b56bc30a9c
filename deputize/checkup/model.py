"""Checks of the model. A provider is asked for one word; a local model is never loaded."""

import asyncio
import os
import time
from collections.abc import Iterator
from importlib.util import find_spec

from rich.filesize import decimal

from deputize.checkup.finding import Finding
from deputize.checkup.machine import free_bytes
from deputize.models.embedded import weights
from deputize.models.embedded.weights import EMBEDDED
from deputize.models.messages import Backend, Message, Request
from deputize.models.sources import open_backend
from deputize.settings import Settings

# The download and its converted copy are on disk together for a while.
_EMBEDDED_DISK = 8_100_000_000
_EMBEDDED_MEMORY = 5_000_000_000
_REPLY_SECONDS = 60


def check_model(settings: Settings) -> Iterator[Finding]:
    timeout = min(settings.model_timeout_seconds, _REPLY_SECONDS)
    backend = open_backend(None, settings.model_copy(update={"model_timeout_seconds": timeout}))
    yield _check_local(backend, settings) if backend.local else asyncio.run(_ask(backend))


async def _ask(backend: Backend) -> Finding:
    async def ignore(_: object) -> None:
        pass

    began = time.monotonic()
    request = Request(messages=[Message(role="user", text="Reply with OK.")], max_tokens=16)
    await backend.complete(request, ignore)
    return Finding("model", "ok", f"{backend.name} answered in {time.monotonic() - began:.1f} s.")


def _check_local(backend: Backend, settings: Settings) -> Finding:
    other = "or set DEPUTIZE_MODEL to a hosted model."
    if not all(map(find_spec, ("xllamacpp", "gguf", "huggingface_hub"))):
        fix = f"Run pip install 'deputize[local]', {other}"
        return Finding("model", "failed", f"{backend.name} needs the `local` extra.", fix)
    source = weights.resolve((settings.model or "").partition(":")[2].strip() or EMBEDDED)
    file = weights.location(source, settings.model_cache or weights.default_cache())
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    if source == EMBEDDED and memory < _EMBEDDED_MEMORY:
        detail = f"{backend.name} needs 5 GB of memory, and there is {decimal(memory)}."
        return Finding("model", "warning", detail, f"Use a larger machine, {other}")
    if file.is_file():
        with file.open("rb") as opened:
            if opened.read(4) != b"GGUF":
                fix = "Name a GGUF file. If Deputize fetched this one, delete it."
                return Finding("model", "failed", f"{file} is not a GGUF file.", fix)
        return Finding("model", "ok", f"{backend.name} is at {file}.")
    if source == EMBEDDED and (free := free_bytes(file)) < _EMBEDDED_DISK:
        detail = f"{backend.name} needs {decimal(_EMBEDDED_DISK)} of disk; {decimal(free)} is free."
        return Finding("model", "warning", detail, f"Set DEPUTIZE_MODEL_CACHE, {other}")
    size = " (1.9 to 6.2 GB)" if source == EMBEDDED else ""
    return Finding("model", "ok", f"{backend.name} is downloaded{size} on first use.")
