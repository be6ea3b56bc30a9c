"""`deputize clients`."""

import re
from typing import Annotated, Any

import typer
from pydantic import ValidationError

from deputize.auth.records import MonthlyCap, NewClient, SecretRotation
from deputize.cli.administer import at_home, is_remote
from deputize.cli.connect import call
from deputize.cli.routes import route_of
from deputize.cli.terminal import JsonFlag, note, one_line, print_json, print_table, say
from deputize.errors import ConfigError, explain
from deputize.settings import Settings

app = typer.Typer()

ClientArgument = Annotated[str, typer.Argument(help="Its name or its id.")]
RunsOption = Annotated[int | None, typer.Option(metavar="N", help="Cap its runs in a month.")]
TokensOption = Annotated[int | None, typer.Option(metavar="N", help="Cap its tokens in a month.")]
CostOption = Annotated[float | None, typer.Option(metavar="USD", help="Cap its cost in a month.")]

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}


@app.command()
def add(
    name: str,
    scope: Annotated[
        list[str] | None,
        typer.Option(
            help="tasks:run, tasks:read, tasks:operate, agents:write or admin. Repeat it for more. "
            "The default is the first two."
        ),
    ] = None,
    agent: Annotated[
        list[str] | None, typer.Option(help="Let it use only this agent. Repeat it for more.")
    ] = None,
    role: Annotated[
        list[str] | None, typer.Option(help="Give it this role. Repeat it for more.")
    ] = None,
    serves: Annotated[
        str | None,
        typer.Option(metavar="URL", help="It is the agent at URL, and may act for its callers."),
    ] = None,
    monthly_runs: RunsOption = None,
    monthly_tokens: TokensOption = None,
    monthly_cost: CostOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Add a client, and show its secret this once."""
    settings = Settings.load()
    given: dict[str, Any] = {
        "scopes": _words(scope),
        "agents": _words(agent),
        "roles": role,
        "serves": serves,
    }
    limits = _limits(runs=monthly_runs, tokens=monthly_tokens, cost=monthly_cost)
    given["monthly_cap"] = limits or None
    try:
        new = NewClient.model_validate(
            {"name": name} | {key: value for key, value in given.items() if value is not None}
        )
    except ValidationError as error:
        raise ConfigError(f"Bad client {explain(error)}.") from error
    if is_remote(settings):
        client = call(settings, "POST", "/api/clients", json=new.model_dump(exclude_unset=True))
    else:
        client = at_home(settings).add_client(new)
    if as_json:
        print_json(client)
        return
    note(f"Added {new.name} with {', '.join(new.scopes)}. Its secret is not shown again.")
    _print_secret(client)


@app.command()
def rotate(
    name: ClientArgument,
    overlap: Annotated[
        str, typer.Option(metavar="TIME", help="How long the old secret works: 0, 30m, 12h or 7d.")
    ] = "24h",
    as_json: JsonFlag = False,
) -> None:
    """Give a client a new secret. It keeps its id and its tasks."""
    settings, length = Settings.load(), re.fullmatch(r"(\d{1,9}) ?([smhd])|0", overlap.strip())
    if length is None:
        raise ConfigError(f"--overlap {overlap!r} is not a time such as 0, 30m, 12h or 7d.")
    try:
        rotation = SecretRotation(overlap_seconds=int(length[1] or 0) * _SECONDS[length[2] or "s"])
    except ValidationError as error:
        raise ConfigError("--overlap may be 366d at most.") from error
    if is_remote(settings):
        client = call(
            settings, "POST", f"{route_of('client', name)}/rotate", json=rotation.model_dump()
        )
    else:
        client = at_home(settings).rotate_secret(name, rotation)
    if as_json:
        print_json(client)
        return
    until = client["old_secret_until"]
    old = f"works until {until}" if until else "no longer works"
    note(f"The old secret of {one_line(client['name'])} {old}. The new one is not shown again.")
    _print_secret(client)


@app.command()
def cap(
    name: ClientArgument,
    monthly_runs: RunsOption = None,
    monthly_tokens: TokensOption = None,
    monthly_cost: CostOption = None,
    none: Annotated[bool, typer.Option("--none", help="Take its cap away.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Replace a client's monthly cap, past which its new work is refused."""
    settings = Settings.load()
    limits = _limits(runs=monthly_runs, tokens=monthly_tokens, cost=monthly_cost)
    if bool(limits) == none:
        raise ConfigError(
            "Give --monthly-runs, --monthly-tokens or --monthly-cost, or else --none."
        )
    try:
        new = MonthlyCap.model_validate(limits)
    except ValidationError as error:
        raise ConfigError(f"Bad cap: {explain(error)}.") from error
    if is_remote(settings):
        client = call(settings, "PUT", f"{route_of('client', name)}/cap", json=limits)
    else:
        client = at_home(settings).set_cap(name, new)
    if as_json:
        print_json(client)
    else:
        say(f"The monthly cap of {one_line(client['name'])} is {_describe_cap(client) or 'gone'}.")


@app.command("list")
def list_clients(as_json: JsonFlag = False) -> None:
    """List the clients."""
    settings = Settings.load()
    remote = is_remote(settings)
    listed = call(settings, "GET", "/api/clients") if remote else at_home(settings).list_clients()
    if as_json:
        print_json(listed)
    elif not listed["clients"]:
        note("There are no clients. Add one with `deputize clients add NAME`.")
    else:
        rows = [
            (
                client["name"],
                client["client_id"],
                " ".join(client["scopes"]),
                "all" if client["agents"] is None else " ".join(client["agents"]),
                ", ".join(client.get("roles", ())),
                client["created"][:10],
                client["serves"],
                _describe_cap(client),
            )
            for client in listed["clients"]
        ]
        headers = ("name", "client id", "scopes", "agents", "roles", "added", "serves", "cap")
        print_table(headers, rows)


@app.command()
def remove(name: ClientArgument) -> None:
    """Remove a client. Its tokens stop working, and its runs get no further."""
    settings = Settings.load()
    if is_remote(settings):
        client = call(settings, "DELETE", route_of("client", name))
    else:
        client = at_home(settings).remove_client(name)
    say(f"Removed {one_line(client['name'])}.")


def _print_secret(client: dict[str, Any]) -> None:
    say(f"DEPUTIZE_CLIENT_ID={one_line(client['client_id'])}")
    say(f"DEPUTIZE_CLIENT_SECRET={one_line(client['client_secret'])}")


def _limits(**limits: float | None) -> dict[str, float]:
    return {name: limit for name, limit in limits.items() if limit is not None}


def _describe_cap(client: dict[str, Any]) -> str:
    forms = {"runs": "{:,} runs", "tokens": "{:,} tokens", "cost": "${:,.15g}"}
    limits = _limits(**client.get("monthly_cap") or {})
    return ", ".join(form.format(limits[name]) for name, form in forms.items() if name in limits)


def _words(values: list[str] | None) -> list[str] | None:
    return " ".join(values).replace(",", " ").split() if values else None
