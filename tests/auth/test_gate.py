"""The limits and checks at the door of a lone agent."""

import asyncio
import datetime
import ipaddress
import json
import ssl

import httpx
import pytest
from a2a.types import a2a_pb2 as pb
from a2a.utils.signing import create_signature_verifier
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from google.protobuf.json_format import ParseDict
from jwt import PyJWKSet

from deputize.auth.audit import AuditQuery, read_audit
from deputize.auth.credentials import sign_in
from deputize.auth.exposure import check_exposure, local_url
from deputize.errors import ConfigError, RefusedError
from deputize.hosting.browsers import AllowedSites
from deputize.settings import Settings
from support.services import Served
from support.tokens import Keys, bearer
from support.wire import Rpc, RpcError, artifact, message

MAX_BODY = 100_000
RATE = 30
LIST = {"jsonrpc": "2.0", "id": 1, "method": "ListTasks", "params": {}}


@pytest.fixture(scope="module")
def agent(tmp_path_factory):
    env = {
        "DEPUTIZE_MAX_BODY_BYTES": MAX_BODY,
        "DEPUTIZE_RATE_LIMIT": RATE,
        "DEPUTIZE_BODY_IDLE_SECONDS": 2,
        "DEPUTIZE_ALLOWED_ORIGINS": "https://app.example",
        "DEPUTIZE_PRIVATE_METRICS": "true",
        "DEPUTIZE_TRUSTED_PROXIES": "127.0.0.1",
    }
    with Served("support.probe:probe", home=tmp_path_factory.mktemp("home"), env=env) as served:
        served.keys = Keys(served.home)
        yield served


@pytest.fixture
def token(agent, request):
    """Each test is another caller, with a rate of its own."""
    return agent.keys.token(agent.url, sub=request.node.name)


@pytest.fixture
def http(agent, token):
    headers = bearer(token) | {"A2A-Version": "1.0"}
    with httpx.Client(base_url=agent.url, headers=headers, trust_env=False, timeout=60) as client:
        yield client


async def unfinished(agent, headers, body=b"", path="/"):
    """Send the start of a request, and return the status that it gets without the rest."""
    reader, writer = await asyncio.open_connection("127.0.0.1", agent.port)
    lines = [f"POST {path} HTTP/1.1", "Host: localhost", *map(": ".join, headers.items())]
    writer.write("\r\n".join([*lines, "", ""]).encode() + body)
    try:
        return int((await asyncio.wait_for(reader.readline(), 60)).split()[1])
    finally:
        writer.close()


async def test_a_body_is_refused_before_it_has_arrived(agent, token):
    chunks = b"1000\r\n%s\r\n" % (b" " * 0x1000) * (MAX_BODY // 0x1000 + 1)
    length = {"Content-Length": str(MAX_BODY + 1)}
    assert await unfinished(agent, bearer(token) | length) == 413
    assert await unfinished(agent, bearer(token) | {"Transfer-Encoding": "chunked"}, chunks) == 413
    assert await unfinished(agent, {"Content-Length": "10"}) == 401
    assert await unfinished(agent, {"Content-Length": "70000"}, path="/healthz") == 413
    assert await unfinished(agent, bearer(token) | {"Content-Length": "10"}, b"{") == 408


def test_a_body_at_the_limit_is_served(http):
    body = json.dumps(LIST).encode().ljust(MAX_BODY)
    assert "result" in http.post("/", content=iter([body[:10], body[10:]])).json()


def test_the_rate_is_limited_for_each_caller(agent, http):
    responses = [http.post("/", json=LIST) for _ in range(2 * RATE)]
    assert [response.status_code for response in responses[:RATE]] == [200] * RATE
    refused = next(response for response in responses if response.status_code == 429)
    assert 1 <= int(refused.headers["Retry-After"]) <= 60 / RATE
    assert "DEPUTIZE_RATE_LIMIT" in refused.json()["error"]["message"]
    other = agent.keys.token(agent.url, sub="another")
    assert http.post("/", json=LIST, headers=bearer(other)).status_code == 200
    assert http.get("/healthz").status_code == 200


@pytest.mark.parametrize(("actor", "limited"), [("orchestrator", False), ("client-1", True)])
def test_only_the_orchestrators_hops_are_not_counted(agent, http, actor, limited):
    headers = bearer(agent.keys.token(agent.url, sub=f"via {actor}", act={"sub": actor}))
    statuses = {http.post("/", json=LIST, headers=headers).status_code for _ in range(2 * RATE)}
    assert (429 in statuses) is limited


@pytest.mark.parametrize(("path", "envelope"), [("/", 5), ("/message:send", 4)])
def test_the_deepest_json_that_is_admitted_can_be_stored(http, path, envelope):
    def send(depth):
        data = json.loads('{"a":' * depth + "1" + "}" * depth)
        body = {"message": message({"data": data}, metadata=data)}
        body = LIST | {"method": "SendMessage", "params": body} if path == "/" else body
        return data, http.post(path, json=body)

    data, response = send(32 - envelope)
    task = response.json().get("result", response.json())["task"]
    assert http.get(f"/tasks/{task['id']}").json()["history"][0]["parts"][0]["data"] == data
    assert send(33 - envelope)[1].status_code == 413


async def test_an_integer_that_would_change_is_refused(agent, token, http):
    rpc = Rpc(agent.url, token=token)
    with pytest.raises(RpcError, match=r"-32602: The number 9007199254740993 .* as a string"):
        await rpc.send({"data": {"order": 2**53 + 1}})
    task = await rpc.send({"data": {"order": 2**53}})
    assert artifact(task)[0]["data"]["data"] == [{"order": 2**53}]
    assert http.post("/", json=LIST | {"id": 2**53 + 1}).json()["id"] == 2**53 + 1


async def test_a_context_holds_only_its_callers_tasks(agent, token):
    owner = Rpc(agent.url, token=token)
    other = Rpc(agent.url, token=agent.keys.token(agent.url, sub="a guesser"))
    context = (await owner.send("who"))["contextId"]
    assert not (await other.call("ListTasks", contextId=context)).get("tasks")
    with pytest.raises(RpcError, match="not found"):
        await other.send("who", contextId=context)
    assert artifact(await owner.send("who", contextId=context))[0]["data"]["earlier"] == 1


def test_malformed_json_gets_the_protocols_parse_error(http):
    for body in (b"{", b"[" * 50_000, b""):
        assert http.post("/", content=body).json()["error"]["code"] == -32700


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "rebound.example"}, 403),
        ({"Host": "rebound.example", "Origin": "http://rebound.example"}, 403),
        ({"Origin": "https://page.example"}, 403),
        ({"Origin": "http://localhost:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:9", "Origin": "http://localhost:9"}, 200),
        ({"Origin": "https://app.example"}, 200),
    ],
)
def test_a_web_page_cannot_drive_it(http, headers, status):
    assert http.post("/", json=LIST, headers=headers).status_code == status


def test_an_allowed_origin_passes_a_browsers_preflight(agent):
    def preflight(origin):
        headers = {"Origin": origin, "Access-Control-Request-Method": "POST"}
        response = httpx.options(agent.url, headers=headers, trust_env=False)
        return response.headers.get("Access-Control-Allow-Origin")

    assert preflight("https://app.example") == "https://app.example"
    assert preflight("https://page.example") is None


def test_an_exposed_service_answers_to_its_internal_names():
    settings = Settings(host="0.0.0.0", allowed_hosts="worker.svc.cluster.local")
    sites = AllowedSites(settings, "https://agents.example/worker")
    for host in ("Agents.example", "worker:8000", "10.1.2.3:80", "worker.svc.cluster.local:1"):
        sites.check(host, "https://agents.example")
    with pytest.raises(RefusedError, match="DEPUTIZE_ALLOWED_HOSTS"):
        sites.check("agents.example.net", None)


def test_metrics_can_be_made_private(agent, http):
    assert httpx.get(f"{agent.url}/metrics", trust_env=False).status_code == 401
    assert http.get("/metrics").status_code == 403
    admin = bearer(agent.keys.admin.token(agent.url))
    assert "deputize_tasks" in http.get("/metrics", headers=admin).text


def test_a_refusal_is_audited_without_its_token(agent, http):
    wrong = agent.keys.token("http://127.0.0.1:1")
    headers = bearer(wrong) | {"X-Forwarded-For": "192.0.2.7"}
    response = http.get(f"/tasks/audited?access_token={wrong}", headers=headers)
    assert response.json()["error"]["status"] == "UNAUTHENTICATED"
    [entry] = read_audit(agent.keys.settings, AuditQuery(event="refused", limit=1))
    assert (entry["status"], entry["target"]) == (401, "GET /tasks/audited")
    assert entry["peer"] == "192.0.2.7"
    assert wrong[-20:] not in json.dumps(entry) + agent.output()


def test_a_lone_agent_names_no_issuer_and_signs_its_card(agent, http):
    card = ParseDict(
        http.get("/.well-known/agent-card.json").json(), pb.AgentCard(), ignore_unknown_fields=True
    )
    assert list(card.security_schemes) == ["bearer"]

    def key(kid, jku):
        return PyJWKSet.from_dict(http.get(jku).json())[kid]

    create_signature_verifier(key, ["ES256"])(card)
    challenge = httpx.get(f"{agent.url}/tasks", trust_env=False).headers["WWW-Authenticate"]
    metadata = http.get(challenge.split('"')[1]).json()
    assert metadata["resource"] == agent.url
    assert "authorization_servers" not in metadata


async def test_the_homes_administrator_signs_in_and_calls_on(agent):
    rpc = Rpc(agent.url)
    rpc.http.auth = sign_in(agent.keys.settings, agent.url)
    caller = artifact(await rpc.send(f"call {agent.url}"))[0]["data"]["caller"]
    assert (caller["subject"], caller["actors"]) == ("admin", ["agent:probe"])
    assert caller["scopes"] == ["tasks:run", "tasks:read"]


@pytest.fixture
def certificate(tmp_path):
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=test")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    signed = builder.add_extension(address, critical=False).sign(key, hashes.SHA256())
    pem, pkcs8 = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    (tmp_path / "cert.pem").write_bytes(signed.public_bytes(pem))
    (tmp_path / "key.pem").write_bytes(key.private_bytes(pem, pkcs8, serialization.NoEncryption()))
    return tmp_path / "cert.pem", tmp_path / "key.pem"


def test_tls_is_served_directly(tmp_path, certificate):
    env = dict(zip(("DEPUTIZE_TLS_CERT", "DEPUTIZE_TLS_KEY"), certificate, strict=True))
    served = Served("support.probe:probe", home=tmp_path, env=env)
    served.url = served.url.replace("http:", "https:")
    trusted = ssl.create_default_context(cafile=certificate[0])
    with served, httpx.Client(base_url=served.url, verify=trusted, trust_env=False) as http:
        card = http.get("/.well-known/agent-card.json").json()
        assert card["supportedInterfaces"][0]["url"] == f"{served.url}/"
        headers = bearer(Keys(tmp_path).token(served.url)) | {"A2A-Version": "1.0"}
        assert http.get("/tasks", headers=headers).status_code == 200


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({"no_auth": True}, None),
        ({"no_auth": True, "host": "0.0.0.0", "allow_http": True}, "loopback only"),
        ({"no_auth": True, "public_url": "https://a.example"}, "loopback only"),
        ({"host": "0.0.0.0"}, "DEPUTIZE_ALLOW_HTTP"),
        ({"host": "::", "allow_http": True}, None),
        ({"host": "0.0.0.0", "public_url": "https://a.example"}, None),
        ({"public_url": "http://a.example"}, "plain HTTP"),
        ({"oidc_issuer": "http://login.example"}, "plain HTTP"),
        ({"tls_cert": "missing.pem"}, r"Cannot read .*missing\.pem"),
        ({"tls_cert": __file__}, "expected a PEM certificate"),
        ({"tls_key": __file__}, "needs DEPUTIZE_TLS_CERT"),
        ({"trusted_proxies": "nginx"}, "not an IP address"),
        ({"oidc_scopes": {"ops": "task:run"}}, "did you mean 'tasks:run'"),
    ],
)
def test_an_unsafe_exposure_is_refused_before_listening(settings, problem):
    if problem is None:
        assert check_exposure(Settings(**settings)) is None
    else:
        with pytest.raises(ConfigError, match=problem):
            check_exposure(Settings(**settings))


@pytest.mark.parametrize(
    ("host", "found"),
    [("::1", "[::1]"), ("[::1]", "[::1]"), ("[::]", "localhost"), ("127.0.0.1", "127.0.0.1")],
)
def test_a_command_finds_a_service_however_its_host_was_spelt(host, found):
    assert local_url(Settings(host=host, port=8400)) == f"http://{found}:8400"
