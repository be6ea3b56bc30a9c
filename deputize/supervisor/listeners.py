"""The sockets that the services listen on.

The supervisor holds them, so a service keeps its address across a restart and callers queue
meanwhile. A home reuses its last ports where it can: tokens and running tasks name them.
"""

import errno
import json
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from deputize.auth import private_files
from deputize.errors import ConfigError
from deputize.supervisor.launch import AGENTS, LOOPBACK, ORCHESTRATOR


@contextmanager
def listen(folder: Path, host: str, port: int | None) -> Iterator[dict[str, socket.socket]]:
    """Bind a socket for each service. `host` and `port` are the orchestrator's."""
    last = _last_ports(folder)
    with ExitStack() as stack:
        try:
            front = _bind_any(host, last.get(ORCHESTRATOR)) if port is None else _bind(host, port)
        except OSError as error:
            raise ConfigError(_explain(error, host, port)) from error
        listeners = {ORCHESTRATOR: stack.enter_context(front)}
        for name in AGENTS:
            listeners[name] = stack.enter_context(_bind_any(LOOPBACK, last.get(name)))
        ports = {name: listener.getsockname()[1] for name, listener in listeners.items()}
        if ports != last:
            private_files.replace(folder / "ports.json", json.dumps(ports).encode())
        yield listeners


def address_of(listener: socket.socket) -> tuple[str, int]:
    """The host and port at which this machine reaches a socket."""
    host, port = listener.getsockname()[:2]
    return {"0.0.0.0": LOOPBACK, "::": "::1"}.get(host, host), port


def _last_ports(folder: Path) -> dict[str, int]:
    try:
        return {name: int(n) for name, n in json.loads((folder / "ports.json").read_text()).items()}
    except (OSError, ValueError, TypeError, AttributeError):
        return {}


def _bind(host: str, port: int) -> socket.socket:
    host = host.strip("[]")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    return socket.create_server((host, port), family=family, backlog=2048)


def _bind_any(host: str, preferred: int | None) -> socket.socket:
    with suppress(OSError, OverflowError):
        return _bind(host, preferred or 0)
    return _bind(host, 0)


def _explain(error: OSError, host: str, port: int | None) -> str:
    match error.errno:
        case errno.EADDRINUSE:
            return f"Port {port} is already in use. Choose another with --port or DEPUTIZE_PORT."
        case errno.EACCES:
            return f"Port {port} needs privileges. Choose one above 1023 with --port."
    return f"Cannot listen on {host}: it is not an address of this machine. Check DEPUTIZE_HOST."
