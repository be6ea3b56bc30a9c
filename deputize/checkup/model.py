"""Checks of the models. A provider's is asked to call a tool; a local one is never loaded."""

import asyncio
import json
import os
import subprocess
import time
from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial

from rich.filesize import decimal

from deputize.checkup.finding import Finding
from deputize.checkup.machine import free_bytes
from deputize.errors import DeputizeError, ModelError
from deputize.models.choice import ROLES, choose
from deputize.models.embedded import weights
from deputize.models.embedded.weights import EMBEDDED
from deputize.models.formats import FORMATS, CallFormat, MalformedReplyError
from deputize.models.messages import Backend, Message, ToolSpec
from deputize.models.provider import ProviderBackend
from deputize.models.replies import without_thinking
from deputize.models.sources import open_backend
from deputize.models.tries import with_options
from deputize.settings import Settings
from deputize.settings.models import ModelChoice
from deputize.supervisor.control import agents_launch
from deputize.supervisor.forks import python

# The download and its converted copy are on disk together for a while.
_EMBEDDED_DISK = 8_100_000_000
_EMBEDDED_MEMORY = 5_000_000_000
_REPLY_SECONDS = 120
# The worker's instructions and tools, a few passages and a reply.
_USEFUL_CONTEXT = 8192
_ECHO = ToolSpec(
    name="echo",
    description="Repeat a word.",
    parameters={"type": "object", "properties": {"word": {"type": "string"}}, "required": ["word"]},
)
_OTHER_FORMAT = "Use a model that calls tools, or try DEPUTIZE_CALL_FORMAT=json."
_NO_STREAM = "Set DEPUTIZE_MODEL_STREAM=false."


def check_model(settings: Settings) -> Iterator[Finding]:
    """A running network may have other models and keys than this shell, so use its variables."""
    if (launch := asyncio.run(agents_launch(settings.home))) is None:
        yield from _check_models(settings)
        return
    env, cwd = launch
    done = subprocess.run(python(__name__), env=env, cwd=cwd, capture_output=True, text=True)
    if done.returncode:
        said = "".join(done.stderr.strip().splitlines()[-1:])
        raise ModelError(f"The running network's model could not be checked: {said}")
    yield from (Finding(**each) for each in json.loads(done.stdout))


def _check_models(settings: Settings) -> Iterator[Finding]:
    timeout = min(settings.model_timeout_seconds, _REPLY_SECONDS)
    settings = settings.model_copy(update={"model_timeout_seconds": timeout})
    users: dict[ModelChoice, list[str]] = {}
    for role in ROLES:
        choice = choose(None, settings, role)
        for name in (choice.name, *(choice.fallbacks or ())):
            alone = choice.model_copy(update={"name": name, "fallbacks": None})
            users.setdefault(alone, []).append(role if name == choice.name else "fallback")
    with asyncio.Runner() as runner:
        for choice, roles in users.items():
            try:
                backend = open_backend(choice.name, settings)
                if isinstance(backend, ProviderBackend):
                    found = runner.run(_ask(backend, choice, settings))
                else:
                    found = [_check_local(choice.name or "", backend, settings)]
            except DeputizeError as error:
                fix = _OTHER_FORMAT if "tools" in str(error) else ""
                found = [Finding("model", "failed", str(error), fix)]
            label = f"{', '.join(dict.fromkeys(roles))}: " if len(users) > 1 else ""
            yield from (replace(each, detail=label + each.detail) for each in found)


async def _ask(backend: ProviderBackend, choice: ModelChoice, settings: Settings) -> list[Finding]:
    await backend.prepare()
    calls_tool = partial(_calls_tool, backend, choice, FORMATS[settings.call_format or "native"])
    began = time.monotonic()
    works = await calls_tool(stream=True)  # That is how agents ask.
    took = f"in {time.monotonic() - began:.1f} s"
    if works:
        called = Finding("model", "ok", f"{backend.name} called a tool {took}.")
    elif settings.model_stream and await calls_tool(stream=False):
        detail = f"{backend.name} called a tool only when it was not asked for a stream."
        called = Finding("model", "warning", detail, _NO_STREAM)
    else:
        detail = f"{backend.name} answered {took}, but did not call the tool that it was told to."
        called = Finding("model", "warning", detail, _OTHER_FORMAT)
    return [called, _context(backend, settings), *_retirement(backend)]


async def _calls_tool(
    backend: Backend, choice: ModelChoice, form: CallFormat, *, stream: bool
) -> bool:
    async def ignore(_: object) -> None:
        pass

    request = form.request([Message(role="user", text="Call echo with the word ready.")], [_ECHO])
    request = request.model_copy(update={"on_text": ignore if stream else None})
    reply = await backend.complete(with_options(request, choice), ignore)
    try:
        calls = form.read(reply.model_copy(update={"text": without_thinking(reply.text)})).calls
    except MalformedReplyError:
        return False
    return any(call.name == _ECHO.name for call in calls)


def _context(backend: ProviderBackend, settings: Settings) -> Finding:
    detail = f"{backend.name} has a context of {backend.context} tokens"
    if backend.context < _USEFUL_CONTEXT:
        advice = backend.served.context == backend.context and backend.served.advice
        fix = advice or f"Give it {_USEFUL_CONTEXT} or more."
        return Finding("context", "warning", f"{detail}, which is too few for most work.", fix)
    if settings.model_context or backend.served.context or backend.profile.get("context_window"):
        return Finding("context", "ok", f"{detail}.")
    detail = f"The context of {backend.name} is not known, so {backend.context} tokens are assumed."
    return Finding("context", "ok", detail, "If it has another, set DEPUTIZE_MODEL_CONTEXT.")


def _retirement(backend: ProviderBackend) -> Iterator[Finding]:
    if not backend.route.self_hosted and (notice := backend.profile.get("deprecation")):
        day = f", with {notice.retirement_date} as its last day" if notice.retirement_date else ""
        fix = f"Change to {notice.replacement or 'a newer model'}."
        yield Finding("model", "warning", f"{backend.name} is deprecated{day}.", fix)


def _check_local(name: str, backend: Backend, settings: Settings) -> Finding:
    other = "or set DEPUTIZE_MODEL to a hosted model."
    if backend.missing_extra():
        fix = f"Run pip install 'deputize[local]', {other}"
        return Finding("model", "failed", f"{backend.name} needs the `local` extra.", fix)
    source = weights.resolve(name.partition(":")[2].strip() or EMBEDDED)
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
        detail = f"{backend.name} is at {file}. Its context is {backend.context} tokens."
        return Finding("model", "ok", detail)
    if source == EMBEDDED and (free := free_bytes(file)) < _EMBEDDED_DISK:
        detail = f"{backend.name} needs {decimal(_EMBEDDED_DISK)} of disk; {decimal(free)} is free."
        return Finding("model", "warning", detail, f"Set DEPUTIZE_MODEL_CACHE, {other}")
    size = " (1.9 to 6.2 GB)" if source == EMBEDDED else ""
    return Finding("model", "ok", f"{backend.name} is downloaded{size} on first use.")


if __name__ == "__main__":
    print(json.dumps([asdict(each) for each in _check_models(Settings.load())]))
