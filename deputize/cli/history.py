"""Searching tasks on the server, and for an operator, reaching other callers' tasks."""

from contextlib import suppress
from typing import Any

from a2a.types import a2a_pb2 as pb
from google.protobuf.json_format import ParseDict

from deputize.cli.follow import SHORTEST_PREFIX, find_task
from deputize.cli.routes import route_of
from deputize.client import Client, Task
from deputize.client.task import STATES
from deputize.errors import ConfigError, RefusedError
from deputize.remote.errors import CredentialError

_PAGE = 200


async def search(
    client: Client, limit: int, *, everyones: bool, **filters: str | None
) -> list[dict[str, Any]]:
    path, cursor = "/api/tasks" if everyones else "/api/me/tasks", None
    found: list[dict[str, Any]] = []
    while len(found) < limit:
        paging = {"limit": min(limit - len(found), _PAGE), "cursor": cursor}
        page = await client.request("GET", path, params=filters | paging)
        found += page["tasks"]
        if not (cursor := page["next"]):
            break
    return found


def as_listed(row: dict[str, Any]) -> dict[str, Any]:
    """A row that a search found, in the form of A2A's list, with the rest in its metadata."""
    rest = dict(row)
    status = {
        "state": pb.TaskState.Name(STATES[rest.pop("state")]),
        "timestamp": rest.pop("updated_at"),
    }
    task = {"id": rest.pop("id"), "contextId": rest.pop("context_id"), "status": status}
    return task | {"metadata": {"goal": rest.pop("title"), **rest}}


async def find_anyones(client: Client, name: str) -> tuple[Task, str | None]:
    """A task by its id or the start of it, with its caller's name if it is not one's own."""
    try:
        return await find_task(client, name), None
    except (ConfigError, CredentialError):
        with suppress(RefusedError):  # It is not an operator who asks.
            found = await search(client, _PAGE, everyones=True, q=name)
            ids = [each["id"] for each in found if each["id"].startswith(name)]
            if len(name) >= SHORTEST_PREFIX and len(ids) > 1:
                message = f"{len(ids)} tasks start with {name}. Give more of the id."
                raise ConfigError(message) from None
            if len(name) >= SHORTEST_PREFIX and ids:
                shown = await client.request("GET", route_of("task", ids[0]))
                return _task(shown), shown["metadata"]["caller"]
            raise ConfigError(
                f"There is no task {name}. See `deputize tasks list --all`."
            ) from None
        raise


async def cancel_anothers(client: Client, task_id: str) -> Task:
    return _task(await client.request("POST", f"{route_of('task', task_id)}/cancel"))


def _task(shown: dict[str, Any]) -> Task:
    return Task(ParseDict(shown, pb.Task(), ignore_unknown_fields=True))
