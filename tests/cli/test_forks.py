"""How one service's process is forked, and how it ends."""

import os
import subprocess
import sys
from contextlib import closing

import pytest

from deputize.errors import ConfigError
from deputize.supervisor.forks import ForkServer
from deputize.testing import served
from support.commands import SECONDS
from support.forked import Forked


def test_what_the_forks_inherit_has_no_thread_no_open_file_and_no_name_of_a_process():
    script = """
import importlib, os, threading
from deputize.supervisor.forks import _PRELOADED
files = os.listdir("/dev/fd")
for name in _PRELOADED:
    importlib.import_module(name)
from deputize.storage import this_process
print(threading.active_count(), os.listdir("/dev/fd") == files, this_process.cache_info().currsize)
from a2a.utils.telemetry import otel_enabled
print(otel_enabled)
"""
    env = {name: value for name, value in os.environ.items() if not name.startswith("OTEL_")}
    printed = subprocess.check_output([sys.executable, "-P", "-c", script], env=env)
    assert printed == b"1 True 0\nFalse\n"


async def test_a_service_that_is_stopped_finishes_its_threads_and_exit_handlers(tmp_path):
    (tmp_path / "tidy.py").write_text(
        "import atexit, sys, threading, deputize\n"
        "sys.stdout = open('printed', 'w')\n"
        "@deputize.Agent\n"
        "async def agent(task):\n"
        "    'Tidies up.'\n"
        "def linger():\n"
        "    threading.main_thread().join()\n"
        "    print('thread', end=' ')\n"
        "threading.Thread(target=linger).start()\n"
        "atexit.register(print, 'handler', end='.')\n"
    )
    async with served("tidy:agent", cwd=tmp_path):
        pass
    assert (tmp_path / "printed").read_text() == "thread handler."


@pytest.mark.parametrize(
    ("code", "ending"),
    [
        ("print('Error: No cause.', flush=True); os.kill(os.getpid(), 9)", "was ended by signal 9"),
        ("os._exit(7)", "stopped with status 7"),
    ],
)
async def test_an_agent_that_dies_as_it_is_imported_is_named_with_its_end(tmp_path, code, ending):
    (tmp_path / "dies.py").write_text(f"import os; {code}")
    with pytest.raises(ConfigError, match=f"^dies:agent did not start: it {ending}"):
        async with served("dies:agent", cwd=tmp_path):
            pass


@pytest.mark.parametrize("late", ["parent", "child"])
async def test_on_macos_a_service_starts_in_an_interpreter_of_its_own(tmp_path, monkeypatch, late):
    monkeypatch.setattr("deputize.supervisor.forks._SHARES_IMPORTS", False)
    (tmp_path / "sitecustomize.py").write_text(
        "import os, sys, time\n"
        "if 'deputize.supervisor.forks' in sys.orig_argv:\n"
        "    sys.platform = 'darwin'\n"
        f"    os.register_at_fork(after_in_{late}=lambda: time.sleep(0.5))\n"
    )
    (tmp_path / "probe.py").write_text(
        "import os, sys, psutil, deputize\n"
        "@deputize.Agent\n"
        "async def agent(task):\n"
        "    'Says how its interpreter was started, and what leads its process group.'\n"
        "    return ' '.join([*sys.orig_argv[1:], psutil.Process(os.getpgrp()).cmdline()[0]])\n"
    )
    async with served("probe:agent", cwd=tmp_path, env={"PYTHONPATH": str(tmp_path)}) as client:
        assert (await client.run("How?")).answer == "-P -m deputize serve probe:agent /bin/sh"


def test_a_fork_whose_process_group_is_gone_ends_without_running_its_command(tmp_path):
    leader = subprocess.Popen(["true"], process_group=0)
    leader.wait()
    with (tmp_path / "output").open("w+") as output, closing(ForkServer()) as forks:
        streams = (output.fileno(),) * 3
        fork = Forked(
            forks.run(["--version"], env=os.environ, cwd="/", streams=streams, group=leader.pid)
        )
        assert fork.pid > 0
        assert fork.wait(SECONDS) == 1
    assert (tmp_path / "output").read_text().startswith("Error: Cannot join the process group")
