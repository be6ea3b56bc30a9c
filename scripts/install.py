"""The part of `scripts/install` that runs only when there is something to install."""

import fcntl
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"


def succeeds(*command: str | Path) -> bool:
    return subprocess.run(command, cwd=ROOT, check=False).returncode == 0


def install(extra: str, stamp: str) -> None:
    installed = VENV / f"installed-{extra}"
    if installed.exists() and installed.read_text() == stamp:
        return  # Another command did it while this one waited for the lock.
    print(f"Setting up {VENV}. This takes a minute or two, once.", flush=True)
    if not (PYTHON.exists() and (VENV / "bin" / "pip").exists()) and not succeeds(
        sys.executable, "-m", "venv", "--clear", VENV
    ):
        sys.exit("Cannot make a virtual environment. On Debian or Ubuntu, install python3-venv.")
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if not succeeds(*pip, "--constraint", "constraints.txt", "--editable", f".[{extra}]"):
        sys.exit("Cannot install Deputize's dependencies. The cause is above.")
    succeeds(PYTHON, "-m", "compileall", "-q", "deputize", "agents", "orchestrator")
    installed.write_text(stamp)


if __name__ == "__main__":
    with Path(__file__).open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            install(*sys.argv[1:])
        except KeyboardInterrupt:
            sys.exit(130)
