"""The `run_command` tool: in a bubblewrap sandbox, or else only with a person's approval."""

import asyncio
import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from deputize.remote.errors import OutcomeUnknownError
from deputize.runtime import TaskContext
from deputize.tools.tool import Tool, tool

_KEPT_BYTES = 3500
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
_SETTINGS = (
    *("alternatives", "ld.so.cache", "localtime", "passwd", "group"),
    *("hosts", "resolv.conf", "nsswitch.conf", "ssl/certs", "pki/tls/certs"),
)


def command_tool(root: Path, *, timeout: float, network: bool) -> Tool:
    sandboxed = _sandbox_works(root, network)

    async def run_command(task: TaskContext, command: str) -> str:
        """Run a shell command in the workspace. Gives its output, and fails if the command does."""
        sandbox = _sandbox(root, network, task.settings.home.resolve()) if sandboxed else []
        return await _run([*sandbox, "/bin/sh", "-c", command], root, timeout)

    # The command's own limit comes first, since that one can say what it printed.
    return tool(run_command, timeout=timeout + 10, needs_approval=not sandboxed)


def _sandbox(root: Path, network: bool, hidden: Path | None = None) -> list[str]:
    """The system and this Python to read, the workspace to write, and nothing else."""
    # Without --cap-drop, a service that runs as root could undo the mounts.
    arguments = [shutil.which("bwrap") or "bwrap", "--unshare-all", "--cap-drop", "ALL"]
    arguments += ["--die-with-parent", "--new-session", "--dev", "/dev", "--tmpfs", "/tmp"]
    arguments += ["--proc", "/proc", "--remount-ro", "/proc", *["--share-net"] * network]
    for path in (*_SYSTEM, sys.base_prefix, sys.prefix, *(f"/etc/{name}" for name in _SETTINGS)):
        arguments += ["--ro-bind-try", path, path]
    arguments += ["--bind", str(root), str(root), "--chdir", str(root)]
    if not (git := root / ".git").is_symlink():
        arguments += ["--ro-bind-try", str(git), str(git)]
    if hidden and hidden.is_relative_to(root):
        arguments += ["--tmpfs", str(hidden)]
    return [*arguments, "--setenv", "HOME", "/tmp", "--"]


def _sandbox_works(root: Path, network: bool) -> bool:
    """Being installed is not enough: many containers forbid the namespaces that it needs."""
    try:
        probe = [*_sandbox(root, network), "/bin/sh", "-c", ":"]
        return subprocess.run(probe, capture_output=True, timeout=30).returncode == 0
    except (OSError, subprocess.TimeoutExpired):
        return False


async def _run(arguments: list[str], root: Path, timeout: float) -> str:
    process = await asyncio.create_subprocess_exec(
        *arguments,
        cwd=root,
        # Not the service's own environment, which holds its secrets.
        env={
            "PATH": os.pathsep.join((str(Path(sys.executable).parent), os.getenv("PATH", ""))),
            "HOME": os.getenv("HOME", "/tmp"),
            "LANG": "C.UTF-8",
            # Python trusts a cached file if an edit in the same second kept the source's size.
            "PYTHONDONTWRITEBYTECODE": "1",
        },
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    output = _Ends()
    try:
        async with asyncio.timeout(timeout):
            while process.stdout and (chunk := await process.stdout.read(65536)):
                output.add(chunk)
            status = await process.wait()
    except TimeoutError:
        raise OutcomeUnknownError(f"{output}\nStopped after {timeout:g} s.".strip()) from None
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    report = f"Exit status {status}.\n{output}".strip()
    if status:
        raise ValueError(report)
    return report


class _Ends:
    """The start and the end of an output of any length."""

    def __init__(self) -> None:
        self._kept = bytearray()
        self._dropped = 0

    def add(self, chunk: bytes) -> None:
        self._kept += chunk
        if (over := len(self._kept) - 2 * _KEPT_BYTES) > 0:
            del self._kept[_KEPT_BYTES : _KEPT_BYTES + over]
            self._dropped += over

    def __str__(self) -> str:
        gap = b"\n[... %d bytes left out ...]\n" % self._dropped if self._dropped else b""
        return (self._kept[:_KEPT_BYTES] + gap + self._kept[_KEPT_BYTES:]).decode(errors="replace")
