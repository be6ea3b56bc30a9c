"""Which paths need no token. Every other one does, whether or not a route serves it."""

from starlette.applications import Starlette

from deputize.settings import Settings

_PROBES = ("/healthz", "/readyz")
METRICS = "/metrics"


def open_path(app: Starlette, path: str) -> None:
    """Let requests to `path`, and to whatever is below it, in without a token."""
    app.state.open_paths = (*_opened(app), path.rstrip("/"))


def is_public(app: Starlette, settings: Settings, path: str) -> bool:
    if path in _PROBES or path.startswith("/.well-known/"):
        return True
    if path == METRICS:
        return not settings.private_metrics
    return any(path == opened or path.startswith(f"{opened}/") for opened in _opened(app))


def _opened(app: Starlette) -> tuple[str, ...]:
    return getattr(app.state, "open_paths", ())
