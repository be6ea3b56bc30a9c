"""The documents and the model that an unfinished task was started with.

`deputize run --docs D` may leave a task waiting, and the `deputize tasks reply` that comes days
later starts the network afresh. Its worker needs the same documents.
"""

import json
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from deputize.settings import Settings
from deputize.supervisor.control import folder_of
from deputize.supervisor.launch import Launch


def remember(settings: Settings, task_id: str) -> None:
    options = Launch.of(settings).options
    if any(options.values()) and not settings.url:
        with suppress(OSError):
            _path(settings, task_id).parent.mkdir(exist_ok=True)
            _path(settings, task_id).write_text(json.dumps(options))


def forget(settings: Settings, task_id: str) -> None:
    with suppress(OSError):
        _path(settings, task_id).unlink()


def recall(settings: Settings, task_id: str) -> Settings:
    """Fill in from the task's start what `settings` leaves unset. The id may be a prefix."""
    wanted = _path(settings, task_id)
    try:
        [path] = (each for each in wanted.parent.iterdir() if each.stem.startswith(wanted.stem))
        options = json.loads(path.read_text())
        then = {"docs": Path(options["docs"])} if options["docs"] and not settings.docs else {}
        # A model's name means nothing at another model's address.
        if not settings.model and not settings.model_url:
            then |= {name: options[name] for name in ("model", "model_url")}
    except (OSError, ValueError, KeyError, TypeError):
        return settings
    return settings.model_copy(update=then)


def _path(settings: Settings, task_id: str) -> Path:
    return folder_of(settings.home) / "tasks" / f"{quote(task_id, safe='')}.json"
