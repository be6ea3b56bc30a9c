"""Setting up the process that a service runs in."""

import asyncio
import contextlib
import logging
import os
import sys
import threading
import time
from collections.abc import Coroutine
from typing import Any, NoReturn

from deputize.auth.addresses import is_loopback
from deputize.remote.proxy import exempt_loopback
from deputize.settings import Settings
from deputize.telemetry.content import record_content
from deputize.telemetry.logs import JsonFormatter, TextFormatter, show_errors

# a2a-sdk reads this as it is imported, and would make a span of each of its own calls.
os.environ.setdefault("OTEL_INSTRUMENTATION_A2A_SDK_ENABLED", "false")
# These log a traceback for each malformed request. The handler logs what is really a fault.
_QUIET = ("a2a.server.routes", "a2a.compat", "a2a.utils", "a2a.server.request_handlers")


def prepare(settings: Settings) -> None:
    exempt_loopback()
    # A database thread gives up the interpreter at each statement, and by default then waits 5 ms
    # for a busy event loop to give it back, all the while holding its transaction open.
    sys.setswitchinterval(0.001)
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter() if settings.log_format == "json" else TextFormatter())
    record_content(settings.record_content)
    # A container's terminal may be collected like any log, and a container does not bind loopback.
    show_errors(sys.stderr.isatty() and is_loopback(settings.host))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("deputize").setLevel(settings.log_level.upper())
    # Some libraries turn their own logger up to DEBUG when they are imported.
    handler.addFilter(lambda record: record.levelno >= logging.getLogger("deputize").level)
    for name in _QUIET:
        logging.getLogger(name).setLevel(logging.CRITICAL)
    with contextlib.suppress(ImportError, ValueError, OSError):
        import resource

        # Every open stream is a descriptor, and the usual soft limit is 1,024 or less.
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 65536 if hard == resource.RLIM_INFINITY else min(hard, 65536)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def run(main: Coroutine[Any, Any, None]) -> NoReturn:
    """Run a service and exit, without waiting for a thread that an agent left blocked."""
    try:
        from uvloop import new_event_loop
    except ImportError:
        loop = asyncio.new_event_loop()
    else:
        loop = new_event_loop()
    asyncio.set_event_loop(loop)
    loop.run_until_complete(main)
    threading.Thread(target=_exit_soon, daemon=True).start()
    sys.exit(0)


def _exit_soon() -> None:
    time.sleep(2)
    os._exit(0)
