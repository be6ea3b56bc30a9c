import base64
import json

import pytest
from aiohttp import web
from pydantic import ValidationError

from deputize.auth.bearer import GrantError, post_form
from deputize.errors import explain
from deputize.remote.credentials import CREDENTIALS, HopTokens, auth_for, reveal
from deputize.remote.errors import CredentialError, NotDeliveredError
from deputize.remote.peer import Peer
from support.delegating import outcome
from support.mock_agent import http, task

STREAM = "SendStreamingMessage"
DONE = [{"task": task("completed", output="ok")}]


async def signed_in(agent, outbound, **fields):
    auth = auth_for(CREDENTIALS.validate_python(fields), outbound)
    return await Peer.at(agent.url, outbound, auth=auth)


def oauth2(issuer):
    client = {"client_id": "me", "client_secret": "hunter2", "scope": "a b"}
    return {"type": "oauth2", "token_url": f"{issuer.url}/token", **client}


def issue_tokens(issuer, *, in_form=False, seconds=3600):
    forms = []

    async def token(request):
        form = await request.post()
        basic = "Basic " + base64.b64encode(b"me:hunter2").decode()
        if not (
            form.get("client_secret") == "hunter2"
            if in_form
            else request.headers.get("Authorization") == basic
        ):
            return web.json_response({"error": "invalid_client"}, status=401)
        forms.append(dict(form))
        return web.json_response({"access_token": f"token-{len(forms)}", "expires_in": seconds})

    issuer.pages["/token"] = token
    return forms


def sent(agent, header="Authorization"):
    return [each.headers.get(header) for each in agent.requests]


async def test_a_token_and_a_key_go_with_calls_and_not_with_a_public_card(agent, outbound):
    agent.completes("ok")
    await outcome(await signed_in(agent, outbound, type="bearer", token="Bearer s3cret\n"))
    await outcome(await signed_in(agent, outbound, type="api_key", header="X-Key", key="k3y"))
    assert sent(agent) == [None, "Bearer s3cret", None, None]
    assert sent(agent, "X-Key") == [None, None, None, "k3y"]


@pytest.mark.parametrize("in_form", [False, True])
async def test_an_oauth2_token_is_kept_until_it_is_refused(agent, other, outbound, in_form):
    forms = issue_tokens(other, in_form=in_form)
    agent.on(STREAM, DONE, DONE, http(401), DONE)
    peer = await signed_in(agent, outbound, **oauth2(other))
    assert [(await outcome(peer)).text for _ in range(3)] == ["ok"] * 3
    assert sent(agent)[1:] == ["Bearer token-1"] * 3 + ["Bearer token-2"]
    assert forms[0]["scope"] == "a b"


@pytest.mark.parametrize("kind", ["bearer", "api_key", "oauth2"])
async def test_a_credential_that_the_agent_repeats_is_taken_out(agent, other, outbound, kind):
    secret = "long-enough-secret"
    other.pages["/token"] = {"access_token": secret}
    fields = {"bearer": {"token": secret}, "api_key": {"key": secret}, "oauth2": oauth2(other)}
    peer = await signed_in(
        agent.completes(f"Got {secret}."), outbound, **{"type": kind} | fields[kind]
    )
    assert (await outcome(peer)).text == "Got ***."


async def test_an_expired_token_is_replaced_unasked(agent, other, outbound):
    issue_tokens(other, seconds=0)
    peer = await signed_in(agent.completes("ok"), outbound, **oauth2(other))
    await outcome(peer)
    await outcome(peer)
    assert sent(agent)[1:] == ["Bearer token-1", "Bearer token-2"]


async def test_a_second_401_names_the_problem_and_no_secret(agent, other, outbound):
    issue_tokens(other)
    agent.on(STREAM, http(401, json.dumps({"error": "token-2 is revoked"})))
    with pytest.raises(CredentialError, match=r"refused our credentials \(HTTP 401\): \*\*\* is"):
        await outcome(await signed_in(agent, outbound, **oauth2(other)))
    assert agent.sends == 2


async def test_a_hop_token_is_minted_afresh_once(agent, outbound):
    async def mint(fresh):
        return "new" if fresh else "old"

    agent.on(STREAM, http(401))
    with pytest.raises(CredentialError):
        await outcome(await Peer.at(agent.url, outbound, auth=HopTokens(mint)))
    assert sent(agent)[1:] == ["Bearer old", "Bearer new"]


async def test_a_token_endpoint_that_refuses_is_told_from_one_that_is_down(agent, other, outbound):
    peer = await signed_in(agent, outbound, **oauth2(other))
    refusal = {"error": "invalid_client", "error_description": "not hunter2"}
    other.pages["/token"] = http(401, json.dumps(refusal))
    with pytest.raises(CredentialError, match=r"invalid_client \(not \*\*\*\)"):
        await outcome(peer)
    other.pages["/token"] = http(503)
    with pytest.raises(NotDeliveredError):
        await outcome(peer, patience=0)
    busy = {"error": "temporarily_unavailable", "error_description": "Wait, hunter2."}
    other.pages["/token"] = http(429, json.dumps(busy))
    with pytest.raises(NotDeliveredError, match=r"answered 429 \(Wait, \*\*\*\)"):
        await outcome(peer, patience=0)
    assert agent.sends == 0


async def test_slow_down_is_the_device_flows_answer_whatever_its_status(other, outbound):
    other.pages["/token"] = http(429, json.dumps({"error": "slow_down"}))
    with pytest.raises(GrantError, match="slow_down"):
        await post_form(outbound.client, f"{other.url}/token", {})


async def test_no_redirect_or_card_draws_credentials_elsewhere(agent, other, outbound):
    agent.pages["/token"] = http(307, Location=f"{other.url}/token")
    with pytest.raises(CredentialError):
        await outcome(await signed_in(agent, outbound, **oauth2(agent)))

    agent.completes("here").publish()["supportedInterfaces"][0]["url"] = other.url
    assert (
        await outcome(await signed_in(agent, outbound, type="bearer", token="t"))
    ).text == "here"
    assert other.requests == []


def test_only_reveal_shows_a_secret():
    credentials = CREDENTIALS.validate_python({"type": "bearer", "token": "hunter2"})
    assert "hunter2" not in repr(credentials) + credentials.model_dump_json()
    assert CREDENTIALS.validate_json(reveal(credentials)) == credentials


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"type": "bearer", "token": "hunter2\r\nX-Evil: 1"}, "token"),
        ({"type": "bearer", "tokn": "hunter2"}, "tokn"),
        ({"type": "api_key", "header": "Host", "key": "hunter2"}, "header"),
        (
            {"type": "oauth2", "token_url": "x", "client_id": "a", "client_secret": "hunter2"},
            "token_url",
        ),
    ],
)
def test_bad_credentials_are_refused_by_field(fields, named):
    with pytest.raises(ValidationError) as raised:
        CREDENTIALS.validate_python(fields)
    assert named in explain(raised.value)
    assert "hunter2" not in explain(raised.value)
