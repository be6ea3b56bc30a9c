"""Requests by way of a proxy. Every server is on loopback, and other addresses are only judged."""

import os
import ssl
import subprocess
from contextlib import aclosing, suppress
from unittest import mock

import grpc
import httpx
import pytest
from aiohttp import web

from deputize import McpServers
from deputize.errors import ConfigError
from deputize.models.messages import Message, Request
from deputize.models.sources import open_backend
from deputize.remote import transport
from deputize.remote.errors import BlockedError, NotDeliveredError, UnsupportedError
from deputize.remote.guard import Guard
from deputize.remote.outbound import Outbound
from deputize.remote.peer import Peer
from deputize.remote.proxy import exempt_loopback, proxy_options
from deputize.settings import Settings
from support.delegating import outcome
from support.mock_agent import card, http
from support.programs import require
from support.providers import chat
from support.proxy import open_proxy
from support.services import reserve_port
from support.wire import eventually

NAMES = {"inside.test": ["10.1.2.3"], "ours.test": ["127.0.0.1"]}


@pytest.fixture(autouse=True)
def _only_loopback(monkeypatch):
    make = transport._probing_socket

    def checked(info):
        assert info[4][0] == "127.0.0.1"
        return make(info)

    monkeypatch.setattr(transport, "_probing_socket", checked)
    kept = {name: value for name, value in os.environ.items() if "_proxy" not in name.lower()}
    with mock.patch.dict(os.environ, kept, clear=True):
        yield


@pytest.fixture
async def proxy():
    async with open_proxy() as made:
        yield made


def behind(url, **settings):
    async def resolve(host):
        return NAMES.get(host, [])

    return aclosing(Outbound(Settings(outbound_proxy=url, **settings), resolve=resolve))


async def test_an_outside_agent_is_found_and_called_through_the_proxy(proxy, agent):
    url, proxy.login = f"http://outside.test:{agent.port}", "me:p@ss"
    agent.completes("hello").publish(card(url))
    async with behind(proxy.url.replace("//", "//me:p%40ss@")) as outbound:
        await outbound.check(url)
        assert (await outcome(await Peer.at(url, outbound))).text == "hello"
    assert proxy.asked == [("GET", "outside.test"), ("POST", "outside.test")]


async def test_grpc_goes_through_a_tunnel(proxy, agent):
    server = grpc.aio.server()
    address = f"outside.test:{server.add_insecure_port('127.0.0.1:0')}"
    await server.start()
    interface = {"url": f"http://{address}", "protocolBinding": "GRPC"}
    agent.publish()["supportedInterfaces"][0] |= interface
    try:
        async with behind(proxy.url) as outbound:
            # The server has no methods, and saying so shows that it was reached.
            with pytest.raises(UnsupportedError):
                await outcome(await Peer.at(agent.url, outbound), patience=0)
    finally:
        await server.stop(None)
    assert set(proxy.asked) == {("CONNECT", "outside.test")}


async def test_the_certificate_is_checked_through_the_tunnel(proxy, tmp_path, monkeypatch):
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "key"]
    names = ["-subj", "/CN=outside.test", "-addext", "subjectAltName=DNS:outside.test"]
    command = [require("openssl"), "req", "-x509", *key, *names, "-out", "cert"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    serving = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    serving.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    trusting = ssl.create_default_context(cafile=tmp_path / "cert")
    monkeypatch.setattr(transport, "_ssl_context", lambda: trusting)

    async def page(request):
        return web.json_response(list(request.headers))

    runner = web.ServerRunner(web.Server(page), shutdown_timeout=0.01)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=serving).start()
    port, proxy.login = runner.addresses[0][1], "me:secret"
    async with behind(proxy.url.replace("//", "//me:secret@")) as outbound:
        headers = (await outbound.client.get(f"https://outside.test:{port}/")).json()
        with pytest.raises(httpx.ConnectError, match="certificate is not valid"):
            await outbound.client.get(f"https://another.test:{port}/")
    await runner.cleanup()
    assert "Host" in headers and "Proxy-Authorization" not in headers
    assert proxy.asked == [("CONNECT", "outside.test"), ("CONNECT", "another.test")]


async def test_what_is_inside_is_guarded_and_never_reaches_the_proxy(proxy, agent):
    async with behind(proxy.url, host="0.0.0.0", outbound_allow=["ours.test"]) as outbound:
        for target in ("http://inside.test/", agent.url, proxy.url):
            agent.pages["/go"] = http(302, Location=target)
            with pytest.raises(BlockedError):
                url = f"http://outside.test:{agent.port}/go"
                await outbound.client.get(url, follow_redirects=True)
        assert (await outbound.client.get(f"http://ours.test:{agent.port}/go")).status_code == 302
        with pytest.raises(NotDeliveredError, match="does not resolve"):
            await outbound.check("http://worker:8412")
    assert proxy.asked == [("GET", "outside.test")] * 3


def test_which_hosts_are_outside():
    guard = Guard(["*.corp.example", "9.9.9.0/24"], loopback=False)
    outside = [("a.example", []), ("a.example", ["8.8.8.8"]), ("8.8.8.8", [])]
    inside = [("a.example", ["8.8.8.8", "10.0.0.1"]), ("a.example", ["9.9.9.9"])]
    inside += [("a.example", [each]) for each in ("169.254.0.7", "168.63.129.16", "224.0.0.1")]
    names = ["a.corp.example", "worker", "a.internal.", "a.b.svc", "127.1", "1.0x7f", "::1"]
    inside += [(name, []) for name in names]
    assert [each for each in outside + inside if guard.is_outside(each[0], 80, each[1])] == outside


@pytest.mark.parametrize("scheme", ["http", "https"])
async def test_a_proxys_refusal_is_no_delivery_and_says_why(proxy, agent, scheme):
    async def failure(address):
        async with behind(address.replace("//", "//me:secret@")) as outbound:
            with pytest.raises(NotDeliveredError) as raised:
                await Peer.at(f"{scheme}://outside.test:{agent.port}", outbound)
        assert "secret" not in str(raised.value)
        return str(raised.value)

    with reserve_port() as holder:
        address = f"127.0.0.1:{holder.getsockname()[1]}"
        assert f"the proxy at {address} does not answer" in await failure(f"http://{address}")
    proxy.login = "me:another"
    assert "the proxy wants a name and password" in await failure(proxy.url)
    if scheme == "https":
        proxy.login, proxy.refusing = "", True
        assert "the proxy would not connect to it (HTTP 403)" in await failure(proxy.url)


async def test_the_usual_variables_do_not_turn_the_guard_off(proxy):
    os.environ |= {"HTTP_PROXY": proxy.url, "HTTPS_PROXY": proxy.url}
    async with behind(None) as outbound:
        with pytest.raises(httpx.ConnectError, match="set DEPUTIZE_OUTBOUND_PROXY"):
            await outbound.client.get("http://outside.test/")
    assert proxy.asked == []


@pytest.mark.parametrize("variable", ["HTTP_PROXY", "DEPUTIZE_OUTBOUND_PROXY"])
@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "outside.test"])
async def test_models_and_mcp_servers_are_proxied_unless_on_loopback(proxy, agent, variable, host):
    os.environ[variable] = proxy.url
    agent.pages = {"/v1/chat/completions": chat("42"), "/mcp": http(401)}
    url = f"http://{host}:{agent.port}"
    settings = Settings.load(model_url=f"{url}/v1")
    request = Request(messages=[Message(role="user", text="6*7?")])
    assert (await open_backend("served", settings).complete(request, None)).text == "42"
    with suppress(ConfigError):
        async with McpServers({"a": {"url": f"{url}/mcp"}}).running(settings):
            await eventually(lambda: agent.requests[-1].path == "/mcp")
    assert agent.requests[-1].path == "/mcp"
    assert len(proxy.asked) == (len(agent.requests) if host == "outside.test" else 0)


def test_a_model_on_the_private_network_is_called_directly():
    settings = Settings(outbound_proxy="http://127.0.0.1:3128", outbound_allow=["llm.corp.example"])
    for host in ("llm.corp.example", "ollama:11434", "10.1.2.3", "0.0.0.0:8080", "[::1]"):
        assert proxy_options(settings, f"http://{host}/v1") == {"trust_env": False}


async def test_no_library_in_a_service_proxies_loopback(proxy, agent):
    os.environ |= {"HTTP_PROXY": proxy.url, "NO_PROXY": "corp.example"}
    exempt_loopback()
    async with httpx.AsyncClient() as client:
        await client.get(agent.url)
    assert (proxy.asked, os.environ["no_proxy"].split(",")[0]) == ([], "corp.example")


@pytest.mark.parametrize("url", ["a:3128", "socks5://a:1", "http://me:secret", "http://a/b.pac"])
def test_a_bad_proxy_is_named_and_not_repeated(url):
    with pytest.raises(ConfigError, match="outbound_proxy: expected an HTTP proxy") as raised:
        Settings.load(outbound_proxy=url)
    assert url not in str(raised.value)
