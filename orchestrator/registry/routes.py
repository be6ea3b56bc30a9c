"""`/api/agents`."""

import asyncio
from itertools import islice
from typing import Any

import httpx
from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from pydantic import Field

from deputize.auth.caller import AGENTS, READ, RUN, Caller
from deputize.errors import RefusedError, RemoteError
from deputize.hosting import caller_of, read_body, read_query
from deputize.remote.outbound import origin_of
from deputize.runtime import Host
from deputize.schemas.base import Schema

from .registrar import Registrar, Registration, unknown_agent
from .registry import Registry
from .removed import count_open_tasks
from .store import Entry, Record, Uses

_FOUND_AGENTS = 10
_FOUND_SKILLS = 20


class _Query(Schema):
    q: str = ""
    limit: int | None = Field(None, ge=1, le=1_000_000)


def agent_routes(host: Host, registry: Registry, registrar: Registrar) -> APIRouter:
    router = APIRouter(prefix="/api/agents")

    @router.post("")
    async def add_agent(request: Request) -> Response:
        caller = caller_of(request, AGENTS)
        asked = await read_body(request, Registration)
        try:
            name, new = await registrar.register(asked, caller)
        except RemoteError as error:
            raise RefusedError(str(error), status=422) from error
        return JSONResponse(_details(registry, _entry(registry, name, caller)), 201 if new else 200)

    @router.get("")
    async def list_agents(request: Request) -> Response:
        check_may_list(caller := request.scope["caller"])
        query = read_query(request, _Query)
        agents = await find_agents(registry, query.q, query.limit, caller)
        return await asyncio.to_thread(JSONResponse, {"agents": agents})

    @router.get("/{name}")
    async def show_agent(request: Request, name: str) -> Response:
        check_may_list(caller := request.scope["caller"])
        await registry.store.sync()
        details = _details(registry, _entry(registry, name, caller))
        if "open_tasks" in request.query_params:  # Counting reads every task that is open.
            caller.require(AGENTS)
            details["open_tasks"] = await count_open_tasks(host, registry.store, name)
        return JSONResponse(details)

    @router.delete("/{name}")
    async def remove_agent(request: Request, name: str) -> Response:
        caller = caller_of(request, AGENTS)
        await registry.store.sync()
        _entry(registry, name, caller)
        await registrar.remove(name, caller)
        registry.forget(name)
        return Response(status_code=204)

    return router


async def find_agents(
    registry: Registry, query: str, limit: int | None, caller: Caller
) -> list[Any]:
    """The agents that a caller may use: the best for a query, or with none, all by name."""
    if query.strip():
        return await _search(registry, query, limit or _FOUND_AGENTS, caller)
    await registry.store.sync()
    entries = registry.store.entries
    names = islice(filter(caller.may_use, sorted(entries)), limit)
    return [_summary(registry, entries[name]) for name in names]


def check_may_list(caller: Caller) -> None:
    """Any of three scopes lets a caller see the agents that they may use."""
    if not (caller.has(AGENTS) or caller.has(RUN)):
        caller.require(READ)


def _entry(registry: Registry, name: str, caller: Caller) -> Entry:
    if name not in registry.store.entries or not caller.may_use(name):
        raise unknown_agent(name)
    return registry.store.entries[name]


async def _search(registry: Registry, query: str, limit: int, caller: Caller) -> list[Any]:
    """The best agents, each with its best skills first."""
    found: dict[str, list[Any]] = {}
    matches = await registry.search(query, parts=True)
    entries = registry.store.entries
    for agent, skill in matches:
        if agent in found or (len(found) < limit and agent in entries and caller.may_use(agent)):
            found.setdefault(agent, []).extend([skill] if skill else [])
    agents = []
    for agent, best in found.items():
        skills = {each["id"]: each for each in best[:_FOUND_SKILLS]}
        for each in entries[agent].record.card.get("skills", [])[:_FOUND_SKILLS]:
            skills.setdefault(each["id"], each)
        shown = [_skill(each) for each in islice(skills.values(), _FOUND_SKILLS)]
        agents.append(_summary(registry, entries[agent], shown))
    return agents


def _summary(registry: Registry, entry: Entry, skills: list[Any] | None = None) -> dict[str, Any]:
    record, health = entry.record, registry.health(entry.record.name)
    return {
        "name": record.name,
        "url": record.url,
        "address": registry.address_of(record.name),
        "healthy": health.healthy,
        "skills": skills or [_skill(each) for each in record.card.get("skills", ())],
        "description": record.card["description"],
        "pool": record.pool,
        "auth": {"type": record.auth},
        "signature": record.signature,
        "last_error": health.last_error,
        "latency_ms": None if health.latency is None else round(health.latency * 1000, 1),
        "load": health.load,
        "warnings": [*record.warnings, *_credential_warnings(record), *_grant_warnings(record)],
    }


def _credential_warnings(record: Record) -> list[str]:
    if record.auth == "none":
        if not record.card.get("securityRequirements"):
            return []
        return ["Its card asks for credentials, and none are registered. Add it again with --auth."]
    if record.address and origin_of(httpx.URL(record.address)) != origin_of(httpx.URL(record.url)):
        return [f"Its credentials go to {record.url}, which its card names."]
    return []


def _grant_warnings(record: Record) -> list[str]:
    declared, uses = Uses.declared_in(record.card), record.uses
    missing = {*declared.agents} - {*uses.agents} | {*declared.skills} - {*uses.skills}
    if not missing:
        return []
    return [
        f"A client that is granted only this workflow cannot use {', '.join(sorted(missing)[:5])} "
        "through it, until an administrator registers it again."
    ]


def _details(registry: Registry, entry: Entry) -> dict[str, Any]:
    return _summary(registry, entry) | entry.record.model_dump(
        include={"card", "card_url", "repairs", "uses"}
    )


def _skill(skill: dict[str, Any]) -> dict[str, Any]:
    return {
        "id": skill["id"],
        "name": skill["name"],
        "description": skill.get("description", ""),
        "tags": skill.get("tags", []),
    }
