"""Other people's software for the tests, installed on first use and kept in `.venv/peers`.

Each set of pinned packages has its own folder, so that their versions never meet ours.
"""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
from filelock import FileLock

from support.programs import require, unavailable
from support.services import START_SECONDS, reserve_port

SCRIPTS = Path(__file__).parent.parent / "peers"
CACHE = Path(__file__).parent.parent.parent / ".venv" / "peers"


def python_env(name, requirements, pins=()):
    """The `bin` folder of a virtual environment that has the `requirements`.

    `pins` are the versions to use of whichever packages those need.
    """

    def install(folder):
        python, pinned = folder / "bin" / "python", folder / "pins.txt"
        wanted = ["--constraint", pinned, *requirements]
        if uv := shutil.which("uv", path=Path(sys.executable).parent) or shutil.which("uv"):
            _run([uv, "venv", "--python", sys.executable, folder])
            command = [uv, "pip", "install", "--python", python]
        else:
            _run([sys.executable, "-m", "venv", folder])
            command = [python, "-m", "pip", "install", "--no-compile"]
        pinned.write_text("\n".join(pins))
        _run([*command, *wanted])

    return _installed(name, [sys.version, *requirements, *pins], install) / "bin"


def npm_packages(name, packages):
    """A folder whose `node_modules` has the `packages`, each given as `name@version`."""
    npm = require("npm")

    def install(folder):
        (folder / "package.json").write_text(json.dumps({"private": True, "type": "module"}))
        flags = ["--no-audit", "--no-fund", "--no-package-lock", "--ignore-scripts"]
        _run([npm, "install", *flags, *packages], cwd=folder)

    return _installed(name, packages, install)


def node_command(script, folder):
    """The command that runs a script with the packages in `folder`.

    Node looks for an ES module's imports beside it, so a copy of the script is put there.
    """
    source = Path(script).read_bytes()
    copy = folder / f"{hashlib.sha256(source).hexdigest()[:12]}-{Path(script).name}"
    with FileLock(f"{folder}.lock"):
        if not copy.exists():
            copy.write_bytes(source)
    return [require("node"), copy]


def a2a_js(script):
    folder = npm_packages("a2a-js", ["@a2a-js/sdk@1.3.0", "express@5.1.0"])
    return node_command(SCRIPTS / script, folder)


def a2a_sdk_03(script):
    requirements = ["a2a-sdk[http-server,signing]==0.3.26", "uvicorn==0.38.0"]
    return [python_env("a2a-sdk-0.3", requirements) / "python", SCRIPTS / script]


def fasta2a(script):
    requirements = ["fasta2a==2.1.1", "uvicorn==0.38.0"]
    return [python_env("fasta2a", requirements) / "python", SCRIPTS / script]


@contextmanager
def serving(command, *, ready="/.well-known/agent-card.json", env=None):
    """Run a server that takes its port as its last argument, and yield its URL."""
    with reserve_port() as holder, tempfile.TemporaryFile() as output:
        port = holder.getsockname()[1]
        if sys.platform != "linux":
            holder.close()
        process = subprocess.Popen(
            [*command, str(port)],
            env=os.environ | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
        try:
            url = f"http://127.0.0.1:{port}"
            _wait_for(url + ready, process)
            yield url
        finally:
            process.kill()
            process.wait()
            output.seek(0)
            print(f"--- {Path(command[-1]).name} ---\n{output.read().decode()[-5000:]}")


def _wait_for(url, process):
    deadline = time.monotonic() + START_SECONDS
    with httpx.Client(trust_env=False, verify=False, timeout=START_SECONDS) as http:
        while process.poll() is None and time.monotonic() < deadline:
            try:
                http.get(url)
                return
            except httpx.TransportError:
                time.sleep(0.05)
    raise AssertionError(f"Nothing answered at {url}.")


def _installed(name, pins, install):
    folder = CACHE / f"{name}-{hashlib.sha256(repr(pins).encode()).hexdigest()[:8]}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        # The marker comes last, so that an install that was cut short is made again.
        if not (folder / "installed").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            try:
                install(folder)
            except subprocess.CalledProcessError as error:
                unavailable(f"{name}, which could not be installed:\n{error.stderr[-1000:]}")
            (folder / "installed").touch()
    return folder


def _run(command, cwd=None):
    subprocess.run(command, cwd=cwd, check=True, capture_output=True, text=True)
