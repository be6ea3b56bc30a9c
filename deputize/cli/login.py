"""`deputize login`."""

import asyncio
from typing import Annotated

import typer

from deputize.auth.login_flows import Invitation
from deputize.auth.logins import Logins
from deputize.auth.store import Store
from deputize.cli.terminal import note, one_line, say
from deputize.errors import ConfigError
from deputize.settings import Settings

app = typer.Typer()


@app.command()
def login(
    url: Annotated[
        str | None, typer.Argument(help="The network. The default is DEPUTIZE_URL.")
    ] = None,
    audience: Annotated[
        str | None, typer.Option(help="The network's name at the provider, if not its address.")
    ] = None,
    browser: Annotated[
        bool, typer.Option("--browser", help="Use a browser on this machine, and no code.")
    ] = False,
    forget: Annotated[bool, typer.Option("--forget", help="Sign out instead.")] = False,
) -> None:
    """Sign in to a network through its identity provider."""
    settings = Settings.load(url=url, oidc_audience=audience)
    network = settings.url or _own_network(settings)
    logins = Logins(settings)
    if forget:
        ended = asyncio.run(logins.end(network))
        say(f"Signed out of {network}." if ended else f"You were not signed in to {network}.")
        return
    asyncio.run(logins.begin(network, _invite, browser=browser))
    say(f"Signed in to {network}.")
    if settings.token or settings.client_id:
        note("DEPUTIZE_TOKEN and DEPUTIZE_CLIENT_ID come before a login. Unset them to use it.")
    elif url:
        note(f"Commands use this network when DEPUTIZE_URL={network} is set.")


def _own_network(settings: Settings) -> str:
    records = Store(settings).find()
    if records is None or not records.addresses:
        raise ConfigError("Name the network: `deputize login URL`, or set DEPUTIZE_URL.")
    return records.issuer


def _invite(invitation: Invitation) -> None:
    note(f"Open {one_line(invitation.verification_uri_complete or invitation.verification_uri)}")
    if invitation.user_code:
        note(f"and confirm the code {one_line(invitation.user_code)}")
