"""Reading cards of every age, and finding them."""

import json
from contextlib import aclosing

import pytest
from google.protobuf.json_format import MessageToDict
from hypothesis import given
from hypothesis import strategies as st

from deputize.remote.cards import read_own_card
from deputize.remote.cards.addresses import choose
from deputize.remote.cards.finding import find_card, spellings
from deputize.remote.cards.reading import parse_card, read_card, slug
from deputize.remote.errors import CardError
from deputize.remote.outbound import Outbound
from deputize.settings import Settings
from support.mock_agent import card, http

URL = "https://agent.example/a2a"
CURRENT, LEGACY = "/.well-known/agent-card.json", "/.well-known/agent.json"
NEW = card(URL, "Café 天气")
OLD = {k: v for k, v in NEW.items() if k != "supportedInterfaces"} | {
    "url": URL,
    "protocolVersion": "0.3.0",
}


def read(document, **options):
    return MessageToDict(read_card(document, **options).card)


def interface(binding="JSONRPC", version="0.3", url=URL):
    return {"url": url, "protocolBinding": binding, "protocolVersion": version}


def test_a_good_card_is_left_alone():
    reading = read_card(NEW)
    assert (MessageToDict(reading.card), reading.repairs, reading.warnings) == (NEW, [], [])
    assert read(OLD) == NEW | {"supportedInterfaces": [interface()]}
    assert read_card(OLD).repairs == []


@pytest.mark.parametrize(
    ("change", "field", "expected", "note"),
    [
        (
            {"capabilities": {"streaming": "False"}},
            "capabilities",
            {"streaming": False},
            "streaming",
        ),
        (
            {"capabilities": ["streaming", "push_notifications", "x"]},
            "capabilities",
            {"streaming": True, "pushNotifications": True},
            "list of names",
        ),
        ({"provider": "Acme"}, "provider", {"organization": "Acme"}, "provider"),
        ({"provider": None}, "provider", None, "null"),
        ({"version": None}, "version", "0.0.0", "version: missing"),
        ({"version": 2}, "version", "2", "version"),
        ({"defaultInputModes": "text"}, "defaultInputModes", ["text"], "as a list"),
        (
            {"skills": [{"name": "Book a Room"}]},
            "skills",
            [{"id": "book-a-room", "name": "Book a Room"}],
            "skills[0].id",
        ),
        ({"preferredTransport": "REST"}, "supportedInterfaces", [interface("HTTP+JSON")], "REST"),
        ({"protocolVersion": "1.0"}, "supportedInterfaces", [interface()], "shape of 0.3"),
        (
            {"protocolVersion": None},
            "supportedInterfaces",
            [interface()],
            "protocolVersion: missing",
        ),
        (
            {"url": None, "supportedInterfaces": [{"url": URL}]},
            "supportedInterfaces",
            [interface(version="1.0")],
            "shape of 1.0",
        ),
        (
            {"authentication": {"schemes": ["Bearer", "public"]}},
            "securitySchemes",
            {"Bearer": {"httpAuthSecurityScheme": {"scheme": "bearer"}}},
            "authentication",
        ),
    ],
)
def test_what_is_unambiguous_is_repaired_and_said(change, field, expected, note):
    reading = read_card(OLD | change)
    assert MessageToDict(reading.card).get(field) == expected
    assert note in " ".join(reading.repairs)


def test_security_and_snake_case_of_03_become_those_of_10():
    old = OLD | {
        "security_schemes": {"my_key": {"type": "apiKey", "in": "header", "name": "X-Key"}},
        "security": [{"my_key": ["read"]}],
        "additional_interfaces": [{"url": URL, "transport": "JSONRPC"}],
        "supportsAuthenticatedExtendedCard": True,
    }
    new = read(old)
    key = {"apiKeySecurityScheme": {"location": "header", "name": "X-Key"}}
    assert new["securitySchemes"] == {"my_key": key}
    assert new["securityRequirements"] == [{"schemes": {"my_key": {"list": ["read"]}}}]
    assert (new["supportedInterfaces"], new["capabilities"]["extendedAgentCard"]) == (
        [interface()],
        True,
    )
    assert read(new) == new


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"url": None}, "no URL"),
        ({"url": " "}, "no URL"),
        ({"url": "ftp://agent.example"}, "url must start with http"),
        ({"url": "http://me:pw@agent.example"}, "user name"),
        ({"url": "http://${HOST}:${PORT}"}, "url is not a valid address"),
        ({"name": " "}, "no name"),
        ({"name": ["a"]}, "name must be text"),
        ({"capabilities": {"streaming": "maybe"}}, "capabilities.streaming must be true or false"),
        ({"skills": 3}, "skills must be a list"),
        ({"skills": [{"id": "a"}, {"id": "b", "tags": [[]]}]}, r"skills\[1\].tags\[0\]"),
    ],
)
def test_otherwise_the_field_is_named(change, cause):
    with pytest.raises(CardError, match=cause):
        read_card(OLD | change)


@pytest.mark.parametrize(
    ("change", "warning"),
    [
        ({"capabilities": {"extensions": [{"uri": "urn:pay", "required": "true"}]}}, "urn:pay"),
        ({"protocolVersion": "2.0"}, "do not speak A2A 2.0"),
        ({"protocolVersion": None, "authentication": {"schemes": []}}, "A2A 0.1"),
        ({"preferredTransport": "MQTT", "url": "mqtt://broker"}, "transport 'MQTT'"),
        ({"url": "http://0.0.0.0:80"}, "nobody can call"),
    ],
)
def test_a_card_may_be_readable_and_its_agent_not_callable(change, warning):
    assert warning in " ".join(read_card(OLD | change).warnings)


@pytest.mark.parametrize(
    ("advertised", "registered", "called"),
    [
        ("http://0.0.0.0:8000/", "http://127.0.0.1:9", "http://127.0.0.1:9/"),
        ("http://[::]:8000/rpc", "https://a.example", "https://a.example/rpc"),
        ("http://localhost:8000/", "https://a.example/prefix", "https://a.example/prefix/"),
        ("http://localhost:8000/rpc", "https://a.example/prefix", "https://a.example/prefix/rpc"),
        ("http://127.0.0.1/rpc", "https://a.example/prefix/rpc", "https://a.example/prefix/rpc"),
        ("http://localhost/a2a/x", "https://a.example/a2a/", "https://a.example/a2a/x"),
    ],
)
def test_an_address_that_cannot_be_its_own_gives_way(advertised, registered, called):
    reading = read_card(OLD | {"url": advertised}, address=registered)
    assert choose(reading.card).url == called
    assert "cannot be its own" in reading.warnings[0]


def test_localhost_may_be_a_local_agents_own():
    reading = read_card(OLD | {"url": "http://localhost:2/"}, address="http://127.0.0.1:1")
    assert choose(reading.card).url == "http://localhost:2/"
    assert "asks to be called at localhost:2" in reading.warnings[0]


def test_the_first_interface_that_we_speak_in_10_is_chosen():
    listed = [interface("MQTT", "1.0"), interface(), interface("GRPC", "1.0", "a.example:443")]
    chosen = choose(read_card(NEW | {"supportedInterfaces": listed}).card)
    assert (chosen.protocol_binding, chosen.url) == ("GRPC", "https://a.example:443")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("escaped", [False, True])
def test_a_card_saved_another_way_reads_the_same(encoding, escaped):
    text = json.dumps(NEW, indent="\t", sort_keys=True, ensure_ascii=escaped).replace("\n", "\r\n")
    assert read(parse_card(text.encode(encoding), 2**20)) == NEW


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        (b"", "empty"),
        (b"<html>", "HTML"),
        (b'{\n"a": }', "line 2"),
        (b"[]", "object"),
        (b"[" * 5000, "deeply"),
        (b" " * 9999, "limit"),
    ],
)
def test_what_is_no_card_is_refused(raw, cause):
    with pytest.raises(CardError, match=cause):
        parse_card(raw, 9000)


def test_our_own_card_needs_no_address(tmp_path):
    (tmp_path / "card.yaml").write_text("name: Mine\nversion: 1\nskills: [{id: a}]\n")
    assert read_own_card(tmp_path / "card.yaml").skills[0].name == "a"


def test_slugs():
    assert slug("Cafe\u0301\u00a0Bot") == "café-bot"
    assert [slug(each) for each in ("My Agent (v2)", "天气 助手", "../x")] == [
        "my-agent-v2",
        "天气-助手",
        "x",
    ]


_FIELDS = [*NEW, *OLD, "authentication", "securitySchemes", "security", "provider", "extensions"]
_FIELDS += ["schemes", "type", "credentials", "flows", "id", "signatures", "additionalInterfaces"]
_JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(st.characters(), max_size=8)
    | st.sampled_from([URL, "oauth2", "GRPC", "http://[", "//", "x:y", "grpc://a:1"]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(_FIELDS), inner, max_size=4)
    ),
    max_leaves=10,
)


@given(st.sampled_from([OLD, NEW]), st.dictionaries(st.sampled_from(_FIELDS), _JSON, max_size=3))
def test_any_card_is_read_for_good_or_refused_clearly(base, change):
    try:
        once = read(base | change, address="https://agent.example")
    except CardError as error:
        assert str(error).startswith("The card")
    else:
        assert read(once) == once


@pytest.mark.parametrize(
    ("typed", "served"),
    [
        ("{url}", CURRENT),
        (" {url}/ ", CURRENT),
        ("{host}", CURRENT),
        ("{host}/", LEGACY),
        ("{url}" + CURRENT, CURRENT),
        ("{url}" + CURRENT, LEGACY),
        ("{url}" + LEGACY + "/", LEGACY),
        ("{url}/a2a/rooms/", "/a2a/rooms" + CURRENT),
        ("{host}/a2a/rooms", "/a2a/rooms" + LEGACY),
        ("{url}/rpc", CURRENT),
        ("{url}/rpc#top", LEGACY),
        ("{url}/cards/rooms.json?v=2", "/cards/rooms.json"),
        ("{url}/v1/card", "/v1/card"),
    ],
)
async def test_the_card_is_found_from_any_address(agent, outbound, typed, served):
    agent.pages = {served: NEW}
    fetched = await find_card(typed.format(url=agent.url, host=f"127.0.0.1:{agent.port}"), outbound)
    assert fetched.document == NEW


async def test_the_nearest_and_newest_place_wins(agent, outbound):
    order = ["/a" + CURRENT, "/a" + LEGACY, CURRENT, LEGACY]
    agent.pages = {path: card(URL, path) for path in order}
    for path in order:
        assert (await find_card(f"{agent.url}/a", outbound)).document["name"] == path
        agent.pages[path] = http(200, "<!doctype html>")
    with pytest.raises(CardError, match=r"Found no Agent Card. Tried .*agent.json \(HTML\)"):
        await find_card(f"{agent.url}/a", outbound)


@pytest.mark.parametrize(("body", "cause"), [('{"name": ', "not JSON"), (" " * 2000, "limit")])
async def test_a_damaged_card_is_not_passed_over_for_another_agents(agent, body, cause):
    agent.pages["/a" + CURRENT] = http(200, body)
    async with aclosing(Outbound(Settings(max_card_bytes=1000))) as outbound:
        with pytest.raises(CardError, match=cause):
            await find_card(f"{agent.url}/a", outbound)


async def test_a_card_may_have_moved(agent, other, outbound):
    agent.pages[CURRENT] = http(301, Location=other.url + CURRENT)
    assert (await find_card(agent.url, outbound)).document == other.pages[CURRENT]


def test_a_remote_address_without_a_scheme_tries_tls_first():
    assert spellings("a.example:81/x") == ["https://a.example:81/x", "http://a.example:81/x"]


@pytest.mark.parametrize("typed", ["", "ftp://a.example", "a b", "a.example:x", "me:pw@a.example"])
def test_what_is_no_address_is_refused_without_its_password(typed):
    with pytest.raises(CardError) as raised:
        spellings(typed)
    assert "pw" not in str(raised.value)
