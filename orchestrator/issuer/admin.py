"""The administrator's API: clients, keys and the audit log."""

import asyncio
from collections.abc import Callable
from typing import Any, TypeVar

from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ValidationError

from deputize.auth.administration import Administration
from deputize.auth.audit import AuditQuery, read_audit
from deputize.auth.caller import ADMIN
from deputize.auth.records import MonthlyCap, NewClient, SecretRotation
from deputize.auth.store import Store
from deputize.errors import RefusedError, explain
from deputize.hosting import WebHost
from deputize.schemas.base import Written

M = TypeVar("M", bound=BaseModel)


class _Rotation(Written):
    revoke: bool = False


def admin_routes(host: WebHost, store: Store) -> APIRouter:
    router = APIRouter(prefix="/api")

    async def answer(
        request: Request, work: Callable[[Administration], dict[str, Any]], status: int = 200
    ) -> JSONResponse:
        caller = request.scope["caller"]
        caller.require(ADMIN)
        try:
            shown = await asyncio.to_thread(work, Administration(host, store, caller))
        except ValidationError as error:
            raise RefusedError(f"Bad request: {explain(error)}.", status=422) from error
        return JSONResponse(shown, status, {"Cache-Control": "no-store"})

    @router.get("/clients")
    async def list_clients(request: Request) -> JSONResponse:
        return await answer(request, Administration.list_clients)

    @router.post("/clients")
    async def add_client(request: Request) -> JSONResponse:
        body = await request.body()
        return await answer(request, lambda admin: admin.add_client(_read(NewClient, body)), 201)

    @router.delete("/clients/{name}")
    async def remove_client(request: Request, name: str) -> JSONResponse:
        return await answer(request, lambda admin: admin.remove_client(name))

    @router.post("/clients/{name}/rotate")
    async def rotate_secret(request: Request, name: str) -> JSONResponse:
        body = await request.body()
        return await answer(
            request, lambda admin: admin.rotate_secret(name, _read(SecretRotation, body))
        )

    @router.put("/clients/{name}/cap")
    async def set_cap(request: Request, name: str) -> JSONResponse:
        body = await request.body()
        return await answer(request, lambda admin: admin.set_cap(name, _read(MonthlyCap, body)))

    @router.get("/keys")
    async def list_keys(request: Request) -> JSONResponse:
        return await answer(request, Administration.list_keys)

    @router.post("/keys/rotate")
    async def rotate_keys(request: Request) -> JSONResponse:
        body = await request.body()
        return await answer(
            request, lambda admin: admin.rotate_keys(revoke=_read(_Rotation, body).revoke)
        )

    @router.get("/audit")
    async def show_audit(request: Request) -> JSONResponse:
        query = dict(request.query_params)
        return await answer(
            request, lambda _: {"entries": read_audit(host.settings, AuditQuery(**query))}
        )

    return router


def _read(model: type[M], body: bytes) -> M:
    return model.model_validate_json(body.strip() or b"{}")
