"""Where an administration command acts: on a network's API, or on this home's own records."""

import getpass
from dataclasses import dataclass

from deputize.auth.administration import Administration
from deputize.auth.minting import administrator
from deputize.auth.store import Store
from deputize.settings import Settings


@dataclass(frozen=True)
class _Command:
    settings: Settings
    name: str


def is_remote(settings: Settings) -> bool:
    """Whether a network or an identity was chosen. If not, no network needs to be running."""
    return bool(settings.url or settings.token or settings.client_id)


def at_home(settings: Settings) -> Administration:
    store = Store(settings)
    try:
        name = f"command ({getpass.getuser()})"
    except (KeyError, OSError):
        name = "command"  # A container's user often has no name.
    return Administration(_Command(settings, name), store, administrator(store.load()))
