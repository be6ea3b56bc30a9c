"""The documents and the model that a task was started with.

`deputize run --docs D` may leave a task waiting, and the `deputize tasks reply` that comes days
later starts the network afresh. Its worker needs the same documents, as does a follow-up's.
"""

import json
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from deputize.settings import Settings
from deputize.supervisor.control import Running, folder_of

_KEPT_TASKS = 1000


def remember(settings: Settings, task_id: str, running: Running) -> None:
    if running.options and any(running.options.values()):
        with suppress(OSError):
            path = _path(settings, task_id)
            path.parent.mkdir(exist_ok=True)
            path.write_text(json.dumps(running.options))
            if len(kept := list(path.parent.iterdir())) > 2 * _KEPT_TASKS:
                for old in sorted(kept, key=lambda each: each.stat().st_mtime)[:-_KEPT_TASKS]:
                    old.unlink()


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
