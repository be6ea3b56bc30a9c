"""What the registry knows of an agent that callers at its address on the network must not learn."""

from weakref import WeakKeyDictionary

from pydantic import SecretStr

from deputize.remote.concealing import Concealer
from deputize.remote.credentials import OAuth2Client
from deputize.runtime import Host

from .store import Entry

_CONCEALERS: WeakKeyDictionary[Entry, Concealer] = WeakKeyDictionary()


def concealer_for(host: Host, entry: Entry) -> Concealer:
    if entry not in _CONCEALERS:
        record, credentials = entry.record, entry.credentials(host.vault)
        urls = [record.url, record.address or "", record.card_url or ""]
        urls += [each.url for each in entry.card.supported_interfaces]
        urls += [credentials.token_url] if isinstance(credentials, OAuth2Client) else []
        secrets = [
            value.get_secret_value().removeprefix("Bearer ")
            for _, value in credentials
            if isinstance(value, SecretStr)
        ]
        _CONCEALERS[entry] = Concealer(urls, secrets, f"[{record.name}]")
    return _CONCEALERS[entry]
