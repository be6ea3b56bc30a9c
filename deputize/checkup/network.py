"""Checks of the identity provider, the network and its agents."""

import asyncio
from collections.abc import Iterator
from typing import Any

import httpx

from deputize.auth.discovery import fetch_published
from deputize.checkup.finding import Finding
from deputize.client import Client
from deputize.errors import RemoteError
from deputize.remote.outbound import Outbound
from deputize.settings import Settings
from deputize.supervisor.launch import AGENTS
from deputize.supervisor.locate import locate

_PROBE_SECONDS = 5
_PROBES_AT_ONCE = 32


def check_issuers(settings: Settings) -> Iterator[Finding]:
    for url in filter(None, (settings.issuer, settings.oidc_issuer)):
        asyncio.run(fetch_published(settings, url, may_be_network=url == settings.issuer))
        yield Finding("issuer", "ok", f"{url} publishes its keys.")


def check_network(settings: Settings) -> Iterator[Finding]:
    yield from asyncio.run(_check_network(settings))


async def _check_network(settings: Settings) -> list[Finding]:
    async with (
        locate(settings, agents=False) as running,
        Client(running.url, settings=settings, patience=0) as client,
    ):
        agents = (await client.request("GET", "/api/agents"))["agents"]
    if running.lasting:
        network = Finding("network", "ok", f"{running.url} answers, and you are signed in.")
        names = {agent["name"] for agent in agents}
        roles = dict.fromkeys((settings.planner, "worker", settings.reviewer))
        absent = [_absent(role) for role in roles if role not in names]
        return [network, *absent, *map(_reported, agents)]
    # An orchestrator that has just started has called nobody yet, and its own agents are not up.
    outside = [agent for agent in agents if agent["name"] not in AGENTS]
    faults = await _probe([agent["url"] for agent in outside], settings)
    network = Finding("network", "ok", "It starts when a command needs it, and you can sign in.")
    return [network, *map(_judge, outside, faults)]


def _absent(role: str) -> Finding:
    fix = "Add its address to the orchestrator's DEPUTIZE_AGENTS, or use `deputize up`."
    return Finding("agent", "warning", f"You can use no agent named {role}.", fix)


def _reported(agent: dict[str, Any]) -> Finding:
    if not agent["healthy"]:
        return _judge(agent, agent.get("last_error") or "It is not healthy.")
    # The registry calls an agent healthy until something fails, also if it never tried it.
    heard_from = agent.get("latency_ms") is not None
    return _judge(agent, None, "is up" if heard_from else "has not been tried yet")


def _judge(agent: dict[str, Any], fault: str | None, state: str = "is up") -> Finding:
    name, where = agent["name"], f"{agent['name']} at {agent['url']}"
    if fault:
        fix = (
            "Start it if it is down, add it again with --auth if it wants credentials, "
            f"or drop it with `deputize agents remove {name}`."
        )
        return Finding("agent", "failed", f"{where}: {fault}", fix)
    if warnings := list(filter(None, [agent.get("last_error"), *agent.get("warnings", ())])):
        fix = f"See `deputize agents show {name}`."
        return Finding("agent", "warning", f"{where}: {warnings[0]}", fix)
    return Finding("agent", "ok", f"{where} {state}.")


async def _probe(urls: list[str], settings: Settings) -> list[str | None]:
    """Why each address does not answer. Any answer but a proxy's error shows that it is up."""
    outbound, slots = Outbound(settings), asyncio.Semaphore(_PROBES_AT_ONCE)

    async def probe(url: str) -> str | None:
        try:
            async with slots, asyncio.timeout(_PROBE_SECONDS):
                if not url.startswith(("http://", "https://")):  # gRPC
                    host, _, port = url.rpartition(":")
                    if await outbound.proxy_for(host.strip("[]"), int(port)) is None:
                        address, *_ = await outbound.addresses(host.strip("[]"), int(port))
                        (await asyncio.open_connection(address, port))[1].close()
                    return None
                async with outbound.client.stream("GET", url) as response:
                    status = response.status_code
        except (httpx.HTTPError, RemoteError, OSError, ValueError) as error:
            return f"{str(error).rstrip('.') or 'No answer'}."
        return f"HTTP {status}." if status in (502, 503, 504) else None

    try:
        return await asyncio.gather(*map(probe, urls))
    finally:
        await outbound.aclose()
