"""The outbound guard. Refused addresses exist only in a fake resolver, and are never dialled."""

from contextlib import aclosing

import httpx
import pytest

from deputize.errors import ConfigError
from deputize.remote import transport
from deputize.remote.errors import BlockedError, NotDeliveredError
from deputize.remote.guard import Guard
from deputize.remote.outbound import Outbound
from deputize.settings import Settings
from support.mock_agent import http

NEVER = [
    *("169.254.0.7", "fe80::1", "fe80::1%eth0", "::ffff:169.254.0.7", "64:ff9b::a9fe:7"),
    *("2002:a9fe:7::", "fd00:ec2::254", "0.0.0.0", "::", "224.0.0.1"),
]
PRIVATE = ["10.1.2.3", "172.16.0.1", "192.168.1.1", "100.64.0.1", "fd12::1", "::ffff:10.1.2.3"]
LOOPBACK = ["127.0.0.1", "127.8.9.1", "::1", "::ffff:127.0.0.1"]


@pytest.fixture(autouse=True)
def sockets(monkeypatch):
    """The addresses that sockets were made for. Should the guard fail, none leaves the machine."""
    made, make = [], transport._probing_socket

    def record(info):
        made.append(info[4][0])
        assert info[4][0] == "127.0.0.1"
        return make(info)

    monkeypatch.setattr(transport, "_probing_socket", record)
    return made


def outbound_with(names, **settings):
    async def resolve(host):
        return names.get(host, [])

    return aclosing(Outbound(Settings(**settings), resolve=resolve))


@pytest.mark.parametrize("address", NEVER)
def test_link_local_is_refused_whatever_is_allowed(address):
    guard = Guard(["0.0.0.0/0", "::/0", "agent.test"], loopback=True)
    with pytest.raises(BlockedError):
        guard.admit("agent.test", 80, [address])


@pytest.mark.parametrize("address", PRIVATE + LOOPBACK)
def test_private_and_loopback_need_the_allow_list(address):
    with pytest.raises(BlockedError, match="DEPUTIZE_OUTBOUND_ALLOW"):
        Guard([], loopback=False).admit("agent.test", 80, [address])
    assert Guard(["agent.test"], loopback=False).admit("agent.test", 80, [address]) == [address]


def test_a_service_on_loopback_may_call_loopback_and_no_more():
    assert Guard([], loopback=True).admit("x", 80, LOOPBACK + PRIVATE) == LOOPBACK


@pytest.mark.parametrize(
    ("entry", "allowed"),
    [
        *((each, True) for each in ("10.0.0.0/8", "10.1.2.3", "10.1.2.3:8000", "A.corp.test")),
        *(
            (each, True)
            for each in ("*.corp.test", "a.corp.test:8000", "http://a.corp.test:8000/x")
        ),
        *((each, False) for each in ("10.0.0.0/24", "corp.test", "*.a.corp.test", "orp.test")),
        *((each, False) for each in ("a.corp.test:9", "http://a.corp.test")),
    ],
)
def test_the_forms_of_the_allow_list(entry, allowed):
    addresses = ["93.184.216.34", "10.1.2.3"]
    assert (
        Guard([entry], loopback=False).admit("a.corp.test", 8000, addresses)
        == addresses[: 1 + allowed]
    )


@pytest.mark.parametrize("entry", ["10.0.0.0/99", "*", "host:port"])
def test_a_bad_entry_is_named(entry):
    with pytest.raises(ConfigError, match="outbound_allow"):
        Guard([entry], loopback=False)


@pytest.mark.parametrize(
    "url",
    ["ftp://a.test/", "file:///etc/hosts", "a.test", "http://", "http://[", "http://a.test:99999"],
)
async def test_only_http_urls_pass(url):
    async with outbound_with({"a.test": ["127.0.0.1"]}) as outbound:
        with pytest.raises(BlockedError):
            await outbound.check(url)


async def test_a_name_is_judged_by_what_it_resolves_to(sockets):
    async with outbound_with({"inside.test": ["10.1.2.3"]}) as outbound:
        with pytest.raises(BlockedError, match=r"inside.test \(10.1.2.3\)"):
            await outbound.client.get("http://inside.test/")
        with pytest.raises(NotDeliveredError, match="does not resolve"):
            await outbound.check("http://nowhere.test/")
        with pytest.raises(httpx.ConnectError, match="does not resolve"):
            await outbound.client.get("http://nowhere.test/")
    assert sockets == []


@pytest.mark.parametrize("host", ["127.0.0.1", "2130706433", "127.1", "0x7f.1", "localhost"])
async def test_a_public_service_may_not_call_loopback_however_it_is_spelt(agent, host):
    names = {"0x7f.1": ["127.0.0.1"], "localhost": ["127.0.0.1"]}
    async with outbound_with(names, host="0.0.0.0") as outbound:
        with pytest.raises(BlockedError):
            await outbound.client.get(f"http://{host}:{agent.port}/")
    assert agent.requests == []


async def test_each_redirect_is_checked(agent, other):
    async with outbound_with(
        {"inside.test": ["10.1.2.3"]}, host="0.0.0.0", agents=[agent.url]
    ) as outbound:
        for target in ("http://inside.test/", other.url, "ftp://inside.test/"):
            agent.pages["/go"] = http(302, Location=target)
            with pytest.raises(BlockedError):
                await outbound.client.get(f"{agent.url}/go", follow_redirects=True)
    assert (len(agent.requests), other.requests) == (3, [])


async def test_the_address_that_was_checked_is_the_one_dialled(agent, sockets):
    answers = [["10.1.2.3", "127.0.0.1"], ["10.1.2.3"]]

    async def rebinding(host):
        return answers.pop(0)

    async with aclosing(Outbound(Settings(), resolve=rebinding)) as outbound:
        await outbound.client.get(f"http://agent.test:{agent.port}/")
    assert (sockets, len(answers)) == (["127.0.0.1"], 1)
    assert agent.requests[0].host == f"agent.test:{agent.port}"


async def test_no_cookie_is_kept(agent, outbound):
    agent.pages["/"] = http(200, Set_Cookie="session=alice")
    for _ in range(2):
        await outbound.client.get(agent.url)
    assert "Cookie" not in agent.requests[1].headers


async def test_no_reader_is_handed_an_endless_body(agent, outbound):
    agent.pages["/"] = http(200, b" " * 2**22)
    with pytest.raises(httpx.HTTPError, match="too large"):
        await outbound.client.get(agent.url)
