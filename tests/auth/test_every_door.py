"""Every route and RPC method of every service, against every kind of caller that must fail."""

import re
import uuid
from contextlib import ExitStack

import grpc
import httpx
import pytest

from deputize.auth.caller import ADMIN, READ, SCOPES
from support.doors import ANY, HOOK, OPERATIONS, PUBLIC, SIGNED, SOME, find_doors
from support.listing import BUILT_IN, ROUTES
from support.services import Served, reserve_port
from support.tokens import Keys, bearer
from support.wire import message


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    """The four services as `up` arranges them. Their model and their webhooks never answer."""
    home = tmp_path_factory.mktemp("home")
    with ExitStack() as stack:
        nobody = f"http://127.0.0.1:{stack.enter_context(reserve_port()).getsockname()[1]}"
        env = {"DEPUTIZE_GRPC_PORT": 0, "DEPUTIZE_MODEL": "none", "DEPUTIZE_MODEL_URL": nobody}
        services = {
            name: Served(f"support.listing:{name}", home=home, env=env) for name in BUILT_IN.names
        }
        for name, served in services.items():
            stack.callback(served.close)
            served.webhook = nobody
            if name != "orchestrator":
                served.env["DEPUTIZE_ISSUER"] = services["orchestrator"].url
            served.start(wait=False)
        for served in services.values():
            served.wait_ready()
        # The doors under an agent's address need an agent.
        url, body = services["orchestrator"].url, {"url": services["worker"].url, "name": "worker"}
        admin = bearer(Keys(home).token(url, scope=ADMIN))
        httpx.post(
            f"{url}/api/agents", json=body, headers=admin, trust_env=False, timeout=60
        ).raise_for_status()
        yield services


@pytest.fixture(scope="module", params=sorted(BUILT_IN.names))
def service(network, request):
    served = network[request.param]
    served.keys = Keys(served.home)
    with httpx.Client(base_url=served.url, trust_env=False, timeout=60) as served.http:
        interfaces = served.http.get("/.well-known/agent-card.json").json()["supportedInterfaces"]
        address = next(each["url"] for each in interfaces if each["protocolBinding"] == "GRPC")
        routes = served.http.get(ROUTES, headers=bearer(served.keys.token(served.url))).json()
        with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
            served.doors = list(find_doors(served.http, channel, routes, served.webhook))
            assert {door.operation for door in served.doors} == {*OPERATIONS, None}
            yield served


def test_only_a_good_token_opens_a_door(service):
    tokens = {"no token": None} | service.keys.bad_tokens(service.url)
    for door in service.doors:
        if door.needs == PUBLIC:
            # The OAuth endpoints want a client's secret, not a token.
            status, text = door.knock(None, "a-task")
            assert status == 200 or re.match('{"error":"invalid_(client|request)', text), door.name
            continue
        for name, token in tokens.items():
            assert door.knock(token, "a-task")[0] == 401, (door.name, name)
    assert service.http.get("/a/route/of/the/future").status_code == 401


def test_a_door_needs_its_scope_and_no_other(service):
    for door in service.doors:
        if door.needs == PUBLIC:
            continue
        if door.needs == SIGNED:
            assert door.knock(service.keys.token(service.url, scope=ADMIN), "a-task")[0] == 401
            continue
        enough, too_little = {ANY: ("", None), SOME: (READ, "")}.get(
            door.needs, (door.needs, " ".join(SCOPES.keys() - {door.needs, ADMIN}))
        )
        status, text = door.knock(service.keys.token(service.url, scope=enough), "a-task")
        assert status not in (401, 403), (door.name, text)
        if too_little is not None:
            status, text = door.knock(service.keys.token(service.url, scope=too_little), "a-task")
            assert status == 403, (door.name, text)


def test_anothers_task_is_like_one_that_does_not_exist(service):
    owner = service.keys.token(service.url, sub="owner")
    other = service.keys.token(service.url, sub="other", scope=" ".join(SCOPES))
    headers = bearer(owner) | {"A2A-Version": "1.0"}
    sent = {"message": message("hello"), "configuration": {"returnImmediately": True}}
    task = service.http.post("/message:send", json=sent, headers=headers).json()["task"]["id"]
    service.http.post(f"/tasks/{task}:cancel", headers=headers)
    hooks, absent = f"/tasks/{task}/pushNotificationConfigs", str(uuid.uuid4())

    def answer(door, token, task_id):
        status, text = door.knock(token, task_id)
        return status, text.replace(task_id, "ID")

    for door in service.doors:
        if door.operation in (None, "card") or door.name.startswith("HEAD"):
            continue
        hook = {"id": HOOK, "url": f"{service.webhook}/own"}
        service.http.post(hooks, json=hook, headers=headers).raise_for_status()
        if door.operation == "list":
            assert task not in door.knock(other, task)[1], door.name
            assert task in door.knock(owner, task)[1] or door.name == "GET /v1/tasks", door.name
            continue
        status, text = answer(door, other, task)
        assert (status, text) == answer(door, other, absent), door.name
        assert status == 404 or re.search(r"-32001\b", text), (door.name, text)
        assert service.http.get(f"{hooks}/{HOOK}", headers=headers).json()["url"] == hook["url"]
        assert answer(door, owner, task) != (status, text), door.name
