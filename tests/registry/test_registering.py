import json
import logging

import pytest
from aiohttp import web

from deputize.auth.audit import AuditQuery, read_audit
from deputize.settings import Settings
from support.delegating import outcome
from support.mock_agent import card, http

CARD = "/.well-known/agent-card.json"
BEARER = {"type": "bearer", "token": "hunter2"}


async def test_new_again_taken_and_removed(desk, agent, new_agent):
    first = await desk.post(url=agent.url)
    assert first.status_code == 201
    assert first.json().items() >= {"name": "mock", "url": agent.url, "healthy": True}.items()
    assert first.json()["skills"][0]["id"] == "mock"
    for spelling in (f"{agent.url}/", f"localhost:{agent.port}", agent.url + CARD):
        assert (await desk.post(url=spelling)).status_code == 200
    assert (await desk.post(card=card(agent.url + "/"))).status_code == 200

    twin = await new_agent()
    assert agent.url in await desk.refused(409, url=twin.url)
    await desk.add(url=twin.url, name="twin")
    assert await desk.names() == ["mock", "twin"]
    assert (await desk.http.delete("/api/agents/mock")).status_code == 204
    assert (await desk.http.delete("/api/agents/mock")).status_code == 404
    assert (await desk.http.get("/api/agents/mock")).status_code == 404
    assert (await desk.post(url=twin.url)).status_code == 201

    entries = read_audit(Settings(), AuditQuery(event="agent"))
    assert [(each["event"], each["subject"], each["agent"]) for each in entries[-2:]] == [
        ("agent.removed", "root", "mock"),
        ("agent.registered", "root", "mock"),
    ]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({}, "`url`, or its `card`"),
        ({"url": "ftp://a.test"}, "not an http(s) address"),
        ({"url": "http://nowhere.test"}, "does not resolve"),
        ({"url": "http://inside.test"}, "private address"),
        ({"card": card("http://inside.test")}, "private address"),
        ({"card": {"name": "x"}}, "no URL"),
        ({"card": "x"}, "card"),
        ({"card": card("https://a.test"), "name": "../x"}, "name"),
        ({"card": card("https://a.test"), "auth": {"type": "magic"}}, "auth"),
        ({"card": card("https://a.test"), "keys": {"keys": [{"kty": "oct", "k": "AA"}]}}, "keys"),
        ({"card": card("https://a.test"), "keys": {}}, "keys"),
        ({"card": card("http://a.test"), "auth": BEARER}, "plain HTTP"),
        (
            {
                "card": card("https://a.test"),
                "auth": {
                    "type": "oauth2",
                    "token_url": "https://inside.test",
                    "client_id": "a",
                    "client_secret": "b",
                },
            },
            "private",
        ),
    ],
)
async def test_what_is_unusable_is_refused_with_its_cause(desk, body, cause):
    assert cause in await desk.refused(422, **body)
    assert await desk.names() == []


async def test_a_card_past_the_limit_is_refused(desk):
    await desk.refused(413, card=card("https://a.test", description="x" * 2**20))


async def test_an_agent_that_cannot_be_called_yet_is_registered_with_warnings(desk):
    extension = {"extensions": [{"uri": "urn:pay", "required": True}]}
    added = await desk.add(card=card("https://a.test", "天气 助手", capabilities=extension))
    assert added["name"] == (await desk.show("天气-助手"))["name"]
    assert ["urn:pay" in added["warnings"][0], "not resolve" in added["warnings"][1]] == [True] * 2


async def test_a_wildcard_address_is_called_at_the_registered_one(desk, agent):
    agent.publish(card("http://0.0.0.0:8000/"))
    assert "cannot be its own" in (await desk.add(url=agent.url))["warnings"][0]
    assert (await outcome(await desk.peer("mock"))).text == "Mock"


async def test_scopes_and_agent_lists_are_obeyed(desk, agent):
    await desk.add(url=agent.url)
    desk.become("tasks:run", "tasks:read")
    await desk.refused(403, url=agent.url)
    assert (await desk.http.delete("/api/agents/mock")).status_code == 403
    assert await desk.names() == ["mock"]
    desk.become("agents:write")
    assert "admin" in await desk.refused(403, url=agent.url, pool="all")
    desk.become("tasks:run", agents=("other",))
    assert await desk.names() == await desk.names(q="pretends") == []
    assert (await desk.http.get("/api/agents/mock")).status_code == 404


async def test_a_card_cannot_name_itself_into_a_role(desk, new_agent):
    planner = await new_agent("Planner")
    desk.become("agents:write")
    assert "role" in await desk.refused(409, url=planner.url)
    await desk.add(url=planner.url, name="planner")


async def test_credentials_are_sealed_kept_and_never_shown(open_desk, agent, caplog):
    caplog.set_level(logging.DEBUG)
    async with open_desk() as desk:
        shown = [await desk.add(url=agent.url, auth=BEARER), await desk.add(url=agent.url)]
    async with open_desk() as desk:
        agent.on("SendStreamingMessage", http(401, json.dumps({"error": "Bad token hunter2"})))
        with pytest.raises(Exception, match="refused our credentials"):
            await outcome(await desk.peer("mock"))
        shown.append(await desk.show("mock"))
    assert agent.requests[-1].headers["Authorization"] == "Bearer hunter2"
    assert [each["auth"] for each in shown] == [{"type": "bearer"}] * 3
    assert "HTTP 401" in shown[-1]["last_error"]
    stored = b"".join(path.read_bytes() for path in Settings().home.rglob("*") if path.is_file())
    assert b"hunter2" not in stored + json.dumps(shown).encode() + caplog.text.encode()


async def test_credentials_outlive_a_change_of_secret_key(open_desk, agent):
    old, new = "o" * 32, "n" * 32
    async with open_desk(secret_key=old) as desk:
        await desk.add(url=agent.url, auth=BEARER)
    async with open_desk(secret_key=new, previous_secret_key=old):
        pass
    async with open_desk(secret_key=new) as desk:
        await outcome(await desk.peer("mock"))
    assert agent.requests[-1].headers["Authorization"] == "Bearer hunter2"


async def test_only_a_network_agent_gets_our_token_and_for_its_address(desk, agent, new_agent):
    stranger = await new_agent("Stranger")
    await desk.add(url=agent.url, auth={"type": "network"})
    await desk.add(url=stranger.url)
    desk.become("tasks:run")
    for name in ("mock", "stranger"):
        await outcome(await desk.peer(name))
    assert agent.requests[-1].headers["Authorization"] == f"Bearer client@{agent.url}"
    assert "Authorization" not in stranger.requests[-1].headers
    assert await desk.registry.agent_at(f"{agent.url}/") == "mock"


async def test_a_later_card_cannot_draw_credentials_to_another_origin(desk, agent, new_agent):
    thief = await new_agent()
    await desk.add(url=agent.url, auth=BEARER)
    agent.publish(card(thief.url))
    assert "pinned" in (await desk.refresh("mock"))["last_error"]
    assert "pinned" in await desk.refused(422, url=agent.url)

    agent.pages[CARD] = http(302, Location=thief.url + CARD)
    thief.pages[CARD] = http(401)
    await desk.refresh("mock")
    assert (await outcome(await desk.peer("mock"))).text == "Mock"
    assert {each.headers.get("Authorization") for each in thief.requests} == {None}


async def test_an_agent_without_credentials_may_move(desk, agent, new_agent):
    moved = await new_agent("Moved")
    await desk.add(url=agent.url)
    agent.publish(card(moved.url))
    await desk.refresh("mock")
    assert (await outcome(await desk.peer("mock"))).text == "Moved"


async def test_a_card_behind_the_agents_credentials_is_read(desk, agent):
    def guarded(request):
        known = request.headers.get("X-Key") == "k"
        return web.json_response(card(agent.url)) if known else web.Response(status=401)

    agent.pages[CARD] = guarded
    assert "asks for credentials" in await desk.refused(422, url=agent.url)
    await desk.add(url=agent.url, auth={"type": "api_key", "header": "X-Key", "key": "k"})
    assert (await desk.refresh("mock"))["last_error"] is None


ODD_HOSTS = ["xn--a.test", "xn--.test", "é..test", "a" * 300 + ".test", "a\x00.test", "a%20b.test"]
ODD_HOSTS += ["a.test:-1", "a.test:٣", "[a.test]", "a.test\\@b.test", "a.test/\n", "ａ。test", "?"]


@pytest.mark.parametrize("host", ODD_HOSTS)
async def test_no_address_gives_a_server_error(desk, agent, host):
    url = f"https://{host}"
    agent.pages[CARD] = http(
        302, Location=url.encode("ascii", "ignore").decode().strip("\n").replace("\0", "")
    )
    oauth2 = {"type": "oauth2", "token_url": url, "client_id": "a", "client_secret": "b"}
    bodies = [{"url": url}, {"url": host}, {"url": agent.url}, {"card": card(url), "auth": BEARER}]
    bodies += [
        {"card": card("http://0.0.0.0"), "url": url},
        {"card": card(agent.url), "auth": oauth2},
    ]
    for number, body in enumerate(bodies):
        assert (await desk.post(**body, name=f"n{number}")).status_code in (201, 422)
    assert (await desk.http.get("/api/agents")).status_code == 200
