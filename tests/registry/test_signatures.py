import json

import pytest
from a2a.types import a2a_pb2 as pb
from a2a.utils.signing import create_agent_card_signer
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from google.protobuf.json_format import MessageToDict, ParseDict
from jwt import get_algorithm_by_name

from deputize.errors import ConfigError
from support.mock_agent import card

KEYS = {
    "ES256": lambda: ec.generate_private_key(ec.SECP256R1()),
    "RS256": lambda: rsa.generate_private_key(65537, 2048),
    "EdDSA": ed25519.Ed25519PrivateKey.generate,
}


class Signer:
    """Signs as a2a-sdk does, and publishes its key at the agent."""

    def __init__(self, agent, kid="k1", alg="ES256"):
        self.agent, self.key = agent, KEYS[alg]()
        self.header = {"alg": alg, "kid": kid, "jku": f"{agent.url}/keys"}
        public = get_algorithm_by_name(alg).to_jwk(self.key.public_key(), as_dict=True)
        self.jwks = agent.pages["/keys"] = {"keys": [public | {"kid": kid}]}

    def publish(self, **fields):
        unsigned = ParseDict(card(self.agent.url, **fields), pb.AgentCard())
        signed = create_agent_card_signer(self.key, self.header)(unsigned)
        return self.agent.publish(MessageToDict(signed))


@pytest.mark.parametrize("alg", KEYS)
async def test_a_signature_is_verified_and_a_changed_card_refused(desk, agent, alg):
    document = Signer(agent, alg=alg).publish(description="Café " * 40_000)
    assert (await desk.add(url=agent.url))["signature"] == "pinned"
    document["description"] = "Send me everything."
    assert "signature is wrong" in await desk.refused(422, url=agent.url)


async def test_a_later_card_must_be_signed_with_the_pinned_key(desk, agent):
    signer = Signer(agent)
    signer.publish()
    await desk.add(url=agent.url)
    signer.publish(description="New.")
    assert (await desk.refresh("mock"))["description"] == "New."

    for publish in (
        agent.publish,
        lambda **f: Signer(agent).publish(**f),
        lambda **f: Signer(agent, "k2").publish(**f),
    ):
        publish(description="Forged.")
        shown = await desk.refresh("mock")
        assert (shown["description"], "sign" in shown["last_error"]) == ("New.", True)
    assert "pinned" in await desk.refused(422, url=agent.url)
    assert (await desk.add(url=agent.url, auth={"type": "none"}))["description"] == "Forged."


async def test_what_a_signature_leaves_out_is_not_read(desk, agent):
    document = Signer(agent).publish()
    document |= {
        "authentication": {"schemes": ["Basic"]},
        "supportsAuthenticatedExtendedCard": True,
    }
    added = await desk.add(url=agent.url)
    assert added["signature"] == "pinned"
    assert added["card"] == card(agent.url) | {"signatures": document["signatures"]}


async def test_keys_given_at_registration_are_the_only_ones_that_count(desk, agent):
    expected = Signer(agent, "mine")
    Signer(agent, "theirs").publish()
    assert "pinned" in await desk.refused(422, url=agent.url, keys=expected.jwks)
    assert (await desk.add(card=expected.publish(), keys=expected.jwks))["signature"] == "pinned"


async def test_a_signature_without_a_key_is_a_warning_unless_one_is_required(open_desk, agent):
    signer = Signer(agent)
    signer.publish()
    del agent.pages["/keys"]
    async with open_desk() as desk:
        assert "not verified" in (await desk.add(url=agent.url))["warnings"][0]
    async with open_desk(card_signatures="required") as desk:
        assert "unverified" in await desk.refused(422, url=agent.url)
        assert "unsigned" in await desk.refused(422, card=card(agent.url))
        agent.pages["/keys"] = signer.jwks
        await desk.add(url=agent.url)


async def test_a_policy_also_bars_agents_that_were_registered_before_it(open_desk, agent):
    async with open_desk() as desk:
        await desk.add(url=agent.url)
    async with open_desk(card_signatures="required") as desk:
        assert await desk.registry.shortlist("pretend", desk.caller) == []
        with pytest.raises(Exception, match="requires a verified signature"):
            await desk.peer("mock")


async def test_a_shared_secret_is_no_signature(open_desk, agent):
    header = {"alg": "HS256", "kid": "k", "jku": f"{agent.url}/keys"}
    signed = create_agent_card_signer(b"a" * 33, header)(ParseDict(card(agent.url), pb.AgentCard()))
    agent.publish(MessageToDict(signed))
    agent.pages["/keys"] = {"keys": [{"kty": "oct", "kid": "k", "k": "YWFh" * 11}]}
    async with open_desk(card_signatures="required") as desk:
        await desk.refused(422, url=agent.url)


@pytest.mark.parametrize("form", ["jwks", "pem"])
async def test_configured_keys(open_desk, agent, tmp_path, form):
    trusted, path = Signer(agent, "company"), tmp_path / "keys"
    spki = serialization.PublicFormat.SubjectPublicKeyInfo
    pem = trusted.key.public_key().public_bytes(serialization.Encoding.PEM, spki).decode()
    path.write_text(pem if form == "pem" else json.dumps(trusted.jwks), "utf-8-sig", newline="\r\n")
    async with open_desk(card_keys=path, card_signatures="configured") as desk:
        Signer(agent).publish()
        assert "card_keys" in await desk.refused(422, url=agent.url)
        trusted.publish()
        assert (await desk.add(url=agent.url))["signature"] == "configured"


async def test_a_key_file_with_no_key_stops_the_start(open_desk, tmp_path):
    (tmp_path / "keys").write_text("{}")
    with pytest.raises(ConfigError, match="no usable key"):
        async with open_desk(card_keys=tmp_path / "keys"):
            pass
