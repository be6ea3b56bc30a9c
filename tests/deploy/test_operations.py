"""The backups and rotations of docs/operations.md, with tasks in flight."""

import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest

from support.commands import Home, until
from support.manual import ROOT, blocks
from support.postgres import Postgres
from support.programs import require
from support.services import Served, environment
from support.stage import RUNS, plan, step
from support.wire import Rpc, eventually, state, text


class Network:
    """An orchestrator, and a puppet that is its worker."""

    def __init__(self, folder, stack, **env):
        self.folder, self.home = folder, folder / "home"
        self.env = environment(self.home, **env)
        self.env["PATH"] = f"{Path(sys.executable).parent}:{self.env['PATH']}"
        puppet = {"PUPPET_FOLDER": folder, "PUPPET_NAME": "worker"}
        self.worker = Served("puppet:agent", home=self.home, env=env | puppet, cwd=RUNS)
        agents = {"DEPUTIZE_AGENTS": self.worker.url}
        self.orchestrator = Served("orchestrator", home=self.home, env=env | agents)
        self.worker.env["DEPUTIZE_ISSUER"] = self.orchestrator.url
        self.services = [self.orchestrator, self.worker]
        for service in self.services:
            stack.callback(service.close)
        self.restart()
        self.token = self.shell("deputize token").strip()
        self.rpc = Rpc(self.orchestrator.url, token=self.token)

    def kill(self):
        for service in self.services:
            service.kill()

    def restart(self, **env):
        self.kill()
        self.env |= env
        for service in self.services:
            service.env |= env
            service.start(wait=False)
        for service in self.services:
            service.wait_ready()

    def shell(self, script):
        command = ["bash", "-ec", script]
        return subprocess.check_output(command, env=self.env, cwd=self.folder, text=True)

    def calls(self, mentioning):
        return (self.folder / "calls.jsonl").read_text().count(mentioning)

    async def begin(self):
        """Leave one run waiting for a reply, and one running after a finished step."""
        self._waiting = await self.rpc.send("", plan(step("a", "ask Which colour?", "worker")))
        assert state(self._waiting) == "input-required"
        steps = step("a", "say once", "worker"), step("b", "hold gate", "worker", needs=["a"])
        self._running = await self.rpc.start("", plan(*steps))
        await eventually(lambda: self.calls("hold gate"))

    async def finish(self):
        (self.folder / "gate").touch()
        assert text(await self.rpc.until(self._running)) == "released gate"
        assert text(await self.rpc.send("blue", taskId=self._waiting["id"])) == "blue"
        assert self.calls("say once") == 1


@pytest.fixture
def stack():
    with ExitStack() as opened:
        yield opened


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as server:
        yield server


async def test_a_home_is_backed_up_while_it_runs_and_restored(tmp_path, stack):
    require("sqlite3")
    backup, restore = blocks("operations.md", "SQLite")
    network = Network(tmp_path, stack)
    await network.begin()
    network.shell(backup)
    later = await network.rpc.send("", plan(step("a", "say later", "worker")))

    network.kill()
    network.shell(restore)
    network.restart()
    await network.finish()
    listed = (await network.rpc.call("ListTasks"))["tasks"]
    assert (len(listed), later["id"] in str(listed)) == (2, False)


async def test_postgresql_is_dumped_while_it_runs_and_restored(tmp_path, stack, postgres):
    require("pg_dump")
    backup, restore = blocks("operations.md", "PostgreSQL")
    network = Network(tmp_path, stack, **postgres.settings(tmp_path))
    await network.begin()
    network.shell(backup)

    network.kill()
    shutil.rmtree(network.home, ignore_errors=True)
    empty = postgres.settings(tmp_path / "restored")
    network.env |= empty
    network.shell(restore)
    network.restart(**empty)
    await network.finish()


def test_a_command_uses_the_network_on_its_database_and_starts_no_other(tmp_path, postgres):
    shared = postgres.settings(tmp_path)
    with Home(tmp_path / "operator", **shared) as operator:
        assert "No network is running" in operator.run("console").stderr
        with Served("orchestrator", home=tmp_path / "server", env=shared) as orchestrator:
            assert operator.run("console").stdout.startswith(f"{orchestrator.url}/console#link=")
            assert operator.json("agents", "list") == {"agents": []}
            assert not (operator.path / "logs").exists()
        # PostgreSQL lists a killed process's connections until it has seen them close.
        until(lambda: "No network is running" in operator.run("console").stderr)


async def test_both_kinds_of_key_are_rotated_under_running_tasks(tmp_path, stack):
    network = Network(tmp_path, stack)
    await network.begin()
    [rotate] = blocks("operations.md", "Signing keys")
    network.shell(rotate)

    home_key = network.home / "secret.key"
    keys = {"OLD": home_key.read_text().strip(), "NEW": "a new key", "": ""}
    page = (ROOT / "docs" / "operations.md").read_text()
    rows = re.findall(r"^\| (\d) \| (\w+) \| ?(\w*) \| (.*) \|$", page, re.MULTILINE)
    assert len(rows) == 4
    for number, current, previous, then in rows:
        if number == "4":
            home_key.unlink()
        if then.startswith("Restart"):
            network.restart(
                DEPUTIZE_SECRET_KEY=keys[current], DEPUTIZE_PREVIOUS_SECRET_KEY=keys[previous]
            )
        else:
            network.shell(re.search(r"`(.*)`", then)[1])
    await network.finish()

    network.shell("deputize keys rotate --revoke")
    with pytest.raises(httpx.HTTPStatusError, match="401"):
        await network.rpc.call("ListTasks")
    rpc = Rpc(network.orchestrator.url, token=network.shell("deputize token").strip())
    assert text(await rpc.send("", plan(step("a", "say again", "worker")))) == "again"
