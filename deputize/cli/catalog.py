"""`deputize agents add` of a catalog: one registration for each agent that it lists."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import aclosing, suppress
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import typer
from pydantic import ValidationError

from deputize.auth.addresses import is_private
from deputize.cli.card import print_notes
from deputize.cli.connect import connect
from deputize.cli.terminal import note, one_line, print_json, say
from deputize.errors import ConfigError, RefusedError, RemoteError, explain
from deputize.remote.cards.addresses import choose
from deputize.remote.cards.catalog import PATHS, CatalogReader, Listed, site_of
from deputize.remote.cards.finding import spellings
from deputize.remote.cards.reading import read_card
from deputize.remote.cards.upgrading import Json
from deputize.remote.credentials import CREDENTIALS, auth_for
from deputize.remote.outbound import Outbound
from deputize.settings import Settings


def add_from_file(catalog: Json, body: Json, *, as_json: bool) -> None:
    """`body` is what each registration has besides its agent."""

    async def read() -> list[Listed]:
        async with aclosing(Outbound(Settings.load())) as outbound:
            return await CatalogReader(outbound).read(catalog)

    entries = asyncio.run(read())
    sites = {site for each in entries if (site := _site(each))}
    if _has_secret(body) and len(sites) > 1:
        raise ConfigError(
            f"The catalog's agents are at {len(sites)} origins, and credentials go to only one. "
            "Add the catalog without them, and then give each agent its own."
        )
    _add_all(entries, next(iter(sites), ""), body, as_json=as_json)


def add_from_url(typed: str, body: Json, *, as_json: bool, no_card: Exception | None) -> None:
    """`no_card` says why the address is no agent's, and is raised if it has no catalog either."""
    try:
        entries, url = asyncio.run(_find(typed, body))
    except RemoteError as error:
        raise no_card or error from None
    _add_all(entries, site_of(url), body, as_json=as_json)


def registered(agent: Json) -> str:
    count = len(agent["skills"])
    skills = "1 skill" if count == 1 else f"{count} skills"
    return one_line(f"Registered {agent['name']} at {agent['url']}, with {skills}.")


async def _find(typed: str, body: Json) -> tuple[list[Listed], str]:
    settings, urls = Settings.load(), spellings(typed)
    if not urlsplit(urls[0]).path.endswith(".json"):
        urls = [url.rstrip("/") + path for url in urls for path in PATHS]
    try:
        credentials = CREDENTIALS.validate_python(body["auth"] or {"type": "none"})
    except ValidationError as error:
        raise ConfigError(f"Bad credentials: {explain(error)}.") from None
    faults: list[RemoteError] = []
    # The person at the keyboard chose these addresses, so they need no allow-list.
    chosen = [*urls, *filter(None, [getattr(credentials, "token_url", None)])]
    async with aclosing(Outbound(settings, allow=chosen)) as outbound:
        for url in urls:
            hidden = is_private(url) or settings.allow_http
            auth = auth_for(credentials, outbound) if hidden else None
            reader = CatalogReader(outbound, url, auth)
            try:
                catalog = await reader.fetch(url)
            except RemoteError as error:
                faults.append(error)
            else:
                return await reader.read(catalog, url), url
    raise faults[0]


def _add_all(entries: list[Listed], home: str, body: Json, *, as_json: bool) -> None:
    if body["name"]:
        raise ConfigError("--name is for one agent. A catalog's agents take their cards' names.")
    for each in entries:
        if each.other:
            note(one_line(f"Skipped {each.label}, which is not an A2A agent ({each.other})."))
    if not (agents := [each for each in entries if not each.other]):
        raise ConfigError("The catalog lists no A2A agent.")

    async def add() -> list[Any]:
        async with connect(Settings.load()) as client:
            register = partial(client.request, "POST", "/api/agents")
            return [await _add(register, each, home, body, quiet=as_json) for each in agents]

    added = list(filter(None, asyncio.run(add())))
    if as_json:
        print_json({"agents": added})
    if len(added) < len(agents):
        note(f"Not registered: {len(agents) - len(added)} of the catalog's {len(agents)} agents.")
        raise typer.Exit(1)


async def _add(
    register: Callable[..., Awaitable[Any]], entry: Listed, home: str, body: Json, *, quiet: bool
) -> Any:
    if entry.fault:
        note(one_line(f"Cannot register {entry.label}: {entry.fault}"))
        return None
    if _has_secret(body) and _site(entry) != home:
        note(one_line(f"{entry.label} is at another origin, so it is not given the credentials."))
        body = body | {"auth": None}
    try:
        agent = await register(json=body | {"url": entry.url, "card": entry.card})
    except RefusedError as error:
        if error.status in (401, 429):
            raise
        note(one_line(f"Cannot register {entry.label}: {error}"))
        return None
    if not quiet:
        say(registered(agent))
    print_notes(agent["repairs"], agent["warnings"])
    return agent


def _has_secret(body: Json) -> bool:
    return body["auth"] is not None and body["auth"]["type"] not in ("none", "network")


def _site(entry: Listed) -> str:
    with suppress(RemoteError):
        if entry.card is not None and (interface := choose(read_card(entry.card).card)):
            return site_of(interface.url)
    return site_of(entry.url) if entry.url else ""
