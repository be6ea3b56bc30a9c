"""Finding a home's model process, or starting it."""

import asyncio
import fcntl
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

from deputize.errors import ModelError
from deputize.models.embedded import state as files
from deputize.models.embedded.state import State, open_private, read_state, write_state
from deputize.models.messages import Report
from deputize.schemas.progress import Loading

_POLL = 0.1
# Each report is an event in a task's log, so a long download makes few of them.
_REPORT_EVERY = 20
_REPORT_STEPS = 50


class Launcher:
    def __init__(self, folder: Path, arguments: list[str]) -> None:
        self._folder = folder
        self._arguments = arguments
        self._hold: int | None = None

    async def ready(self, report: Report) -> State:
        """Wait until the model serves, reporting what it is doing until then."""
        await self._join()
        seen_alive = False
        shown: tuple[str, int] | None = None
        shown_at = 0.0
        started: subprocess.Popen[bytes] | None = None
        while True:
            with (
                os.fdopen(open_private(self._folder / files.START_LOCK), "rb") as starting,
                os.fdopen(open_private(self._folder / files.SERVER_LOCK), "rb") as lock,
            ):
                await _lock(starting.fileno(), fcntl.LOCK_EX)
                if _try_lock(lock.fileno(), fcntl.LOCK_EX):
                    error = read_state(self._folder).error
                    if started or (seen_alive and error):
                        log = self._folder / files.LOG
                        raise ModelError(error or f"The embedded model stopped. See {log}.")
                    started = self._start(lock.fileno())
            seen_alive = True
            state = read_state(self._folder)
            if state.url:
                return state
            loading = state.loading or Loading(text="Loading the model")
            mark = (loading.text, loading.done * _REPORT_STEPS // (loading.total or 1))
            if mark != shown or time.monotonic() - shown_at > _REPORT_EVERY:
                shown, shown_at = mark, time.monotonic()
                await report(loading)
            await asyncio.sleep(_POLL)

    async def _join(self) -> None:
        if self._hold is None:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._hold = open_private(self._folder / files.USERS_LOCK)
        # Only a model process that is ending holds it alone.
        await _lock(self._hold, fcntl.LOCK_SH)

    def _start(self, lock: int) -> "subprocess.Popen[bytes]":
        """The child inherits the lock, so no second one can start while it imports."""
        write_state(self._folder, State())
        with os.fdopen(open_private(self._folder / files.LOG, os.O_TRUNC), "wb") as log:
            module = ["-P", "-m", "deputize.models.embedded.server"]
            process = subprocess.Popen(
                [sys.executable, *module, str(self._folder), *self._arguments],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[lock],
                # It serves the whole home, so it must outlive a signal to this service's group.
                start_new_session=True,
                env={"OMP_WAIT_POLICY": "PASSIVE", "HF_HUB_DISABLE_TELEMETRY": "1", **os.environ},
            )
        threading.Thread(target=process.wait, daemon=True).start()
        return process


async def _lock(descriptor: int, kind: int) -> None:
    while not _try_lock(descriptor, kind):  # noqa: ASYNC110
        await asyncio.sleep(_POLL)


def _try_lock(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
