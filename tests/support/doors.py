"""Every way into a service, found from the service itself, and what each one must ask for.

A route or a method that is missing from the tables here fails the tests that use them.
"""

import json
import re
import uuid
from collections.abc import Callable
from typing import NamedTuple

import grpc
from a2a.compat.v0_3 import a2a_v0_3_pb2
from a2a.server.routes.jsonrpc_dispatcher import JSONRPC03Adapter, JsonRpcDispatcher
from a2a.types import a2a_pb2
from google.protobuf.json_format import ParseDict
from google.protobuf.message_factory import GetMessageClass

from deputize.auth.caller import ADMIN, AGENTS, OPERATE, READ, RUN

PUBLIC = "public"
ANY = "any token"
SOME = "any scope"
SIGNED = "a signature, for which no token will do"
HOOK = "hook"
ADDRESS = "/agents/{address}"
_WORKER = "/agents/worker"

# Each A2A operation: its scope, and its names in JSON-RPC, gRPC and HTTP+JSON, 1.0 and 0.3.
OPERATIONS = {
    "send": (RUN, r"Send(Streaming)?Message|message/(send|stream)|POST /message:(send|stream)"),
    "get": (READ, r"GetTask|tasks/get|GET /tasks/\{id}"),
    "list": (READ, r"ListTasks|GET /tasks"),
    "cancel": (RUN, r"CancelTask|tasks/cancel|POST /tasks/\{id}:cancel"),
    "subscribe": (READ, r"SubscribeToTask|TaskSubscription|tasks/resubscribe|\w+ \S+:subscribe"),
    "set hook": (RUN, r"CreateTaskPush\w+|tasks/push\w+/set|POST /tasks/\{id}/push\w+"),
    "get hook": (READ, r"GetTaskPush\w+|tasks/push\w+/get|GET /tasks/\{id}/push\w+/\{push_id}"),
    "list hooks": (READ, r"ListTaskPush\w+|tasks/push\w+/list|GET /tasks/\{id}/push\w+"),
    "drop hook": (RUN, r"DeleteTaskPush\w+|tasks/push\w+/delete|DELETE /tasks/\{id}/push\S+"),
    "card": (ANY, r"Get(Extended)?AgentCard|agent/get\w+Card|GET /(extendedAgentCard|card)"),
}
OTHER_ROUTES = {
    "GET /.well-known/agent-card.json": PUBLIC,
    "GET /.well-known/agent.json": PUBLIC,
    "GET /.well-known/ai-catalog.json": SOME,
    "GET /.well-known/ard.json": SOME,
    "GET /.well-known/jwks.json": PUBLIC,
    "GET /.well-known/oauth-authorization-server": PUBLIC,
    "GET /healthz": PUBLIC,
    "GET /readyz": PUBLIC,
    "GET /metrics": PUBLIC,
    "POST /oauth/token": PUBLIC,
    "POST /oauth/revoke": PUBLIC,
    "GET /oauth/authorize": PUBLIC,
    "GET /console": PUBLIC,
    "GET /console/": PUBLIC,
    "GET /console/static/{asset:path}": PUBLIC,
    "GET /console/sign-in": PUBLIC,
    "POST /console/token": PUBLIC,
    "GET /api/session": ANY,
    "DELETE /api/session": ADMIN,
    "POST /ag-ui": RUN,
    "GET /models": RUN,
    "POST /chat/completions": RUN,
    "POST /mcp": SOME,
    "GET /api/approvals": READ,
    "POST /api/approvals/{task}/{question}": RUN,
    "GET /api/agents": SOME,
    "GET /api/agents/{name}": SOME,
    "POST /api/agents": AGENTS,
    "DELETE /api/agents/{name}": AGENTS,
    "GET /api/triggers": READ,
    "POST /api/triggers": RUN,
    "GET /api/triggers/{name}": READ,
    "DELETE /api/triggers/{name}": RUN,
    "POST /api/triggers/{name}/pause": RUN,
    "POST /api/triggers/{name}/resume": RUN,
    "POST /hooks/{name}": SIGNED,
    "GET /api/clients": ADMIN,
    "POST /api/clients": ADMIN,
    "DELETE /api/clients/{name}": ADMIN,
    "POST /api/clients/{name}/rotate": ADMIN,
    "PUT /api/clients/{name}/cap": ADMIN,
    "GET /api/me/tasks": READ,
    "GET /api/me/conversations": READ,
    "GET /api/me/questions": READ,
    "GET /api/tasks": OPERATE,
    "GET /api/tasks/{id}": OPERATE,
    "POST /api/tasks/{id}/cancel": OPERATE,
    "GET /api/usage": OPERATE,
    "GET /api/keys": ADMIN,
    "POST /api/keys/rotate": ADMIN,
    "GET /api/audit": ADMIN,
}
_STATUSES = {
    grpc.StatusCode.UNAUTHENTICATED: 401,
    grpc.StatusCode.PERMISSION_DENIED: 403,
    grpc.StatusCode.NOT_FOUND: 404,
    grpc.StatusCode.INTERNAL: 500,
    grpc.StatusCode.UNKNOWN: 500,
}


class Door(NamedTuple):
    name: str
    needs: str
    operation: str | None
    knock: Callable[[str | None, str], tuple[int, str]]
    """Takes a token and a task's id, and returns the status and the text of the answer."""


def find_doors(http, channel, routes, webhook):
    for method, path in routes:
        if path.startswith(ADDRESS):
            yield _at_address(http, method, path.removeprefix(ADDRESS), webhook)
        elif (method, path) == ("POST", "/"):
            yield from (
                _rpc(http, name, False, webhook) for name in JsonRpcDispatcher.METHOD_TO_MODEL
            )
            yield from (
                _rpc(http, name, True, webhook) for name in JSONRPC03Adapter.METHOD_TO_MODEL
            )
        else:
            yield _route(http, method, path, webhook)
    for module in (a2a_pb2, a2a_v0_3_pb2):
        for method in module.DESCRIPTOR.services_by_name["A2AService"].methods:
            yield _grpc(channel, method, module is a2a_v0_3_pb2, webhook)


def _look_up(name):
    for operation, (needs, names) in OPERATIONS.items():
        if re.fullmatch(names, name):
            return needs, operation
    assert name in OTHER_ROUTES, f"Say in {__name__} what {name} must ask of its callers."
    return OTHER_ROUTES[name], None


def _headers(token, legacy):
    version = {"a2a-version": "0.3" if legacy else "1.0"}
    return version | ({"authorization": f"Bearer {token}"} if token else {})


def _request(operation, task, webhook):
    """An operation's request in A2A 1.0."""
    sent = {"messageId": str(uuid.uuid4()), "taskId": task, "role": "ROLE_USER"}
    return {
        "send": {"message": sent | {"parts": [{"text": "hello"}]}},
        "set hook": {"taskId": task, "id": HOOK, "url": webhook},
        "get hook": {"taskId": task, "id": HOOK},
        "drop hook": {"taskId": task, "id": HOOK},
        "list hooks": {"taskId": task},
        "list": {},
        "card": {},
    }.get(operation, {"id": task})


def _legacy_json(operation, task, webhook):
    sent = {"messageId": str(uuid.uuid4()), "taskId": task, "role": "user"}
    return {
        "send": {"message": sent | {"parts": [{"kind": "text", "text": "hello"}]}},
        "set hook": {"taskId": task, "pushNotificationConfig": {"id": HOOK, "url": webhook}},
        "get hook": {"id": task, "pushNotificationConfigId": HOOK},
        "drop hook": {"id": task, "pushNotificationConfigId": HOOK},
        "card": {},
    }.get(operation, {"id": task})


def _legacy_protobuf(operation, task, webhook):
    sent = {"messageId": str(uuid.uuid4()), "taskId": task, "role": "ROLE_USER"}
    name, hook = f"tasks/{task}", f"tasks/{task}/pushNotificationConfigs/{HOOK}"
    config = {"name": hook, "pushNotificationConfig": {"id": HOOK, "url": webhook}}
    return {
        "send": {"message": sent | {"content": [{"text": "hello"}]}},
        "set hook": {"parent": name, "configId": HOOK, "config": config},
        "get hook": {"name": hook},
        "drop hook": {"name": hook},
        "list hooks": {"parent": name},
        "card": {},
    }.get(operation, {"name": name})


def _rpc(http, name, legacy, webhook, path="/"):
    needs, operation = _look_up(name)

    def knock(token, task):
        params = (_legacy_json if legacy else _request)(operation, task, webhook)
        body = {"jsonrpc": "2.0", "id": 1, "method": name, "params": params}
        response = http.post(path, json=body, headers=_headers(token, legacy))
        return response.status_code, response.text

    return Door(f"JSON-RPC {name}", needs, operation, knock)


def _route(http, method, path, webhook, prefix=""):
    legacy = path.startswith("/v1/")
    needs, operation = _look_up(f"{method.replace('HEAD', 'GET')} {path.removeprefix('/v1')}")

    def knock(token, task):
        address = prefix + re.sub(r"\{\w+}", HOOK, path.replace("{id}", task))
        address = address.replace("{asset:path}", "main.js")
        # A body that no other route takes, so that a knock changes nothing there.
        body = (_legacy_protobuf if legacy else _request)(operation, task, webhook)
        content = json.dumps(body) if method == "POST" else None
        headers = _headers(token, legacy)
        response = http.request(
            method, address, content=content, headers=headers, follow_redirects=needs == PUBLIC
        )
        return response.status_code, response.text

    return Door(f"{method} {path}", needs, operation, knock)


def _at_address(http, method, path, webhook):
    """The same door under the worker's address. Whose tasks it shows has tests of its own."""
    door = (
        _route(http, method, path, webhook, _WORKER)
        if path.strip("/")
        else _rpc(http, "GetTask", False, webhook, _WORKER + path)
    )
    return door._replace(name=f"{door.name} at an address", operation=None)


def _grpc(channel, method, legacy, webhook):
    needs, operation = _look_up(method.name)
    path = f"/{method.containing_service.full_name}/{method.name}"

    def knock(token, task):
        fields = (_legacy_protobuf if legacy else _request)(operation, task, webhook)
        request = ParseDict(fields, GetMessageClass(method.input_type)()).SerializeToString()
        metadata = tuple(_headers(token, legacy).items())
        try:
            return 200, str(list(channel.unary_stream(path)(request, 60, metadata)))
        except grpc.RpcError as error:
            return _STATUSES.get(error.code(), 400), error.details()

    return Door(f"gRPC {path}", needs, operation, knock)
