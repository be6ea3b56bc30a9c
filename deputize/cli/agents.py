"""`deputize agents`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from deputize.cli.card import card_file, print_card, print_notes
from deputize.cli.routes import route_of
from deputize.cli.terminal import JsonFlag, note, one_line, print_json, print_table, say
from deputize.errors import ConfigError, RefusedError

app = typer.Typer()

Name = Annotated[str, typer.Argument(help="The agent's name in the registry.")]
_NEEDS = {
    "none": (),
    "network": (),
    "bearer": ("token",),
    "api_key": ("key",),
    "oauth2": ("token_url", "client_id", "client_secret"),
}
_MAY_HAVE = {"api_key": ("header",), "oauth2": ("scope", "resource")}
_SECRETS = ("token", "key", "client_secret")


def _option(text: str, metavar: str) -> Any:
    return typer.Option(help=text, metavar=metavar)


@app.command()
def add(
    source: Annotated[
        str, typer.Argument(metavar="URL|FILE", help="An agent, its card, or a catalog of agents.")
    ],
    name: Annotated[str | None, typer.Option(help="By default its card's, as a slug.")] = None,
    pool: Annotated[str | None, typer.Option(help="Share work with this pool's agents.")] = None,
    keys: Annotated[
        Path | None, typer.Option(metavar="F", help="Pin these signing keys: JWKS or PEM.")
    ] = None,
    auth: Annotated[
        str | None, _option("none, bearer, api_key, oauth2, or network for our issuer.", "TYPE")
    ] = None,
    token: Annotated[str | None, _option("A bearer token; - reads it from input.", "T")] = None,
    key: Annotated[str | None, _option("An API key; - reads it from input.", "K")] = None,
    header: Annotated[str | None, _option("The key's header. X-API-Key if unset.", "H")] = None,
    token_url: Annotated[str | None, _option("The OAuth2 token endpoint.", "URL")] = None,
    client_id: Annotated[str | None, _option("The OAuth2 client.", "ID")] = None,
    client_secret: Annotated[str | None, _option("Its secret; - reads it from input.", "S")] = None,
    scope: Annotated[str | None, _option("The scopes to ask for.", "S")] = None,
    resource: Annotated[str | None, _option("The resource to ask for.", "URL")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Register an agent or a catalog's agents, or read a registered one's card again."""
    from deputize.cli.catalog import add_from_file, add_from_url, registered
    from deputize.remote.cards.catalog import is_catalog
    from deputize.remote.cards.reading import load_card, read_card
    from deputize.settings import Settings

    body: dict[str, Any] = {"name": name} | ({} if pool is None else {"pool": pool or None})
    card = load_card(path, Settings.load().max_card_bytes) if (path := card_file(source)) else None
    if card is not None and not is_catalog(card):
        read_card(card)  # An unusable one is no reason to start a network.
    if keys:
        from deputize.remote.cards.trust import read_key_file

        body["keys"] = {"keys": read_key_file(keys)}
    body["auth"] = _credentials(
        auth,
        token=token,
        key=key,
        header=header,
        token_url=token_url,
        client_id=client_id,
        client_secret=client_secret,
        scope=scope,
        resource=resource,
    )
    if card is not None and is_catalog(card):
        add_from_file(card, body, as_json=as_json)
        return
    if card is None and source.partition("?")[0].endswith(("/ard.json", "/ai-catalog.json")):
        add_from_url(source, body, as_json=as_json, no_card=None)
        return
    try:
        located = {"url": source} if card is None else {"card": card}
        agent = _request("POST", "/api/agents", json=body | located)
    except RefusedError as error:
        if card is not None or not str(error).startswith("Found no Agent Card"):
            raise
        add_from_url(source, body, as_json=as_json, no_card=error)
        return
    if as_json:
        print_json(agent)
    else:
        say(registered(agent))
    print_notes(agent["repairs"], agent["warnings"])


@app.command("list")
def list_(as_json: JsonFlag = False) -> None:
    """List the agents, with their health."""
    listing = _request("GET", "/api/agents")
    if as_json:
        print_json(listing)
    elif not listing["agents"]:
        note("No agent is registered. Add one with `deputize agents add URL`.")
    else:
        rows = map(_row, listing["agents"])
        print_table(["name", "url", "health", "latency", "skills", "pool", "last error"], rows)


@app.command()
def show(name: Name, as_json: JsonFlag = False) -> None:
    """Show an agent's card, credentials and health."""
    agent = _request("GET", route_of("agent", name))
    if as_json:
        print_json(agent)
        return
    print_card(
        agent["card"],
        registered_as=agent["name"],
        called_at=agent["url"],
        address=agent.get("address"),
        credentials=agent["auth"]["type"],
        signature=agent["signature"],
        pool=agent["pool"],
        health=_health(agent),
        latency=_latency(agent),
        last_error=agent["last_error"],
    )
    print_notes(agent["repairs"], agent["warnings"])


@app.command()
def search(
    words: Annotated[list[str], typer.Argument(metavar="TEXT", help="What you want done.")],
    limit: Annotated[int, typer.Option(min=1, help="The most agents to show.")] = 10,
    as_json: JsonFlag = False,
) -> None:
    """Find agents by their skills, as the planner's shortlist does."""
    from deputize.protocol import valid_text

    query = {"q": valid_text(" ".join(words))[:2000], "limit": limit}
    listing = _request("GET", "/api/agents", params=query)
    if as_json:
        print_json(listing)
    elif not listing["agents"]:
        note("No skill matches.")
    else:
        print_table(["agent", "skill", "description"], map(_best_skill, listing["agents"]))


@app.command()
def remove(name: Name) -> None:
    """Remove an agent. It gets no new work, and keeps the tasks that it has open."""
    count = _request("GET", route_of("agent", name), params={"open_tasks": "true"}).get(
        "open_tasks", 0
    )
    _request("DELETE", route_of("agent", name))
    say(one_line(f"Removed {name}."))
    if count:
        tasks = "1 open task, which goes" if count == 1 else f"{count} open tasks, which go"
        say(f"It has {tasks} on there until ended or canceled.")


def _credentials(kind: str | None, **fields: str | None) -> dict[str, str] | None:
    """The `auth` of a registration. Without `--auth`, the flags that were given say which."""
    given = {name: value for name, value in fields.items() if value is not None}
    takes = {each: (*needs, *_MAY_HAVE.get(each, ())) for each, needs in _NEEDS.items()}
    kind = kind or next((each for each in takes if given.keys() & takes[each]), None)
    if kind is None:
        return None
    if (kind := kind.lower().replace("-", "_")) not in _NEEDS:
        raise ConfigError(f"--auth must be one of {', '.join(_NEEDS)}.")
    if stray := sorted(given.keys() - takes[kind]):
        raise ConfigError(f"{_flag(stray[0])} does not go with {kind} credentials.")
    for name in _NEEDS[kind]:
        asks = name in _SECRETS and sys.stdin.isatty()
        if asks and given.get(name, "-") == "-":
            given[name] = typer.prompt(name.replace("_", " "), hide_input=True, err=True)
        elif name in _SECRETS and given.get(name) == "-":
            given[name] = sys.stdin.readline().lstrip("\ufeff")
        elif name not in given:
            raise ConfigError(f"{kind} credentials need {_flag(name)}.")
    return {"type": kind, **given}


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _row(agent: dict[str, Any]) -> list[object]:
    state = [_health(agent), _latency(agent), len(agent["skills"])]
    return [agent["name"], agent["url"], *state, agent["pool"], agent["last_error"]]


def _health(agent: dict[str, Any]) -> str:
    return "healthy" if agent["healthy"] else "unhealthy"


def _latency(agent: dict[str, Any]) -> str:
    return "" if agent["latency_ms"] is None else f"{agent['latency_ms']:.0f} ms"


def _best_skill(agent: dict[str, Any]) -> list[str]:
    skill = next(iter(agent["skills"]), {"id": "", "description": ""})
    return [agent["name"], skill["id"], skill["description"] or agent["description"]]


def _request(method: str, path: str, **options: Any) -> Any:
    from deputize.cli.connect import call
    from deputize.settings import Settings

    return call(Settings.load(), method, path, **options)
