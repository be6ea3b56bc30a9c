"""Refreshing, the circuit breaker, pools, and the network's own agents."""

import asyncio
from contextlib import aclosing

import pytest
from aiohttp import web

from deputize.orchestrator.registry import UnroutableError
from deputize.orchestrator.registry.health import FAILURES_TO_OPEN, Health
from deputize.orchestrator.registry.upkeep import due_checks
from deputize.remote.errors import BrokenAnswerError, NotDeliveredError
from support.delegating import message, outcome
from support.mock_agent import HANG, card, http, task
from support.wire import eventually

CARD = "/.well-known/agent-card.json"


async def test_a_card_is_fetched_again_only_if_it_changed(desk, agent):
    version, statuses = ["1"], []

    def page(request):
        tag = f'"{version[0]}"'
        statuses.append(304 if request.headers.get("If-None-Match") == tag else 200)
        if statuses[-1] == 304:
            return web.Response(status=304)
        return web.json_response(card(agent.url, version=version[0]), headers={"ETag": tag})

    agent.pages[CARD] = page
    await desk.add(url=agent.url, pool="mocks")
    await desk.refresh("mock")
    version[0] = "2"
    shown = await desk.refresh("mock")
    await desk.refresh("mock")
    assert (statuses, shown["card"]["version"], shown["pool"]) == (
        [200, 304, 200, 304],
        "2",
        "mocks",
    )


async def test_health_follows_the_agent_unasked(open_desk, agent):
    async with open_desk(card_refresh_seconds=0.02) as desk:
        assert (await desk.add(url=agent.url))["latency_ms"] > 0
        page, agent.pages[CARD] = agent.pages[CARD], http(502)
        await eventually(lambda: not desk.registry.health("mock").healthy)
        assert "HTTP 502" in (await desk.show("mock"))["last_error"]
        assert await desk.registry.shortlist("pretend", desk.caller) == []
        agent.pages[CARD] = page
        await eventually(lambda: desk.registry.health("mock").healthy)


async def test_agents_that_never_answer_hold_up_no_others_check(open_desk, new_agent):
    silent, agent, waiting = await new_agent("Silent"), await new_agent(), []

    async def never(request):
        waiting.append(request)
        await asyncio.Event().wait()

    async with open_desk(card_refresh_seconds=0.2) as desk:
        for number in range(100):
            silent.publish(card(f"{silent.url}/{number}"), f"/{number}{CARD}")
            await desk.add(url=f"{silent.url}/{number}", name=f"silent-{number}")
        await desk.add(url=agent.url)
        silent.pages = dict.fromkeys(silent.pages, never)
        await eventually(lambda: len(waiting) >= 100)
        agent.pages[CARD] = http(502)
        await eventually(lambda: not desk.registry.health("mock").healthy)
        # It was found out before any of their checks had been given up.
        assert all(desk.registry.health(f"silent-{number}").healthy for number in range(100))


async def test_a_refresh_does_not_bring_back_a_removed_agent(desk, agent):
    await desk.add(url=agent.url)
    entry = desk.registry.store.entries["mock"]
    await desk.http.delete("/api/agents/mock")
    agent.publish(version="2")
    await desk.registry.upkeep.refresh(entry)
    assert await desk.names() == []


def test_the_breaker_opens_rests_and_lets_one_trial_through():
    now = [0.0]
    health = Health(lambda: now[0])
    for _ in range(FAILURES_TO_OPEN):
        assert (health.admit(), health.healthy) == (0, True)
        health.failed("HTML")
    assert (health.admit(), health.healthy, health.available) == (1, False, False)
    health.served_card(0.1)
    assert not health.healthy
    now[0] = 20
    assert [health.admit(), health.admit()] == [0, 5]
    health.answered(0.1)
    assert (health.admit(), health.healthy, health.last_error) == (0, True, "HTML")


async def test_an_agent_that_keeps_failing_is_rested_then_tried(desk, agent):
    await desk.add(url=agent.url)
    desk.registry.health("mock")._clock = lambda: now
    peer, now = await desk.peer("mock"), 0
    agent.on("SendStreamingMessage", http(500))
    for _ in range(FAILURES_TO_OPEN):
        with pytest.raises(BrokenAnswerError):
            await outcome(peer)
    with pytest.raises(NotDeliveredError, match=r"rested.*HTTP 500"):
        await outcome(peer, patience=0)
    assert (agent.sends, (await desk.show("mock"))["healthy"]) == (FAILURES_TO_OPEN, False)
    agent.completes("back")
    now = 2
    assert (await outcome(peer)).text == "back"
    assert (await desk.show("mock"))["healthy"]


async def test_a_pool_shares_load_and_stands_in(desk, new_agent):
    agents = {name: await new_agent(name) for name in "abc"}
    for name, pool in (("a", "p"), ("b", "p"), ("c", None)):
        await desk.add(url=agents[name].url, pool=pool)

    async def takers(**step):
        return await desk.registry.resolve(desk.caller, **step)

    assert [await takers(agent="a"), await takers(agent="p")] == [["a", "b"], ["b", "a"]]
    assert await takers(agent="c") == ["c"]

    agents["a"].on("SendStreamingMessage", [{"task": task("working")}, HANG])
    async with aclosing((await desk.peer("a")).send(message())) as busy:
        await anext(busy)
        assert [(await takers(agent="a"))[0] for _ in range(3)] == ["b"] * 3
        await agents["b"].stop()
        assert not (await desk.refresh("b"))["healthy"]
        assert await takers(agent="b") == ["a", "b"]
    assert (await desk.show("a"))["load"] == 0


async def test_claiming_a_skill_is_not_enough(desk, new_agent):
    async def holder():
        return await desk.registry.resolve(desk.caller, skill="mock")

    first, second = await new_agent("a"), await new_agent("b")
    await desk.add(url=first.url)
    assert await holder() == ["a"]
    await desk.add(url=second.url)
    with pytest.raises(UnroutableError, match="ambiguous: a, b"):
        await holder()
    for each in (first, second):
        await desk.add(url=each.url, pool="p")
    await desk.add(url=first.url)
    assert sorted(await holder()) == ["a", "b"]
    desk.become("tasks:run", agents=("b",))
    assert await holder() == ["b"]


async def test_a_step_that_cannot_be_routed_says_why(desk, agent):
    await desk.add(url=agent.url)
    for step in ({"agent": "mok"}, {"skill": "mok"}):
        with pytest.raises(UnroutableError, match="did you mean 'mock'"):
            await desk.registry.resolve(desk.caller, **step)
    desk.become("tasks:run", agents=())
    with pytest.raises(UnroutableError, match="not allowed"):
        await desk.registry.resolve(desk.caller, agent="mock")
    assert await desk.registry.resolve(None, agent="mock") == ["mock"]


async def test_our_own_agents_are_awaited_and_may_swap_addresses(open_desk, new_agent):
    first, second = await new_agent("worker"), await new_agent("planner")
    addresses = [first.url, second.url]
    page, first.pages[CARD] = first.pages[CARD], http(503)
    async with open_desk(agents=addresses) as desk:
        waiting = asyncio.create_task(desk.registry.shortlist("anything", desk.caller))
        await eventually(lambda: len(first.requests) > 1)
        first.pages[CARD] = page
        assert [each.agent for each in await waiting] == ["worker"]
        assert (await desk.http.delete("/api/agents/worker")).status_code == 409
        kept = await desk.add(card=card(first.url, "worker", version="9"), auth={"type": "none"})
        assert (kept["auth"]["type"], kept["card"]["version"]) == ("network", "1.0.0")

    first.publish(name="planner")
    second.publish(name="worker")
    async with open_desk(agents=addresses) as desk:
        await outcome(await desk.peer("worker"))
        assert second.requests[-1].headers["Authorization"] == f"Bearer root@{second.url}"
        await desk.peer("planner")
        assert await desk.names() == ["planner", "worker"]


async def test_copies_of_our_own_agent_are_a_pool(open_desk, new_agent):
    addresses = [(await new_agent("worker")).url for _ in range(2)]
    homes = []
    for order in (addresses, addresses[::-1]):
        async with open_desk(agents=order) as desk:
            await eventually(lambda: not desk.registry.upkeep.awaited)
            assert sorted(await desk.registry.resolve(None, agent="worker")) == [
                "worker",
                "worker-2",
            ]
            homes.append((await desk.show("worker"))["url"])
    assert homes[0] == homes[1]


def test_an_agent_that_was_only_down_is_soon_tried_again():
    now = [0.0]
    health = Health(lambda: now[0])
    for now[0] in range(0, 600, 3):
        health.failed("refused", unreachable=True)
    assert (health.admit(), health.available) == (1, False)
    now[0] += 31
    assert (health.available, health.healthy) == (True, False)
    health.served_card(0.1)
    assert health.healthy


def test_dead_agents_share_a_few_checks_and_one_that_just_went_down_comes_first():
    down_since = {f"old-{number}": -3600 for number in range(1000)} | {"new": 600}
    checked, asked = dict.fromkeys([*down_since, "up"], 0), {}
    for now in range(3, 660, 3):
        down_for = {name: now - since for name, since in down_since.items() if since <= now}
        due = due_checks({name: now - at for name, at in checked.items()}, down_for, 30)
        assert len(set(due) & down_for.keys()) == 10
        checked |= dict.fromkeys(due, now)
        for name in due:
            asked.setdefault(name, []).append(now)
    assert asked.keys() == checked.keys()
    assert asked["up"] == list(range(30, 660, 30))
    assert {600, 603, 606, 609, 612} <= set(asked["new"])
