"""The supervisor that a command starts: `python -m deputize.supervisor HOME LOCK CONTROL`."""

import asyncio
import socket
import sys
from functools import partial
from pathlib import Path

from deputize.supervisor.control import Claim
from deputize.supervisor.server import Supervisor

_, home, lock, control = sys.argv
claim = Claim(int(lock), socket.socket(fileno=int(control)))
asyncio.run(Supervisor(Path(home), claim, partial(print, flush=True)).serve_leases())
