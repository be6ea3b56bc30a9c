"""Whether what callers and models wrote may go into logs and traces."""

from deputize.errors import ConfigError, StorageError

# Their messages name code, settings or the database, and not what a task was working on.
_IMPERSONAL = (NameError, AttributeError, ImportError, ConfigError, StorageError)

_recorded = False


def record_content(on: bool) -> None:
    global _recorded
    _recorded = on


def is_recorded() -> bool:
    return _recorded


def describe(error: BaseException) -> str:
    """An error for a log or a trace. Its message may quote a goal, a document or an answer."""
    name = type(error).__name__
    if _recorded or isinstance(error, _IMPERSONAL):
        return f"{name}: {error}"
    if isinstance(error, OSError) and error.errno and error.strerror:
        return f"{name}: {error.strerror}"
    return name
