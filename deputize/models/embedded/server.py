"""The embedded model's process: fetch the weights, serve them, and end with the last user."""

import fcntl
import math
import os
import secrets
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from deputize.errors import DeputizeError, ModelError
from deputize.models.embedded.state import USERS_LOCK, State, open_private, write_state
from deputize.models.embedded.weights import obtain
from deputize.schemas.progress import Loading

_MAX_THREADS = 8
# Room for the prompts of the planner, the worker and the reviewer, which take turns.
_PROMPT_CACHE_MIB = 1024
_SLOTS = 4


def main(folder: Path, source: str, cache: Path, context: int) -> None:
    watcher = threading.Thread(target=_end_with_last_user, args=[folder], daemon=True)
    watcher.start()
    shown = 0.0

    def show(loading: Loading) -> None:
        nonlocal shown
        if time.monotonic() - shown > 0.25:
            shown = time.monotonic()
            write_state(folder, State(loading=loading))

    try:
        path = obtain(source, cache, show)
        write_state(folder, State(loading=Loading(text="Loading the model")))
        key = secrets.token_hex(32)
        server, url = _serve(path, key, context)
    except (DeputizeError, OSError) as error:
        write_state(folder, State(error=str(error)))
        sys.exit(1)
    write_state(folder, State(url=url, key=key))
    watcher.join()
    del server  # It serves only while something refers to it.


def _end_with_last_user(folder: Path) -> None:
    fcntl.flock(open_private(folder / USERS_LOCK), fcntl.LOCK_EX)
    os._exit(0)


def _serve(path: Path, key: str, context: int) -> tuple[object, str]:
    import xllamacpp

    with path.open("rb") as file:
        if file.read(4) != b"GGUF":
            raise ModelError(f"{path} is not a GGUF file.")
    options = xllamacpp.CommonParams()
    options.model.path = str(path)
    options.n_ctx = context
    options.n_parallel = _SLOTS
    options.kv_unified = True
    options.cache_ram_mib = _PROMPT_CACHE_MIB
    options.cpuparams.n_threads = options.cpuparams_batch.n_threads = _threads()
    options.warmup = False
    options.verbosity = 1
    # By default it needs no key, lets any web page call it, and serves a page of its own.
    options.hostnames = ["127.0.0.1"]
    options.api_keys = [key]
    options.cors_origins = "http://127.0.0.1"
    options.cors_credentials = False
    options.ui = False
    options.endpoint_slots = False
    try:
        server = xllamacpp.Server(options)
    except RuntimeError as error:
        raise ModelError(
            f"Cannot load {path}. If it is damaged, delete it and run again."
        ) from error
    return server, server.listening_address


def _threads() -> int:
    """More threads than a container's share of the cores make inference far slower."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    with suppress(OSError, ValueError):
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        cores = min(cores, math.ceil(int(quota) / int(period)))
    return min(cores, _MAX_THREADS)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]), int(sys.argv[4]))
