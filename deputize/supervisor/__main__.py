"""The supervisor that a command starts: `python -m deputize.supervisor HOME LOCK CONTROL`."""

import asyncio
import socket
import sys
from pathlib import Path

from deputize.supervisor.control import Claim
from deputize.supervisor.log_file import append
from deputize.supervisor.server import Supervisor

_, home, lock, control = sys.argv
claim = Claim(int(lock), socket.socket(fileno=int(control)))
log = Path(home, "logs", "supervisor.log")
supervisor = Supervisor(Path(home), claim, lambda text: append(log, f"{text}\n".encode()))
asyncio.run(supervisor.serve_leases())
