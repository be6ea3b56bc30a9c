"""A process that sees what a container or a hardened unit would: bubblewrap stands in for both."""

import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from support.manual import ROOT
from support.programs import require

USER = "10001"
_SYSTEM = ("/usr", "/bin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache", "/etc/ssl")


@dataclass
class Box:
    """Its root is read-only, its user has no name, and its only host names are those in `etc`.

    `readable` and `writable` map a path inside to one outside, and a writable None is a tmpfs.
    This environment is at /opt/deputize, where the image and the units have theirs.
    """

    command: list[str]
    env: dict[str, str]
    cwd: str
    etc: Path
    readable: dict[str, Path] = field(default_factory=dict)
    writable: dict[str, Path | None] = field(default_factory=dict)
    process: subprocess.Popen | None = None

    def start(self):
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            [*self._sandbox(), *self.command],
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=self._log,
            stderr=self._log,
        )
        return self

    def run(self, *command):
        """As `docker exec`."""
        done = subprocess.run(
            [*self._sandbox(), *command], env=self.env, capture_output=True, text=True, timeout=90
        )
        print(f"$ {' '.join(command)}\n{done.stdout}{done.stderr}")
        return done

    def terminate(self):
        """SIGTERM, which bubblewrap would not pass on."""
        [service] = psutil.Process(self.process.pid).children()
        service.send_signal(signal.SIGTERM)

    def close(self):
        self.process.kill()
        self.process.wait()
        with self._log as log:
            log.seek(0)
            print(f"--- {' '.join(self.command)} ---\n{log.read().decode()[-4000:]}")

    def _sandbox(self):
        options = [require("bwrap"), "--unshare-user", "--uid", USER, "--gid", USER]
        options += ["--cap-drop", "ALL", "--die-with-parent", "--dev", "/dev", "--dir", self.cwd]
        for inside, outside in self.writable.items():
            options += ["--bind", outside, inside] if outside else ["--tmpfs", inside]
        for path in (*_SYSTEM, sys.base_prefix, sys.prefix, ROOT):
            options += ["--ro-bind-try", path, path]
        files = {f"/etc/{path.name}": path for path in self.etc.iterdir()}
        for inside, outside in (files | self.readable).items():
            options += ["--ro-bind", outside, inside]
        options += ["--symlink", sys.prefix, "/opt/deputize", "--remount-ro", "/"]
        return [*options, "--chdir", self.cwd, "--"]


def write_etc(folder, hosts):
    """Files for /etc in which these names, and no others, lead to this machine."""
    folder.mkdir()
    (folder / "hosts").write_text(f"127.0.0.1 localhost {' '.join(hosts)}\n")
    (folder / "nsswitch.conf").write_text("hosts: files\n")
    return folder
