"""What a model's own server says of it. The chat API tells nothing of a model's context."""

import asyncio
import os
import re
from dataclasses import dataclass
from typing import Any

import httpx

from deputize.models.routes import Route
from deputize.remote.proxy import proxy_options
from deputize.settings import Settings

_SECONDS = 3
_OLLAMA_DEFAULT = 4096
_MORE_CONTEXT = "Start Ollama with a larger OLLAMA_CONTEXT_LENGTH, such as 64000."
_ASSUMED = "The server did not say what it gives. If it gives more, set DEPUTIZE_MODEL_CONTEXT."


@dataclass(frozen=True)
class Served:
    """None is for what the server did not say."""

    ollama: bool = False
    context: int | None = None
    pictures: bool | None = None
    advice: str = ""
    """How to get a larger context."""


async def ask_server(route: Route, settings: Settings) -> Served | None:
    """Ask as Ollama, llama.cpp and vLLM each want to be asked. None if nothing answered."""
    root = route.url.removesuffix("/v1")
    key = route.key or os.environ.get(route.key_variable)
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    options = proxy_options(settings, route.url)
    if root.startswith("http:") and "proxy" not in options:
        options["verify"] = False  # Certificates are slow to load, and there is none to check.
    async with httpx.AsyncClient(headers=headers, timeout=_SECONDS, **options) as http:
        urls = f"{root}/api/ps", f"{root}/props", f"{route.url}/models"
        running, properties, listed = await asyncio.gather(*(_ask(http, url) for url in urls))
        # This comes first, since servers that are not Ollama imitate its API and take its port.
        match properties:
            case {"default_generation_settings": {"n_ctx": int(context)}} if context > 0:
                senses = properties.get("modalities") or {}
                return Served(context=context, pictures=senses.get("vision"))
        if _has(running, "models") or (route.provider == "ollama" and running is not None):
            return await _ollama(http, root, route.model, running, settings)
    for each in listed["data"] if _has(listed, "data") else ():
        match each:
            case {"max_model_len": int(context)} | {"context_length": int(context)}:
                if each.get("id") == route.model and context > 0:
                    return Served(context=context)
    return None if listed is None else Served()


async def _ollama(
    http: httpx.AsyncClient, root: str, model: str, running: Any, settings: Settings
) -> Served:
    """Ollama gives a model a context when it loads it, whatever the model was trained for."""
    shown = await _ask(http, f"{root}/api/show", {"model": model}) or {}
    pictures = "vision" in shown["capabilities"] if _has(shown, "capabilities") else None
    if shown.get("remote_host") or httpx.URL(root).host == "ollama.com":  # Those get all of it.
        sizes = (shown.get("model_info") or {}).items()
        context = next((size for key, size in sizes if key.endswith(".context_length")), None)
        return Served(ollama=True, context=context, pictures=pictures)
    if not (context := _loaded(running, model)):
        seconds = settings.model_timeout_seconds
        await _ask(http, f"{root}/api/generate", {"model": model}, seconds)  # This loads it.
        context = _loaded(await _ask(http, f"{root}/api/ps"), model)
    # Older versions do not list it, and a gateway may hide the list.
    fixed = re.search(r"^num_ctx\s+(\d+)", shown.get("parameters") or "", re.MULTILINE)
    advice = _MORE_CONTEXT if context or fixed else _ASSUMED
    context = context or (int(fixed[1]) if fixed else settings.model_context or _OLLAMA_DEFAULT)
    return Served(ollama=True, context=context, pictures=pictures, advice=advice)


def _loaded(running: Any, model: str) -> int | None:
    names = model.lower(), f"{model.lower()}:latest"
    for each in running["models"] if _has(running, "models") else ():
        match each:
            case {"name": str(name), "context_length": int(context)} if name.lower() in names:
                return context
    return None


def _has(body: Any, name: str) -> bool:
    return isinstance((body or {}).get(name), list)


async def _ask(
    http: httpx.AsyncClient, url: str, body: object = None, seconds: float = _SECONDS
) -> Any:
    """The JSON object at an address: empty if there is none, and None if no server is there."""
    try:
        async with asyncio.timeout(seconds):
            reply = await http.request("POST" if body else "GET", url, json=body, timeout=None)
        found = reply.json() if reply.is_success else None
    except (httpx.ConnectError, httpx.InvalidURL):
        return None
    except (httpx.HTTPError, TimeoutError, ValueError):
        return {}
    if reply.status_code == 503:  # llama.cpp is still loading its model.
        return None
    return found if isinstance(found, dict) else {}
