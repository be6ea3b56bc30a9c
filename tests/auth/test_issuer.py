"""The orchestrator's issuer, and the tokens of a run's hops, on real processes."""

import asyncio
import json
import time
from contextlib import ExitStack

import httpx
import jwt
import pytest
from oauthlib.oauth2 import BackendApplicationClient
from requests_oauthlib import OAuth2Session

from deputize.auth.audit import AuditQuery, read_audit
from deputize.auth.caller import Caller
from deputize.auth.credentials import sign_in
from deputize.auth.exchange import ACCESS_TOKEN_TYPE, EXCHANGE_GRANT
from deputize.auth.store import Store
from deputize.auth.verifier import open_verifier
from deputize.errors import RefusedError
from deputize.orchestrator.issuer.issuer import Issuer
from deputize.orchestrator.issuer.trust import network_verifier
from deputize.settings import Settings
from support.services import Served
from support.tokens import Keys, bearer, claims_of
from support.wire import Rpc, RpcError, artifact, eventually, reason, state

HOP_SECONDS = 120


class Network:
    """An orchestrator, and an agent in another home that is a client of its issuer."""

    def __init__(self, folder, stack):
        env = {"DEPUTIZE_HOP_TOKEN_SECONDS": HOP_SECONDS}
        self.orchestrator = Served("orchestrator", home=folder / "network", env=env)
        self.url, self.keys = self.orchestrator.url, Keys(folder / "network")
        self.agent = Served("support.probe:probe", home=folder / "agent")
        self.agent_client = self.keys.add_client("probe", serves=self.agent.url)
        names = ("DEPUTIZE_ISSUER", "DEPUTIZE_CLIENT_ID", "DEPUTIZE_CLIENT_SECRET")
        self.agent.env.update(zip(names, (self.url, *self.agent_client), strict=True))
        for served in (self.orchestrator, self.agent):
            stack.callback(served.close)
            served.start(wait=False)
        self.http = stack.enter_context(
            httpx.Client(base_url=self.url, trust_env=False, timeout=60)
        )
        self.orchestrator.wait_ready()
        self.agent.wait_ready()
        body = {"url": self.agent.url, "auth": {"type": "network"}}
        self.http.post("/api/agents", json=body, headers=self.admin()).raise_for_status()

    def admin(self):
        return bearer(self.keys.admin.token(None))

    def grant(self, client, **form):
        return self.http.post(
            "/oauth/token", data={"grant_type": "client_credentials"} | form, auth=client
        )

    def token(self, client, **form):
        return self.grant(client, **form).raise_for_status().json()["access_token"]

    def exchange(self, client, token, **form):
        subject = {"subject_token": token, "subject_token_type": ACCESS_TOKEN_TYPE}
        return self.grant(client, grant_type=EXCHANGE_GRANT, **subject | form)

    def status(self, token, url=None):
        headers = bearer(token) | {"A2A-Version": "1.0"}
        return self.http.get(f"{url or self.url}/tasks", headers=headers).status_code


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    with ExitStack() as stack:
        yield Network(tmp_path_factory.mktemp("homes"), stack)


@pytest.fixture
def client(network, request):
    return network.keys.add_client(request.node.name[:100].replace("/", ""))


def chain(*inputs):
    steps = [
        {"id": f"s{number}", "agent": "probe", "input": text, "needs": [f"s{number - 1}"][:number]}
        for number, text in enumerate(inputs)
    ]
    return {"data": {"plan": {"steps": steps}}}


def seen(task):
    return artifact(task)[0]["data"]["caller"]


async def paused_run(rpc, release):
    """Start a run of two hops, and return once the first is waiting for the file `release`."""
    task_id = await rpc.start("go", chain(f"wait {release}", "who"))
    await eventually(release.with_suffix(".waiting").exists)
    return task_id


@pytest.mark.parametrize("service", ["orchestrator", "agent"])
def test_a_stock_client_gets_a_token_from_the_card_alone(network, client, service, monkeypatch):
    monkeypatch.setenv("OAUTHLIB_INSECURE_TRANSPORT", "1")
    card = network.http.get(f"{getattr(network, service).url}/.well-known/agent-card.json").json()
    [(name, scopes)] = card["securityRequirements"][0]["schemes"].items()
    flow = card["securitySchemes"][name]["oauth2SecurityScheme"]["flows"]["clientCredentials"]
    with OAuth2Session(client=BackendApplicationClient(client[0], scope=scopes["list"])) as session:
        session.trust_env = False
        session.fetch_token(flow["tokenUrl"], client_id=client[0], client_secret=client[1])
        request = {"jsonrpc": "2.0", "id": 1, "method": "ListTasks", "params": {}}
        url = card["supportedInterfaces"][0]["url"]
        assert "result" in session.post(url, json=request, headers={"A2A-Version": "1.0"}).json()


def test_a_stock_verifier_accepts_a_token_by_the_metadata(network, client):
    resource = network.http.get(f"{network.agent.url}/.well-known/oauth-protected-resource").json()
    [issuer] = resource["authorization_servers"]
    metadata = network.http.get(f"{issuer}/.well-known/oauth-authorization-server").json()
    form = {"client_id": client[0], "client_secret": client[1], "resource": resource["resource"]}
    response = network.grant(None, **form)
    assert response.headers["Cache-Control"] == "no-store"
    token = response.json()["access_token"]
    header = jwt.get_unverified_header(token)
    key = jwt.PyJWKSet.from_dict(network.http.get(metadata["jwks_uri"]).json())[header["kid"]]
    required = {"require": ["iss", "exp", "aud", "sub", "client_id", "iat", "jti"]}
    claims = jwt.decode(
        token, key, ["ES256"], required, issuer=metadata["issuer"], audience=network.agent.url
    )
    assert (header["typ"], claims["sub"]) == ("at+jwt", client[0])
    assert (network.status(token, network.agent.url), network.status(token)) == (200, 401)


@pytest.mark.parametrize(
    ("form", "error"),
    [
        ({"scope": "admin"}, "invalid_scope"),
        ({"scope": "tasks:run everything"}, "invalid_scope"),
        ({"scope": ["tasks:run", "tasks:read"]}, "invalid_request"),
        ({"resource": "worker"}, "invalid_target"),
        ({"resource": "https://a.example#part"}, "invalid_target"),
        ({"resource": ["https://a.example", "https://b.example"]}, "invalid_target"),
        ({"client_id": "another"}, "invalid_request"),
        ({"grant_type": 'pass"wörd'}, "unsupported_grant_type"),
        ({"grant_type": ""}, "invalid_request"),
        ({"grant_type": EXCHANGE_GRANT}, "unauthorized_client"),
    ],
)
def test_a_bad_grant_gets_oauths_error(network, client, form, error):
    response = network.grant(client, **form)
    assert (response.status_code, response.json()["error"]) == (400, error)


def test_a_token_holds_no_more_than_was_asked_and_allowed(network, client):
    assert network.grant(client).json()["scope"] == "tasks:run tasks:read"
    assert claims_of(network.token(client, scope="tasks:read admin"))["scope"] == "tasks:read"


def test_failed_attempts_are_throttled_for_that_client_alone(network, client):
    answers = [network.grant((client[0], "wrong")) for _ in range(20)]
    assert [answer.status_code for answer in answers[:10]] == [401] * 10
    assert answers[0].json() == network.grant(("unknown", "wrong")).json()
    throttled = next(answer for answer in answers if answer.status_code == 429)
    assert 1 <= int(throttled.headers["Retry-After"]) <= 6
    assert network.grant(network.agent_client).status_code == 200


def test_a_client_revokes_its_own_token_only(network, client):
    revoked, kept = network.token(client), network.token(client)
    assert network.status(revoked) == 200

    def revoke(by, token):
        return network.http.post("/oauth/revoke", data={"token": token}, auth=by).status_code

    assert [revoke(None, kept), revoke(network.agent_client, kept)] == [401, 400]
    assert [revoke(client, token) for token in (revoked, revoked, "nonsense")] == [200] * 3
    assert (network.status(revoked), network.status(kept)) == (401, 200)


async def test_each_hop_has_a_token_of_its_own(network):
    client = network.keys.add_client("operator", scopes=["admin"])
    rpc = Rpc(network.url, token=network.token(client))
    caller = seen(await rpc.send("go", chain(f"call {network.agent.url}")))
    assert caller["subject"] == client[0]
    assert caller["actors"] == [network.agent_client[0], "orchestrator"]
    assert caller["scopes"] == ["tasks:run", "tasks:read"]


async def test_a_hops_token_is_renewed_while_most_of_it_is_left(tmp_path, monkeypatch):
    keys, now, url = Keys(tmp_path, hop_token_seconds=100), int(time.time()), "http://127.0.0.1:1"
    issuer = Issuer(keys.settings, url, keys.store, keys.store.load())
    caller = Caller(issuer=issuer.network, subject="s", scopes=("tasks:run",))

    async def after(seconds):
        monkeypatch.setattr(time, "time", lambda: now + seconds)
        return await issuer.hop_token(caller, url)

    first, kept, renewed = [await after(seconds) for seconds in (0, 19, 20)]
    assert kept == first
    assert [claims_of(each)["exp"] - now for each in (first, renewed)] == [100, 120]


def test_an_exchange_narrows_and_takes_only_the_agents_own_tokens(network, client):
    further = {"resource": "https://further.example"}
    sent = network.token(client, resource=network.agent.url, scope="tasks:read")
    reply = network.exchange(network.agent_client, sent, **further).json()
    claims = claims_of(reply["access_token"])
    assert reply["issued_token_type"] == ACCESS_TOKEN_TYPE
    assert (claims["sub"], claims["act"]) == (client[0], {"sub": network.agent_client[0]})
    assert (claims["aud"], claims["scope"]) == (further["resource"], "tasks:read")
    assert claims["exp"] - claims["iat"] == HOP_SECONDS

    wider = network.exchange(network.agent_client, sent, scope="tasks:run", **further)
    assert wider.json()["error"] == "invalid_scope"
    for token in (network.token(client), *network.keys.bad_tokens(network.agent.url).values()):
        assert network.exchange(network.agent_client, token).json()["error"] == "invalid_request"


async def test_a_client_reaches_only_the_agents_on_its_list(network):
    allowed = network.keys.add_client("may probe", agents=["probe"])
    barred = network.keys.add_client("may not probe", agents=["worker"])
    sent = network.token(allowed, resource=network.agent.url)
    for refused in (
        network.grant(barred, resource=network.agent.url),
        network.exchange(network.agent_client, sent, resource="https://further.example"),
    ):
        assert refused.json()["error"] == "invalid_target"
    assert (
        state(await Rpc(network.url, token=network.token(allowed)).send(chain("who")))
        == "completed"
    )
    with pytest.raises(RpcError, match=r"-32602.*probe"):
        await Rpc(network.url, token=network.token(barred)).send(chain("who"))


async def test_a_run_outlasts_its_callers_token_and_a_rotation(network, client, tmp_path):
    expires = time.time() + 5
    token = network.keys.token(network.url, sub=client[0], exp=expires)
    task_id = await paused_run(Rpc(network.url, token=token), tmp_path / "release")
    await asyncio.sleep(expires - time.time())
    assert network.status(token) == 401
    network.keys.admin.rotate_keys(revoke=True)
    (tmp_path / "release").touch()
    task = await Rpc(network.url, token=network.token(client)).until(task_id)
    assert (seen(task)["subject"], seen(task)["actors"]) == (client[0], ["orchestrator"])
    stored = b"".join(path.read_bytes() for path in network.orchestrator.home.glob("*.db*"))
    assert task_id.encode() in stored
    assert token.rpartition(".")[2].encode() not in stored


async def test_removing_a_client_stops_its_requests_and_its_runs(network, client, tmp_path):
    token = network.token(client)
    task_id = await paused_run(Rpc(network.url, token=token), tmp_path / "release")
    network.http.delete(f"/api/clients/{client[0]}", headers=network.admin()).raise_for_status()
    assert (network.status(token), network.grant(client).status_code) == (401, 401)
    (tmp_path / "release").touch()

    # Nobody can read a removed client's task, until the test puts the client's name back.
    def failed():
        return 'deputize_tasks_ended_total{state="failed"}' in network.http.get("/metrics").text

    await eventually(failed)
    network.keys.store.change(lambda records: records.model_copy(update={"revoked": {}}))
    task = await Rpc(network.url, token=token).until(task_id)
    assert state(task) == "failed"
    assert "was removed" in reason(task)


async def test_the_audit_log_says_who_did_what_and_holds_no_secret(network, client):
    token = network.token(client)
    task = await Rpc(network.url, token=token).send("a private goal", chain("who"))
    network.http.get("/api/clients", headers=bearer(token))
    query = {"subject": client[0]}
    entries = network.http.get("/api/audit", params=query, headers=network.admin()).json()[
        "entries"
    ]
    assert [entry["event"] for entry in entries] == ["token.issued", "task.asked", "refused"]
    assert entries[1]["task"] == task["id"]
    everything = read_audit(network.keys.settings, AuditQuery(limit=10_000))
    assert any(entry["event"] == "agent.registered" for entry in everything)
    written = json.dumps(everything) + network.orchestrator.output() + network.agent.output()
    for secret in (client[1], token[-20:], "a private goal"):
        assert secret not in written


async def test_sign_in_takes_the_first_way_that_is_set(network, client, tmp_path):
    async def subject(home, url=network.url, **settings):
        token = await sign_in(Settings(home=home, **settings), url).token()
        return token and (claims_of(token)["sub"], network.status(token, url))

    home, credentials = (
        network.orchestrator.home,
        {"client_id": client[0], "client_secret": client[1]},
    )
    assert await subject(home, token=network.keys.token(network.url), **credentials) == (
        "someone",
        200,
    )
    assert await subject(home, **credentials) == (client[0], 200)
    assert await subject(tmp_path, network.agent.url, issuer=network.url, **credentials) == (
        client[0],
        200,
    )
    assert await subject(home) == await subject(home, network.agent.url) == ("admin", 200)

    Store(Settings(home=tmp_path)).load()
    assert await subject(tmp_path) is None
    async with httpx.AsyncClient(auth=sign_in(Settings(home=tmp_path), network.url)) as http:
        with pytest.raises(RefusedError, match="deputize login"):
            await http.get(f"{network.url}/tasks")


async def test_a_token_that_is_refused_is_replaced_once(network, client):
    auth = sign_in(Settings(client_id=client[0], client_secret=client[1]), network.url)
    network.http.post("/oauth/revoke", data={"token": await auth.token()}, auth=client)
    async with httpx.AsyncClient(auth=auth, trust_env=False, timeout=60) as http:
        asked = [http.get(f"{network.url}/api/agents") for _ in range(5)]
        assert {response.status_code for response in await asyncio.gather(*asked)} == {200}
    query = AuditQuery(subject=client[0], event="token.issued")
    assert len(read_audit(network.keys.settings, query)) == 2


async def test_an_agent_elsewhere_learns_of_a_removal(network, client, monkeypatch):
    verifier = open_verifier(Settings(issuer=network.url), network.agent.url)
    token = network.token(client, resource=network.agent.url)
    assert (await verifier.verify(token)).subject == client[0]
    network.keys.admin.remove_client(client[0])
    monkeypatch.setattr("deputize.auth.trust.REFRESH_SECONDS", 0)
    monkeypatch.setattr("deputize.auth.trust._PATIENCE_SECONDS", 60)
    with pytest.raises(RefusedError, match="revoked"):
        await verifier.verify(token)


async def test_an_outer_network_is_a_plain_caller_and_cannot_pass_for_this_one(network, tmp_path):
    inner_url, outer = "http://127.0.0.1:1", network.keys.store.load().network
    token = network.keys.token(inner_url, sub="admin", scope="admin", agents=["inner"])
    settings = Settings(home=tmp_path, issuer=network.url)
    store = Store(settings)
    caller = await network_verifier(settings, inner_url, store, store.load().network).verify(token)
    assert caller == Caller(issuer=outer, subject="admin", scopes=("tasks:run", "tasks:read"))
    with pytest.raises(RefusedError, match="does not trust"):
        await network_verifier(settings, inner_url, store, outer).verify(token)


async def test_an_agent_keeps_its_keys_while_the_issuer_is_away(network, client):
    first, second = (network.token(client, resource=network.agent.url) for _ in range(2))
    unknown = network.keys.sign(network.keys.claims(network.agent.url), kid="unknown")
    assert network.status(first, network.agent.url) == 200
    network.orchestrator.kill()
    try:
        assert network.status(unknown, network.agent.url) == 503
        assert network.status(second, network.agent.url) == 200
    finally:
        network.orchestrator.start()
    assert network.status(unknown, network.agent.url) == 401
