"""The administrator's API: clients, keys and the audit log."""

from asyncio import to_thread

from fastapi import APIRouter, Request, Response

from deputize.auth.administration import Administration
from deputize.auth.audit import AuditQuery, read_audit
from deputize.auth.caller import ADMIN
from deputize.auth.records import MonthlyCap, NewClient, SecretRotation
from deputize.auth.store import Store
from deputize.hosting import WebHost, caller_of, private_json, read_body, read_query
from deputize.schemas.base import Written


class _Rotation(Written):
    revoke: bool = False


def admin_routes(host: WebHost, store: Store) -> APIRouter:
    router = APIRouter(prefix="/api")

    def admin(request: Request) -> Administration:
        return Administration(host, store, caller_of(request, ADMIN))

    @router.get("/clients")
    async def list_clients(request: Request) -> Response:
        return private_json(await to_thread(admin(request).list_clients))

    @router.post("/clients")
    async def add_client(request: Request) -> Response:
        add = admin(request).add_client
        return private_json(await to_thread(add, await read_body(request, NewClient)), 201)

    @router.delete("/clients/{name}")
    async def remove_client(request: Request, name: str) -> Response:
        return private_json(await to_thread(admin(request).remove_client, name))

    @router.post("/clients/{name}/rotate")
    async def rotate_secret(request: Request, name: str) -> Response:
        rotate = admin(request).rotate_secret
        return private_json(await to_thread(rotate, name, await read_body(request, SecretRotation)))

    @router.put("/clients/{name}/cap")
    async def set_cap(request: Request, name: str) -> Response:
        cap = admin(request).set_cap
        return private_json(await to_thread(cap, name, await read_body(request, MonthlyCap)))

    @router.get("/keys")
    async def list_keys(request: Request) -> Response:
        return private_json(await to_thread(admin(request).list_keys))

    @router.post("/keys/rotate")
    async def rotate_keys(request: Request) -> Response:
        rotate, asked = admin(request).rotate_keys, await read_body(request, _Rotation)
        return private_json(await to_thread(rotate, revoke=asked.revoke))

    @router.get("/audit")
    async def show_audit(request: Request) -> Response:
        caller_of(request, ADMIN)
        query = read_query(request, AuditQuery)
        return private_json({"entries": await to_thread(read_audit, host.settings, query)})

    return router
