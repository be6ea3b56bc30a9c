"""`deputize keys`."""

from typing import Annotated, Any

import typer

from deputize.cli.administer import at_home, is_remote
from deputize.cli.connect import call
from deputize.cli.terminal import JsonFlag, print_json, print_table
from deputize.settings import Settings

app = typer.Typer()


@app.command("list")
def list_keys(as_json: JsonFlag = False) -> None:
    """List the keys that sign tokens."""
    settings = Settings.load()
    remote = is_remote(settings)
    _show(call(settings, "GET", "/api/keys") if remote else at_home(settings).list_keys(), as_json)


@app.command()
def rotate(
    revoke: Annotated[
        bool, typer.Option("--revoke", help="After a leak: also end every token issued so far.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Sign with a new key. Tokens and running tasks go on working."""
    settings = Settings.load()
    if is_remote(settings):
        _show(call(settings, "POST", "/api/keys/rotate", json={"revoke": revoke}), as_json)
    else:
        _show(at_home(settings).rotate_keys(revoke=revoke), as_json)


def _show(listed: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(listed)
    else:
        rows = [(key["state"], key["since"], key["kid"]) for key in listed["keys"]]
        print_table(("state", "since", "key id"), rows)
