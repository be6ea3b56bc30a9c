"""`deputize token`."""

from typing import Annotated

import typer

from deputize.auth.addresses import canonical, is_resource
from deputize.auth.store import Store
from deputize.cli.administer import at_home
from deputize.cli.terminal import say
from deputize.errors import ConfigError
from deputize.settings import Settings

app = typer.Typer()


@app.command()
def token(
    resource: Annotated[
        str | None,
        typer.Option(metavar="URL", help="The agent it is for. The default is the orchestrator."),
    ] = None,
) -> None:
    """Print an access token for this home's administrator."""
    settings = Settings.load()
    if resource is not None and not is_resource(resource):
        raise ConfigError("--resource must be an address that starts with http:// or https://.")
    if resource is None and settings.url:
        addresses = Store(settings).load().addresses
        resource = addresses.get(canonical(settings.url), settings.url)
    say(at_home(settings).token(resource))
