"""Real `deputize` commands, in a pipe or at a terminal, and the processes that they start."""

import contextlib
import fcntl
import json
import os
import pty
import re
import select
import struct
import subprocess
import sys
import tempfile
import termios
import time
from pathlib import Path

import psutil

from support.forked import can_fork, fork
from support.programs import after
from support.services import environment

SECONDS = 90
DEPUTIZE = [sys.executable, "-P", "-m", "deputize"]


def until(condition, what="the condition"):
    deadline = time.monotonic() + SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.05)
    return result


class Home:
    """A home, with the variables that its commands run with. It kills what they leave behind."""

    def __init__(self, path, *, spare=None, **env):
        self._spared = {os.getpid(), spare}
        self.path = Path(path)
        self.env = environment(path, **env)
        self._commands = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for command in self._commands:
            command.close()
        for process in self.processes():
            with contextlib.suppress(psutil.Error):
                process.kill()
        for log in sorted(self.path.glob("logs/*.log")):
            print(f"--- {log.name} ---\n{log.read_text(errors='replace')[-3000:]}")

    def start(self, *args, env=None, cwd=None, stdin=b""):
        self._commands.append(Command(args, self.env | (env or {}), cwd, stdin))
        return self._commands[-1]

    def run(self, *args, **options):
        return self.start(*args, **options).finish()

    def json(self, *args, **options):
        return json.loads(self.run(*args, "--json", **options).stdout)

    def terminal(self, *args, env=None, typed=""):
        """`typed` is typed before the command starts."""
        self._commands.append(Terminal(args, self.env | (env or {}), typed))
        return self._commands[-1]

    def up(self, *args, **options):
        """Run `deputize up` on a free port. `urls` has each service's address."""
        command = self.start("up", "--port", "0", *args, **options)
        command.expect("Ready.")
        command.urls = dict(re.findall(r"^(\w+) +(http\S+)$", command.stdout, re.MULTILINE))
        return command

    def processes(self):
        """The live processes that were started with this home."""
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                ours = process.environ().get("DEPUTIZE_HOME") == str(self.path)
                if ours and process.pid not in self._spared:
                    found.append(process)
        return found

    def services(self):
        """The running services and the supervisor that a command started, by name."""
        found = {}
        for process in self.processes():
            with contextlib.suppress(psutil.Error):
                match " ".join(process.cmdline()).split():
                    case [*_, "serve", name]:
                        found[name] = process
                    case [_, _, _, "deputize.supervisor", *_]:
                        found["supervisor"] = process
        return found


class Command:
    def __init__(self, args, env, cwd, stdin):
        self._files = [tempfile.TemporaryFile() for _ in range(3)]  # noqa: SIM115
        source, out, err = self._files
        source.write(stdin)
        source.seek(0)
        self._args = args = list(map(str, args))
        # A network's processes are found by their variables, which /proc does not show for a fork.
        if can_fork(env) and not {"up", "serve"} & {*args[:1]}:
            streams = tuple(file.fileno() for file in self._files)
            self.process = fork(args, env=env, cwd=cwd or Path.cwd(), streams=streams)
        else:
            self.process = subprocess.Popen(
                [*DEPUTIZE, *args], env=env, cwd=cwd, stdin=source, stdout=out, stderr=err
            )

    @property
    def stdout(self):
        out = self._files[1].fileno()
        return os.pread(out, os.fstat(out).st_size, 0).decode()

    @property
    def stderr(self):
        return os.pread(self._files[2].fileno(), 10_000_000, 0).decode()

    @property
    def status(self):
        return self.process.returncode

    def expect(self, pattern):
        """Wait until it has printed something."""

        def printed():
            ended = self.process.poll() is not None
            found = re.search(pattern, self.stdout + self.stderr)
            assert found or not ended, f"no {pattern!r} in:\n{self.stdout}{self.stderr}"
            return found

        return until(printed, pattern)

    def finish(self):
        self.process.wait(SECONDS)
        print(f"$ {' '.join(self._args)}\n{self.stdout}{self.stderr}")
        return self

    def close(self):
        self.process.kill()
        self.process.wait()
        for file in self._files:
            file.close()


# A shell's background job, as CI may be, inherits a Ctrl-C that is ignored.
_TAKE_TERMINAL = """
import fcntl, signal, termios
fcntl.ioctl(0, termios.TIOCSCTTY, 0)
signal.signal(signal.SIGINT, signal.SIG_DFL)
"""


class Terminal:
    """A command whose controlling terminal is a pseudo-terminal, so Ctrl-C is the real thing."""

    def __init__(self, args, env, typed):
        self._master, terminal = pty.openpty()
        fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("HHHH", 40, 120, 0, 0))
        self.type(typed)
        env = {k: v for k, v in env.items() if k not in ("COLUMNS", "LINES", "NO_COLOR")}
        self.process = subprocess.Popen(
            [*after(_TAKE_TERMINAL), *DEPUTIZE, *map(str, args)],
            env=env | {"TERM": "xterm-256color", "PYTHONUTF8": "1"},
            stdin=terminal,
            stdout=terminal,
            stderr=terminal,
            start_new_session=True,
        )
        os.close(terminal)
        self.raw = b""
        self._matched = 0

    @property
    def text(self):
        """Everything that was written, without colours and cursor movements."""
        plain = re.sub(rb"\x1b\[[0-9;?]*[A-Za-z]|\r", b"", self.raw)
        return plain.decode(errors="ignore")

    def expect(self, pattern):
        """Wait for output that comes after the last that was expected."""
        deadline = time.monotonic() + SECONDS
        while not (found := re.compile(pattern).search(self.text, self._matched)):
            assert self._read(deadline), f"no {pattern!r} in:\n{self.text[-3000:]}"
        self._matched = found.end()
        return found

    def type(self, keys):
        os.write(self._master, keys.encode())

    def finish(self):
        """Returns the exit status."""
        deadline = time.monotonic() + SECONDS
        while self._read(deadline):
            pass
        print(self.text[-3000:])
        return self.process.wait(5)

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self._master)

    def _read(self, deadline):
        if not select.select([self._master], [], [], max(deadline - time.monotonic(), 0))[0]:
            return False
        try:
            chunk = os.read(self._master, 65536)
        except OSError:  # How Linux says that the other side has closed.
            return False
        self.raw += chunk
        return bool(chunk)
