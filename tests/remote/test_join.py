"""What `serve --join` waits out, and what stops it."""

import itertools

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from deputize.errors import RemoteError
from deputize.remote.join import join
from deputize.settings import Settings


async def join_through(statuses, monkeypatch):
    """Join an orchestrator that answers with these statuses, and then accepts."""
    monkeypatch.setattr("deputize.remote.join.backoff", lambda *_: itertools.repeat(0))
    statuses = iter(statuses)

    async def register(_request):
        if status := next(statuses, None):
            return web.json_response({"error": {"message": f"No: {status}."}}, status=status)
        return web.json_response({"name": "ours"}, status=201)

    app = web.Application()
    app.router.add_post("/api/agents", register)
    async with TestServer(app) as server:
        url = f"http://127.0.0.1:{server.port}"
        return await join(Settings(token="token"), url, "http://127.0.0.1:1")


async def test_it_waits_for_the_orchestrator_and_then_for_its_own_proxy(monkeypatch, caplog):
    assert await join_through([503] * 40 + [401] + [422] * 20, monkeypatch) == "ours"
    warned = [each.message[-8:] for each in caplog.records if each.levelname == "WARNING"]
    assert warned == ["No: 503.", "No: 401.", "No: 422."]


async def test_the_wait_for_its_proxy_does_not_use_up_the_other_refusals(monkeypatch):
    assert await join_through([422] * 29 + [401] * 4, monkeypatch) == "ours"


@pytest.mark.parametrize("statuses", [[409] * 5, [422] * 30])
async def test_a_refusal_that_lasts_stops_it(statuses, monkeypatch):
    with pytest.raises(RemoteError, match=f"Cannot join .*No: {statuses[0]}"):
        await join_through(statuses, monkeypatch)
