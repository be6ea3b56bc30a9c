"""The card that a service serves."""

import json

import pytest
from a2a.types import a2a_pb2 as pb
from a2a.utils.signing import InvalidSignaturesError, create_signature_verifier
from google.protobuf.json_format import ParseDict
from jwt import PyJWK

from deputize.errors import ConfigError
from deputize.hosting.card import describe
from deputize.hosting.server import public_url
from deputize.hosting.service import Service
from deputize.settings import Settings
from support.subject import HOSTING, Subject
from support.wire import Rpc, text

PATH = "/.well-known/agent-card.json"


async def test_it_is_cacheable_and_at_the_legacy_path_too(agent):
    http = agent.rpc.http
    response = await http.get(PATH)
    assert "max-age" in response.headers["Cache-Control"]
    assert (await http.get("/.well-known/agent.json")).content == response.content
    for condition, header in [("If-None-Match", "ETag"), ("If-Modified-Since", "Last-Modified")]:
        assert (
            await http.get(PATH, headers={condition: response.headers[header]})
        ).status_code == 304
    assert (await http.get(PATH, headers={"If-None-Match": '"other"'})).status_code == 200


async def test_the_sdk_verifies_its_signature(agent):
    http = agent.rpc.http
    card = ParseDict((await http.get(PATH)).json(), pb.AgentCard(), ignore_unknown_fields=True)
    [key] = (await http.get("/.well-known/card-keys.json")).json()["keys"]
    verify = create_signature_verifier(lambda *_: PyJWK(key), ["ES256"])
    verify(card)
    card.description += "!"
    with pytest.raises(InvalidSignaturesError):
        verify(card)


async def test_an_executors_card_names_only_what_is_served(executor):
    card = (await executor.rpc.http.get(PATH)).json()
    served = {(i["protocolBinding"], i["url"].rstrip("/")) for i in card["supportedInterfaces"]}
    assert served == {("JSONRPC", executor.url), ("HTTP+JSON", executor.url)}
    assert (card["name"], "0.0.0.0" in str(card)) == ("Outside Executor", False)


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "[::]"])
def test_a_wildcard_is_never_advertised(host):
    url = public_url(Settings(host=host), 8000)
    assert "0.0.0.0" not in url
    assert "::" not in url


def test_a_wildcard_is_refused_as_the_public_url():
    with pytest.raises(ConfigError, match="callers can reach"):
        public_url(Settings(public_url="http://0.0.0.0:8000"), 8000)


async def test_a_path_prefix_works_stripped_or_not_and_the_extended_card_has_more(tmp_path):
    more = json.loads((HOSTING / "card.json").read_text())
    (tmp_path / "more.json").write_text(json.dumps(more))
    args = ["--no-auth", "--public-url", "http://localhost:8080/agents/one/"]
    with Subject(tmp_path, args=args, DEPUTIZE_EXTENDED_CARD=tmp_path / "more.json") as proxied:
        for rpc in (Rpc(proxied.url), Rpc(f"{proxied.url}/agents/one")):
            card = (await rpc.http.get(PATH)).json()
            assert card["supportedInterfaces"][0]["url"] == "http://localhost:8080/agents/one/"
            assert text(await rpc.send("say hi")) == "hi"
        assert [skill["id"] for skill in card["skills"]] == ["subject"]
        extended = await rpc.call("GetExtendedAgentCard")
        assert [skill["id"] for skill in extended["skills"]] == ["subject", "obey"]


async def test_a_caller_that_names_1_0_gets_no_fields_of_0_3(agent):
    current = await agent.rpc.http.get(PATH)
    either = await agent.rpc.http.get(PATH, headers={"A2A-Version": ""})
    assert ParseDict(current.json(), pb.AgentCard()).name == "subject"
    assert either.json()["url"] == f"{agent.url}/"
    assert current.headers["ETag"] != either.headers["ETag"]
    assert current.headers["Vary"] == "A2A-Version"


@pytest.mark.parametrize("skills", [[], [pb.AgentSkill(id="echo", name="Echo")]])
def test_a_sparse_card_is_given_the_skill_fields_that_a2a_requires(skills):
    card = pb.AgentCard(name="Echo", description="Echo", skills=skills)
    service = Service(name="echo", card=card, driver=None)
    [skill] = describe(service, Settings(no_auth=True), "http://127.0.0.1:1", None).skills
    assert skill == pb.AgentSkill(id="echo", name="Echo", description="Echo", tags=["echo"])
