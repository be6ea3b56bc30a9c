"""`deputize console`."""

from typing import Annotated

import typer

from deputize.auth.addresses import canonical, same_address
from deputize.auth.links import LINK_MINUTES, make_link
from deputize.auth.store import Store
from deputize.cli.terminal import note, say
from deputize.errors import ConfigError
from deputize.settings import Settings
from deputize.supervisor.locate import orchestrator_at

app = typer.Typer()


@app.command()
def console(
    launch: Annotated[bool, typer.Option("--open", help="Open it in your browser.")] = False,
) -> None:
    """Print a one-time link that signs you in to the web console as the administrator."""
    settings = Settings.load()
    url = settings.url or orchestrator_at(settings)
    if url is None:
        raise ConfigError(f"No network is running in {settings.home}. Start `deputize up`.")
    store = Store(settings)
    addresses = records.addresses if (records := store.find()) else {}
    public = addresses.get(canonical(url), url)
    if any(same_address(public, own) for own in addresses.values()):
        link, remark = make_link(store, public), f"It works once, within {LINK_MINUTES} minutes."
    else:
        link, remark = f"{url}/console", "That network is not this home's, so sign in there."
    say(link)
    note(remark)
    if launch:
        typer.launch(link)
