"""Agents whose card can be read, and who cannot be called as they were registered."""

import pytest

from deputize.remote.errors import CredentialError, UnsupportedError
from support.delegating import outcome
from support.mock_agent import card, http
from support.services import reserve_port

STREAM = "SendStreamingMessage"
WRONG = {"type": "bearer", "token": "wrong"}


async def test_a_card_that_names_a_dead_port_is_called_where_it_was_found(desk, agent, new_agent):
    inner = await new_agent("Inner")
    await inner.stop()
    with reserve_port() as holder:
        port = holder.getsockname()[1]
        agent.publish(card(f"http://127.0.0.1:{port}"))
        added = await desk.add(url=agent.url)
        assert added["url"] == agent.url
        assert "called where its card was found" in added["warnings"][-1]
        assert (await outcome(await desk.peer("mock"))).text == "Mock"

        inner.pages.clear()
        await inner.start(port)
    assert (await desk.refresh("mock"))["url"] == agent.url
    inner.publish()
    assert (await desk.refresh("mock"))["url"] == inner.url


async def test_a_card_does_not_vouch_for_an_address_that_takes_no_calls(desk, agent):
    await desk.add(url=agent.url)
    agent.on(STREAM, http(404)).on("SendMessage", http(404))
    with pytest.raises(UnsupportedError):
        await outcome(await desk.peer("mock"))
    shown = await desk.refresh("mock")
    assert not shown["healthy"]
    assert "no A2A at that address" in shown["last_error"]


async def test_a_wrong_token_is_told_from_none_at_registration(desk, agent):
    agent.pages["/.well-known/agent-card.json"] = http(401)
    assert "asks for credentials" in await desk.refused(422, url=agent.url)
    assert "refused our credentials" in await desk.refused(422, url=agent.url, auth=WRONG)


@pytest.mark.parametrize(
    ("auth", "problem"), [(WRONG, "refused our credentials"), (None, "wants credentials")]
)
async def test_an_agent_that_refuses_us_is_down_until_it_is_registered_again(
    desk, agent, auth, problem
):
    await desk.add(url=agent.url, auth=auth)
    agent.on(STREAM, http(401))
    with pytest.raises(CredentialError, match=problem):
        await outcome(await desk.peer("mock"))
    shown = await desk.refresh("mock")
    assert not shown["healthy"]
    assert problem in shown["last_error"]
    assert (await desk.add(url=agent.url, auth={"type": "bearer", "token": "right"}))["healthy"]


async def test_one_callers_lack_of_rights_takes_no_agent_down(desk, agent):
    await desk.add(url=agent.url, auth={"type": "network"})
    agent.on(STREAM, http(403))
    with pytest.raises(CredentialError):
        await outcome(await desk.peer("mock"))
    assert (await desk.show("mock"))["healthy"]


async def test_registering_again_with_no_credentials_forgets_the_old(desk, agent):
    await desk.add(url=agent.url, auth=WRONG)
    await outcome(await desk.peer("mock"))
    assert (await desk.add(url=agent.url, auth={"type": "none"}))["auth"] == {"type": "none"}
    await outcome(await desk.peer("mock"))
    assert "authorization" not in agent.requests[-1].headers
