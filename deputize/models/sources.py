"""Which model a name and the settings mean."""

from __future__ import annotations

from typing import TYPE_CHECKING

from deputize.errors import ConfigError
from deputize.models.messages import Backend

if TYPE_CHECKING:
    from deputize.settings import Settings

_opened: dict[tuple[object, ...], Backend] = {}


def open_backend(source: str | Backend | None, settings: Settings) -> Backend:
    """Find the backend, which a process makes once. This loads no model and makes no request."""
    if isinstance(source, Backend):
        return source
    name = (source or settings.model or "").strip()
    key = (name, settings.model_dump_json(), settings.model_key)
    if key not in _opened:
        _opened[key] = _make(name, settings)
    return _opened[key]


def _make(name: str, settings: Settings) -> Backend:
    if name.startswith("local:") or name == "local" or not (name or settings.model_url):
        from deputize.models.embedded.backend import EmbeddedBackend

        return EmbeddedBackend(name.partition(":")[2], settings)
    if not name:
        raise ConfigError(
            "DEPUTIZE_MODEL_URL is set, so set DEPUTIZE_MODEL to the name of a model there."
        )
    if not settings.model_url and not all(name.partition(":")):
        raise ConfigError(
            f"The model {name!r} is not of the form provider:name, as in openai:gpt-6.1-sol "
            "or local:model.gguf. For an OpenAI-compatible server, set DEPUTIZE_MODEL_URL."
        )
    from deputize.models.provider import ProviderBackend

    return ProviderBackend(name, settings)
