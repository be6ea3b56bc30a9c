"""What an administrator does to an issuer, from the command line or over its API."""

import secrets
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from deputize.auth.audit import Detail, Source, audit
from deputize.auth.caller import Caller
from deputize.auth.minting import Minter
from deputize.auth.records import (
    CLIENT_PREFIX,
    ClientRecord,
    MonthlyCap,
    NewClient,
    SecretRotation,
    digest,
    now,
)
from deputize.auth.store import Store


class Administration:
    """Each method blocks, audits what it changed, and returns what may be shown."""

    def __init__(self, source: Source, store: Store, caller: Caller) -> None:
        self._source = source
        self._store = store
        self._caller = caller

    def token(self, resource: str | None) -> str:
        """A token of the administrator's own, by default for the orchestrator."""
        records = self._store.load()
        audience, seconds = resource or records.issuer, self._source.settings.token_seconds
        token = Minter(self._store.vault).mint(records, self._caller, audience, seconds)
        scope = " ".join(self._caller.scopes)
        audit(self._source, "token.issued", self._caller, audience=audience, scope=scope)
        return token

    def add_client(self, new: NewClient) -> dict[str, Any]:
        secret = _new_secret()
        client = ClientRecord(
            **new.model_dump(),
            client_id=CLIENT_PREFIX + secrets.token_hex(8),
            secret_digest=digest(secret),
            created=now(),
        )
        self._store.change(lambda records: records.with_client(client))
        self._audit("client.added", client)
        return client.shown() | {"client_secret": secret}

    def list_clients(self) -> dict[str, Any]:
        return {"clients": [client.shown() for client in self._store.load().clients.values()]}

    def rotate_secret(self, name_or_id: str, rotation: SecretRotation) -> dict[str, Any]:
        """The client keeps its id, and so its tasks."""
        secret, overlap = _new_secret(), timedelta(seconds=rotation.overlap_seconds)
        client = self._change(name_or_id, lambda old: old.with_secret(secret, overlap))
        self._audit("client.rotated", client, overlap_seconds=rotation.overlap_seconds)
        return client.shown() | {"client_secret": secret}

    def set_cap(self, name_or_id: str, cap: MonthlyCap) -> dict[str, Any]:
        update = {"monthly_cap": cap if cap != MonthlyCap() else None}
        client = self._change(name_or_id, lambda old: old.model_copy(update=update))
        self._audit("client.capped", client)
        return client.shown()

    def remove_client(self, name_or_id: str) -> dict[str, Any]:
        client = self._store.load().find_client(name_or_id)
        self._store.change(lambda records: records.without_client(client.client_id))
        self._audit("client.removed", client)
        return client.shown()

    def list_keys(self) -> dict[str, Any]:
        return {"keys": [key.shown() for key in self._store.load().keys]}

    def rotate_keys(self, *, revoke: bool) -> dict[str, Any]:
        vault = self._store.vault
        records = self._store.change(lambda records: records.rotated(vault, revoke=revoke))
        kid = records.signing_key.public["kid"]
        audit(self._source, "keys.rotated", self._caller, kid=kid, revoke=revoke)
        return self.list_keys()

    def _change(
        self, name_or_id: str, change: Callable[[ClientRecord], ClientRecord]
    ) -> ClientRecord:
        records = self._store.change(lambda records: records.with_changed(name_or_id, change))
        return records.find_client(name_or_id)

    def _audit(self, event: str, client: ClientRecord, **details: Detail) -> None:
        details |= {f"monthly_{name}": limit for name, limit in client.monthly_cap or ()}
        audit(
            self._source,
            event,
            self._caller,
            client=client.name,
            client_id=client.client_id,
            scope=" ".join(client.scopes),
            roles=", ".join(client.roles) or None,
            **details,
        )


def _new_secret() -> str:
    return f"dpz_{secrets.token_urlsafe(32)}"  # The prefix lets secret scanners know it.
