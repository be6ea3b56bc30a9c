import asyncio
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from types import SimpleNamespace

import httpx
import pytest
from fastapi import FastAPI
from fastapi.responses import JSONResponse

from deputize.auth.caller import Caller
from deputize.auth.vault import Vault
from deputize.errors import RefusedError
from deputize.orchestrator.registry import open_registry
from deputize.remote.outbound import Outbound
from deputize.settings import Settings
from deputize.storage.database import Database
from support.mock_agent import mock_agent

NAMES = {"agent.test": ["127.0.0.1"], "inside.test": ["10.1.2.3"], "localhost": ["127.0.0.1"]}


class Desk:
    """The real registry and its routes, on a real database, with no gate before them."""

    def __init__(self, app):
        self.caller = Caller(issuer="test", subject="root", scopes=("admin",))
        self.registry = None

        async def as_caller(scope, receive, send):
            await app(scope | {"caller": self.caller}, receive, send)

        self.http = httpx.AsyncClient(transport=httpx.ASGITransport(as_caller), base_url="http://x")

    def become(self, *scopes, **fields):
        self.caller = Caller(issuer="test", subject="client", scopes=scopes, **fields)

    async def post(self, **body):
        return await self.http.post("/api/agents", json=body)

    async def add(self, **body):
        response = await self.post(**body)
        assert response.is_success, response.text
        return response.json()

    async def refused(self, status, **body):
        response = await self.post(**body)
        assert response.status_code == status, response.text
        return response.json()

    async def show(self, name):
        return (await self.http.get(f"/api/agents/{name}")).json()

    async def names(self, **params):
        listing = (await self.http.get("/api/agents", params=params)).json()
        return [each["name"] for each in listing["agents"]]

    async def refresh(self, name):
        await self.registry.upkeep.refresh(self.registry.store.entries[name])
        return await self.show(name)

    async def peer(self, name):
        return await self.registry.peer(name, self.caller)


@pytest.fixture
def open_desk():
    async def resolve(host):
        return NAMES.get(host, [])

    async def hop_token(caller, audience, *, fresh=False):
        return f"{caller.subject}@{audience}"

    @asynccontextmanager
    async def opened(**fields):
        settings, app = Settings(**fields), FastAPI()
        app.add_exception_handler(RefusedError, lambda _, e: JSONResponse(str(e), e.status))
        desk, database = Desk(app), Database(settings, "orchestrator")
        async with aclosing(Outbound(settings, resolve=resolve)) as outbound:
            parts = {"database": database, "outbound": outbound, "vault": Vault(settings)}
            host = SimpleNamespace(
                name="orchestrator",
                url="http://x",
                settings=settings,
                app=app,
                background=[],
                **parts,
            )
            desk.registry = await open_registry(host, hop_token)
            background = [asyncio.create_task(work()) for work in host.background]
            try:
                yield desk
            finally:
                for task in background:
                    task.cancel()
                await asyncio.wait(background)
        database.close()

    return opened


@pytest.fixture
async def desk(open_desk):
    async with open_desk() as made:
        yield made


@pytest.fixture
async def new_agent():
    async with AsyncExitStack() as stack:

        async def start(name="Mock", **fields):
            made = await stack.enter_async_context(mock_agent())
            made.completes(name).publish(name=name, **fields)
            return made

        yield start


@pytest.fixture
async def agent(new_agent):
    return await new_agent()
