"""Orchestrators that have the agent `puppet`, and senders of webhooks."""

import hashlib
import hmac
import json
from contextlib import closing
from datetime import UTC, datetime

import httpx
import sqlalchemy as sa
from standardwebhooks import Webhook

from deputize.storage import Database
from support.commands import until
from support.services import Served
from support.stage import RUNS, calls_in, unique
from support.tokens import Keys, bearer
from support.wire import Rpc

EVERY_SECOND = "* * * * * *"


def standard(secret, body, id=None, at=None):
    """The headers of a delivery, signed by the specification's own library."""
    id, at = id or f"msg_{unique()}", at or datetime.now(UTC)
    signature = Webhook(secret).sign(id, at, body)
    timestamp = str(int(at.timestamp()))
    return {"webhook-id": id, "webhook-timestamp": timestamp, "webhook-signature": signature}


def github(secret, body, event="issues"):
    signature = hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
    named = {"X-GitHub-Delivery": unique(), "X-GitHub-Event": event}
    return named | {"X-Hub-Signature-256": f"sha256={signature}"}


def refusal(response):
    return response.status_code, response.json()["error"]["message"]


class Network:
    """Requests go to the first replica that runs, as `owner` unless they bring a token."""

    def __init__(self, folder, stack, *, replicas=1, shared, **env):
        self.folder = folder
        env |= shared | {"DEPUTIZE_DRAIN_SECONDS": 0}
        self.replicas = [Served("orchestrator", home=folder, env=env) for _ in range(replicas)]
        self.url = self.replicas[0].url
        options = {"env": {"PUPPET_FOLDER": folder}, "args": ["--no-auth"], "cwd": RUNS}
        puppet = Served("puppet:agent", home=folder, **options)
        for each in self.replicas:
            each.env["DEPUTIZE_PUBLIC_URL"] = self.url
        for each in (*self.replicas, puppet):
            stack.callback(each.close)
            each.start(wait=False)
        for each in (*self.replicas, puppet):
            each.wait_ready()
        settings = {name.removeprefix("DEPUTIZE_").lower(): value for name, value in shared.items()}
        self.keys = Keys(folder, **settings)
        limits = httpx.Limits(max_keepalive_connections=0)
        self.http = stack.enter_context(httpx.Client(trust_env=False, timeout=60, limits=limits))
        self.owner, self.admin = self.token(sub="owner"), self.token(sub="admin", scope="admin")
        self.call("POST", "/api/agents", self.admin, json={"url": puppet.url}).raise_for_status()

    @property
    def address(self):
        return next(each.url for each in self.replicas if each.process.poll() is None)

    def token(self, **claims):
        return self.keys.token(self.url, exp=2**31, **claims)

    def rpc(self, token=None):
        return Rpc(self.address, token=token or self.owner)

    def call(self, method, path, token=None, **options):
        headers = bearer(token or self.owner)
        return self.http.request(method, self.address + path, headers=headers, **options)

    def offer(self, token=None, **fields):
        return self.call("POST", "/api/triggers", token, json={"name": unique()} | fields)

    def add(self, token=None, **fields):
        added = self.offer(token, **fields)
        assert added.status_code == 201, added.text
        return added.json()

    def hook(self, token=None, **fields):
        target = {} if "plan" in fields else {"agent": "puppet"}
        return self.add(token, **{"webhook": "standard"} | target | fields)

    def show(self, trigger):
        return self.call("GET", f"/api/triggers/{trigger['name']}", self.admin).json()

    def act(self, trigger, verb):
        path = f"/api/triggers/{trigger['name']}"
        method, path = ("DELETE", path) if verb == "remove" else ("POST", f"{path}/{verb}")
        return self.call(method, path, self.admin).raise_for_status()

    def runs(self, trigger, outcome, at_least=1):
        """Wait for so many entries of its history with this outcome. The oldest is first."""

        def enough():
            found = [each for each in self.show(trigger)["runs"] if each["outcome"] == outcome]
            return found[::-1] if len(found) >= at_least else None

        return until(enough, f"{at_least} {outcome}")

    def post(self, trigger, body, headers, address=None):
        url = f"{address or self.address}/hooks/{trigger['name']}"
        return self.http.post(url, content=body, headers=headers)

    def deliver(self, trigger, data, **options):
        body = data if isinstance(data, bytes) else json.dumps(data).encode()
        sign = standard if trigger["webhook"] == "standard" else github
        return self.post(trigger, body, sign(trigger["secret"], body, **options))

    async def finish(self, response, token=None):
        assert response.status_code == 202, response.text
        return await self.rpc(token).until(response.json()["task"])

    def calls(self, mentioning):
        """The parts of each message that the puppet was sent."""
        return [call["parts"] for call in calls_in(self.folder, mentioning)]

    def age(self, trigger, column, seconds):
        """Move one of a trigger's times into the past."""
        change = f"UPDATE triggers SET {column} = {column} - {seconds * 1000} WHERE name = :name"
        self.sql(f"{change} RETURNING name", name=trigger["name"])

    def sql(self, statement, **values):
        """Run a statement in the orchestrator's database, and return its first column."""
        database = Database(self.keys.settings, "orchestrator")
        with closing(database), database.transaction() as connection:
            return connection.scalars(sa.text(statement), values).all()
