"""`deputize clients`."""

from typing import Annotated
from urllib.parse import quote

import typer
from pydantic import ValidationError

from deputize.auth.records import NewClient
from deputize.cli.administer import at_home, is_remote
from deputize.cli.connect import call
from deputize.cli.terminal import JsonFlag, note, one_line, print_json, print_table, say
from deputize.errors import ConfigError, explain
from deputize.settings import Settings

app = typer.Typer()


@app.command()
def add(
    name: str,
    scope: Annotated[
        list[str] | None,
        typer.Option(
            help="tasks:run, tasks:read, agents:write or admin. Repeat it for more. "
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
    as_json: JsonFlag = False,
) -> None:
    """Add a client, and show its secret this once."""
    settings = Settings.load()
    given = {"scopes": _words(scope), "agents": _words(agent), "roles": role, "serves": serves}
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
    say(f"DEPUTIZE_CLIENT_ID={one_line(client['client_id'])}")
    say(f"DEPUTIZE_CLIENT_SECRET={one_line(client['client_secret'])}")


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
            )
            for client in listed["clients"]
        ]
        print_table(("name", "client id", "scopes", "agents", "roles", "added", "serves"), rows)


@app.command()
def remove(name: Annotated[str, typer.Argument(help="Its name or its id.")]) -> None:
    """Remove a client. Its tokens stop working, and its runs get no further."""
    settings = Settings.load()
    if is_remote(settings):
        path = f"/api/clients/{quote(name, safe='', errors='replace')}"
        client = call(settings, "DELETE", path)
    else:
        client = at_home(settings).remove_client(name)
    say(f"Removed {one_line(client['name'])}.")


def _words(values: list[str] | None) -> list[str] | None:
    return " ".join(values).replace(",", " ").split() if values else None
