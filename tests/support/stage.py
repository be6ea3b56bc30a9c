"""An orchestrator under OAuth2 with puppets for agents: see `tests/runs/puppet.py`."""

import json
import subprocess
import sys
import uuid
from contextlib import ExitStack, contextmanager

import httpx

from support.services import TESTS, Served, environment
from support.wire import Rpc, eventually

RUNS = TESTS / "runs"


def admin_token(home, resource):
    command = [sys.executable, "-m", "deputize", "token", "--resource", resource]
    return subprocess.check_output(command, env=environment(home), text=True).strip()


def step(id, input, agent="puppet", **more):
    return {"id": id, "agent": agent, "input": input, **more}


def plan(*steps, **options):
    """A message's data part."""
    return {"data": {"plan": {"steps": list(steps)}, **options}}


def unique():
    return uuid.uuid4().hex[:8]


def calls_in(folder, mentioning):
    path = folder / "calls.jsonl"
    # What follows the last newline is still being written.
    lines = path.read_text().split("\n")[:-1] if path.exists() else []
    return [json.loads(line) for line in lines if mentioning in line]


class Stage:
    def __init__(self, folder, stack, **env):
        self.folder, self.home, self._stack = folder, folder / "home", stack
        roles = {"DEPUTIZE_PLANNER": "puppet", "DEPUTIZE_REVIEWER": "puppet"}
        self.orchestrator = self.serve("orchestrator", env=roles | {"DEPUTIZE_RATE_LIMIT": 0} | env)
        self.url = self.orchestrator.url
        self.puppet = self.serve_puppet("puppet")
        self.token = admin_token(self.home, self.orchestrator.wait_ready().url)
        self.register("puppet", self.puppet.wait_ready().url)

    def serve(self, target, *, start=True, **options):
        served = Served(target, home=options.pop("home", self.home), cwd=RUNS, **options)
        self._stack.callback(served.close)
        return served.start(wait=False) if start else served

    def serve_puppet(self, name):
        env = {"PUPPET_FOLDER": self.folder, "PUPPET_NAME": name}
        return self.serve("puppet:agent", env=env)

    def register(self, name, url, auth="network", **more):
        body = {"url": url, "name": name, "auth": {"type": auth} if isinstance(auth, str) else auth}
        headers = {"Authorization": f"Bearer {self.token}"}
        response = httpx.post(
            f"{self.url}/api/agents", json=body | more, headers=headers, timeout=60
        )
        assert response.is_success, response.text

    @property
    def rpc(self):
        return Rpc(self.url, token=self.token)

    def puppet_rpc(self):
        if not hasattr(self, "_puppet_token"):
            self._puppet_token = admin_token(self.home, self.puppet.url)
        return Rpc(self.puppet.url, token=self._puppet_token)

    def calls(self, mentioning):
        return calls_in(self.folder, mentioning)

    async def called(self, mentioning, times=1):
        await eventually(lambda: len(self.calls(mentioning)) >= times)
        return self.calls(mentioning)[times - 1]

    def release(self, name):
        (self.folder / name).touch()

    def script(self, *, plans=(), verdicts=({"decision": "approve"},)):
        """A goal for which the planner and the reviewer say these, and then repeat the last."""
        goal = unique()
        plans = [each if isinstance(each, dict) else {"steps": each} for each in plans]
        (self.folder / f"{goal}.plans").write_text(json.dumps(plans))
        (self.folder / f"{goal}.verdicts").write_text(json.dumps(list(verdicts)))
        return goal


@contextmanager
def open_stage(folder, **env):
    with ExitStack() as stack:
        yield Stage(folder, stack, **env)
