"""What the files in `deploy/` would run, run as processes behind nginx and on PostgreSQL."""

import asyncio
import base64
import json
import threading
from contextlib import ExitStack, closing
from urllib.parse import urlsplit

import psycopg
import pytest
import yaml

from support import deploy_files
from support.boxes import Box, write_etc
from support.commands import SECONDS, until
from support.manual import ROOT, blocks
from support.nginx import HOST, nginx
from support.postgres import Postgres
from support.scripted import network_model, simple_worker
from support.stage import plan, step
from support.wire import Rpc, artifact, eventually, message, state, text

HOSTS = [HOST, "orchestrator", "planner", "worker", "reviewer", "hello", "postgres", "db.internal"]
DEPUTIZE = "/opt/deputize/bin/deputize"


class HeldWorker:
    """The worker's model, which answers only while `free` is set."""

    def __init__(self):
        self.asked, self.free = threading.Event(), threading.Event()

    def hold(self):
        self.asked.clear()
        self.free.clear()

    def __call__(self, text, results):
        self.asked.set()
        assert self.free.wait(SECONDS)
        return simple_worker(text, results)


class Network:
    def __init__(self, read, folder, stack, postgres_port=None):
        self.worker = HeldWorker()
        model = stack.enter_context(network_model(work=self.worker).serve())
        etc = write_etc(folder / "etc", HOSTS)
        site = stack.enter_context(closing(deploy_files.Site(folder, etc, model, postgres_port)))
        self.site, self.services = site, read(site)
        for service in self.services.values():
            stack.callback(service.box.start().close)
        port, upstream = site.port("nginx"), self.services["orchestrator"].port
        self.certificate = stack.enter_context(nginx(folder / "nginx", port, upstream))
        for service in self.services.values():
            wait_ready(service)
        host = {"Host": urlsplit(site.public_url).netloc}
        self.rpc = Rpc(f"https://127.0.0.1:{port}", token=self.deputize("token"), headers=host)

    def deputize(self, *arguments):
        """Run a command beside the orchestrator, as the administrator does."""
        done = self.services["orchestrator"].box.run(DEPUTIZE, *arguments)
        assert done.returncode == 0
        return done.stdout.strip()

    async def check_a_goal_streams(self):
        self.worker.hold()
        events, goal = [], message("find born in Chicago")
        async for event in self.rpc.stream("SendStreamingMessage", message=goal):
            events.append(event)
            # The task cannot end before this is seen, so a proxy's buffer would hold it for good.
            if '"step_changed"' in json.dumps(event):
                self.worker.free.set()
        task = await self.rpc.get(events[0]["task"]["id"])
        assert state(events[-1]["statusUpdate"]) == "completed"
        assert text(task).startswith("Lana Wachowski was born in Chicago in 1965.")
        assert artifact(task, "review")[0]["data"]["decision"] == "approve"

    async def check_sigterm_lets_a_task_finish(self):
        self.worker.hold()
        sent = asyncio.create_task(self.rpc.send("", plan(step("a", "2 + 3", "worker"))))
        await eventually(self.worker.asked.is_set)
        stopping = [self.services[name] for name in ("orchestrator", "worker")]
        for service in stopping:
            service.box.terminate()
        await eventually(lambda: not any(service.probes[-1]() for service in stopping))
        self.worker.free.set()
        assert text(await sent) == "5"

        shared = yaml.safe_load((ROOT / "deploy/systemd/etc/deputize.yaml").read_text())
        for service in stopping:
            assert service.box.process.wait(service.grace_seconds) == 0
            drain = service.box.env.get("DEPUTIZE_DRAIN_SECONDS", shared["drain_seconds"])
            assert int(drain) + 5 <= service.grace_seconds


def wait_ready(service):
    def ready():
        assert service.box.process.poll() is None, "it stopped"
        return deploy_files.answers(service.port, "/healthz")() and all(
            probe() for probe in service.probes
        )

    until(ready, "its probes")


@pytest.fixture
def stack():
    with ExitStack() as opened:
        yield opened


@pytest.fixture
def postgres_port(stack):
    server = stack.enter_context(Postgres())
    with psycopg.connect(server.url, autocommit=True) as connection:
        connection.execute("CREATE ROLE deputize LOGIN")
        connection.execute("CREATE DATABASE deputize OWNER deputize")
    return urlsplit(server.url).port


async def test_compose(tmp_path, stack, postgres_port):
    network = Network(deploy_files.compose, tmp_path, stack, postgres_port)
    await network.check_a_goal_streams()

    file = {"raw": base64.b64encode(bytes(2_000_000)).decode(), "filename": "zeros.bin"}
    assert text(await network.rpc.send("", file, plan(step("a", "6 * 7", "worker")))) == "42"
    assert (await network.rpc.http.get("/metrics")).status_code == 404

    # A command on another machine reaches the agent that the docs add, which holds no secret.
    client = json.loads(network.deputize("clients", "add", "laptop", "--json"))
    env = {
        "DEPUTIZE_HOME": "/tmp/home",
        "DEPUTIZE_URL": network.site.public_url,
        "DEPUTIZE_CLIENT_ID": client["client_id"],
        "DEPUTIZE_CLIENT_SECRET": client["client_secret"],
        "SSL_CERT_FILE": "/ca.pem",
    }
    laptop = Box([], env, "/", network.site.etc, {"/ca.pem": network.certificate}, {"/tmp": None})
    assert laptop.run(DEPUTIZE, "run", "--agent", "hello", "Ada").stdout == "Hello, Ada!\n"
    secrets = {"DEPUTIZE_SECRET_KEY", "DEPUTIZE_DATABASE_URL"}
    assert not secrets & network.services["hello"].box.env.keys()

    await network.check_sigterm_lets_a_task_finish()


async def test_kubernetes(tmp_path, stack, postgres_port):
    network = Network(deploy_files.kubernetes, tmp_path, stack, postgres_port)
    await network.check_a_goal_streams()
    assert network.deputize("console").startswith(f"{network.site.public_url}/console#link=")
    await network.check_sigterm_lets_a_task_finish()


async def test_systemd(tmp_path, stack):
    network = Network(deploy_files.systemd, tmp_path, stack)
    await network.check_a_goal_streams()

    # The docs' own agent, set up as root would with the `deputize` of their alias.
    site, [script] = network.site, blocks("deployment.md", "Under systemd")
    setup, run = script.split("systemctl enable --now deputize-agent@hello\n")
    alias = f"alias deputize='env -C /etc/deputize {DEPUTIZE}'\n"
    root = Box([], {"PATH": deploy_files.PATH, "HOME": "/"}, str(ROOT), site.etc)
    service = network.services["orchestrator"].box
    root.writable = service.readable | service.writable
    assert root.run("sh", "-ec", alias + deploy_files.local_ports(site, setup)).returncode == 0
    agent = deploy_files.unit(site, "deputize-agent@.service", "hello")
    stack.callback(agent.box.start().close)
    wait_ready(agent)

    async def joined():
        return (await network.rpc.http.get("/api/agents/hello")).is_success

    await eventually(joined)
    assert root.run("sh", "-ec", alias + run).stdout == "Hello, Ada!\n"

    await network.check_sigterm_lets_a_task_finish()
