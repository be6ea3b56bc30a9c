"""Malformed requests, cards, plans and tokens get an answer, and never a bug's."""

import copy
import json
import re
import uuid
from contextlib import ExitStack
from urllib.parse import quote

import httpx
import pytest
from a2a.server.routes.jsonrpc_dispatcher import JSONRPC03Adapter, JsonRpcDispatcher
from hypothesis import given, settings
from hypothesis import strategies as st

from deputize.auth.exchange import ACCESS_TOKEN_TYPE, EXCHANGE_GRANT
from support.services import Served, reserve_port
from support.tokens import Keys, bearer
from support.wire import message

TEXT = st.text(max_size=12) | st.sampled_from(
    ["", "\x00", "\ud800", "{{", "{{ steps.a }}", "../..", "%", "-1", "x" * 5000]
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=4,
).filter(lambda value: not re.search("ur[li]|endpoint", json.dumps(value), re.IGNORECASE))
NOT_TEXT = st.sampled_from([None, True, 1.5, [], {}, [None], [{}]])
FRESH_ID = "a fresh id"
_REMOVED = object()


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from places(inner, (*path, key))


@st.composite
def damaged(draw, document):
    """A good document with one of its values replaced or removed."""
    root = [copy.deepcopy(document)]
    *path, last = (0, *draw(st.sampled_from(list(places(document)))))
    holder = root
    for key in path:
        holder = holder[key]
    # Text in an address's place would be read as a host, and the service would call it.
    is_address = last == "card" or "supportedInterfaces" in (*path, last)
    holder[last] = draw((NOT_TEXT if is_address else JSON) | st.just(_REMOVED))
    if holder[last] is _REMOVED:
        del holder[last]
    return root[0] if root else None


@pytest.fixture(scope="module")
def door(tmp_path_factory):
    """An orchestrator with one agent, whose address refuses connections."""
    home = tmp_path_factory.mktemp("home")
    with ExitStack() as stack:
        nobody = f"http://127.0.0.1:{stack.enter_context(reserve_port()).getsockname()[1]}"
        served = stack.enter_context(Served("orchestrator", home=home))
        keys = Keys(home)
        headers = bearer(keys.admin.token(None)) | {"A2A-Version": "1.0"}
        http = stack.enter_context(
            httpx.Client(base_url=served.url, headers=headers, trust_env=False, timeout=60)
        )
        http.keys, http.client = keys, keys.add_client("agent", serves=served.url)
        http.card = {
            "name": "echo",
            "description": "Repeats.",
            "version": "1",
            "supportedInterfaces": [
                {"url": nobody, "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}
            ],
            "capabilities": {"streaming": True, "extensions": [{"uri": "urn:a", "params": {}}]},
            "securitySchemes": {
                "key": {"apiKeySecurityScheme": {"location": "header", "name": "K"}}
            },
            "securityRequirements": [{"schemes": {"key": {"list": []}}}],
            "defaultInputModes": ["text/plain"],
            "skills": [{"id": "echo", "name": "Echo", "description": "Repeats.", "tags": ["echo"]}],
            "signatures": [{"protected": "e30", "signature": "AA"}],
        }
        http.post("/api/agents", json={"card": http.card}).raise_for_status()
        yield http


def send(door, method, path, body=None, **options):
    # A message id that was seen before would be answered from the log, and test nothing.
    content = None if body is None else json.dumps(body).replace(FRESH_ID, str(uuid.uuid4()))
    response = door.request(method, path, **{"content": content} | options)
    assert response.status_code < 500, response.text
    # The digits alone may be in a task's id, or be the request's own.
    assert not re.search(r'Traceback|site-packages|"code": *-32603', response.text)
    return response


def rpc(method, params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def goal(data):
    sent = message("go", {"data": data}, {"raw": "aGk=", "filename": "a.txt"}, contextId="c")
    sent["messageId"] = FRESH_ID
    return {"message": sent, "configuration": {"returnImmediately": True, "historyLength": 1}}


PLAN = {
    "steps": [
        {"id": "a", "agent": "echo", "input": "{{ goal }}", "timeout": 1, "retries": 0},
        {"id": "b", "skill": "echo", "needs": ["a"], "input": "{{ steps.a.text }}"},
    ]
}
LEGACY = {
    "message": {
        "messageId": FRESH_ID,
        "role": "user",
        "parts": [{"kind": "file", "file": {"bytes": "aGk="}}],
    },
    "configuration": {"blocking": False},
}
FIELDS = {
    "id": "a",
    "taskId": "a",
    "contextId": "c",
    "pageSize": 1,
    "pageToken": "a",
    "historyLength": 1,
    "status": "TASK_STATE_WORKING",
    "statusTimestampAfter": "2026-01-01T00:00:00Z",
}
METHODS = [*JsonRpcDispatcher.METHOD_TO_MODEL, *JSONRPC03Adapter.METHOD_TO_MODEL]


@given(damaged(rpc("SendMessage", goal({"plan": PLAN}))))
def test_a_send(door, body):
    send(door, "POST", "/", body)


@given(
    damaged(rpc("message/send", LEGACY)).filter(
        lambda body: '"blocking": false' in json.dumps(body)
    )
)
def test_a_send_in_the_old_version(door, body):
    send(door, "POST", "/", body, headers={"A2A-Version": "0.3"})


@given(damaged({"plan": PLAN, "review": False, "budget": {"seconds": 5}, "inputs": {"a": 1}}))
def test_a_plan(door, data):
    send(door, "POST", "/message:send", goal(data))


@settings(max_examples=200)
@given(st.sampled_from(METHODS), st.sampled_from(list(FIELDS)), JSON)
def test_any_method(door, method, name, value):
    version = {"A2A-Version": "0.3" if "/" in method else "1.0"}
    send(door, "POST", "/", rpc(method, {"id": "a", name: value}), headers=version)


@given(
    st.sampled_from(
        ["/tasks", "/tasks/{}", "/v1/tasks/{}", "/api/agents", "/api/agents/{}", "/api/audit"]
    ),
    st.sampled_from([*FIELDS, "q", "limit", "since", "event"]),
    TEXT | st.integers().map(str),
)
def test_a_path_or_a_query(door, path, name, text):
    text = quote(text, safe="", errors="surrogatepass")
    send(door, "GET", f"{path.format(text)}?{name}={text}")


@given(
    st.sampled_from(
        ["/", "/message:send", "/v1/message:send", "/api/agents", "/api/clients", "/oauth/token"]
    ),
    st.binary(max_size=30) | JSON.map(lambda value: json.dumps(value).encode()),
)
def test_any_body(door, path, body):
    send(
        door, "POST", path, content=body, headers={"A2A-Version": "0.3" if "v1" in path else "1.0"}
    )


@given(st.data())
def test_a_card(door, data):
    auth = {"type": "api_key", "header": "K", "key": "k"}
    body = data.draw(damaged({"name": "other", "card": door.card, "auth": auth}))
    if send(door, "POST", "/api/agents", body).status_code == 201:
        assert send(door, "GET", "/api/agents?q=echo").status_code == 200
        send(door, "DELETE", "/api/agents/other")


@given(damaged({"name": "new", "scopes": ["admin"], "agents": ["echo"], "serves": "urn:a"}))
def test_a_client(door, body):
    send(door, "POST", "/api/clients", body)


@settings(max_examples=50)
@given(st.data())
def test_a_token(door, data):
    url = str(door.base_url)
    signed = door.keys.sign(
        data.draw(damaged(door.keys.claims(url, act={"sub": "a"}, agents=["a"])))
    )
    noise = data.draw(
        st.binary(min_size=1, max_size=30).map(
            lambda raw: raw.translate(None, bytes(range(33)) + b"\x7f")
        )
    )
    for token in (signed.encode(), noise + b"."):
        send(door, "GET", "/tasks", headers={"Authorization": b"Bearer " + token})
    send(door, "POST", "/oauth/revoke", headers={"Authorization": b"Basic =" + noise})
    subject = {"subject_token": signed, "subject_token_type": ACCESS_TOKEN_TYPE}
    send(
        door,
        "POST",
        "/oauth/token",
        data={"grant_type": EXCHANGE_GRANT} | subject,
        auth=door.client,
    )


@given(
    st.sampled_from(["grant_type", "scope", "resource", "audience", "client_secret", "token"]),
    TEXT | TEXT.map("http://".__add__),
    st.sampled_from(["token", "revoke"]),
)
def test_a_grant(door, name, text, endpoint):
    form = {"grant_type": "client_credentials", name: quote(text, errors="surrogatepass")}
    content = "&".join(map("=".join, form.items()))
    send(door, "POST", f"/oauth/{endpoint}", content=content, auth=door.client)
