"""Holding a client to its monthly cap, in the transaction that adds a task."""

from datetime import UTC, datetime, timedelta

import sqlalchemy as sa

from deputize.auth.caller import Caller
from deputize.auth.store import Store
from deputize.errors import RefusedError
from deputize.tasks import TaskRecord

from .summary import is_nested
from .upkeep import Summarizer
from .usage import total_of


def check_cap(
    store: Store, summarizer: Summarizer, connection: sa.Connection, record: TaskRecord
) -> None:
    """Raise RefusedError if the task that has just been added is past its caller's cap."""
    records = store.last_read()
    client = records.clients.get(record.owner.removeprefix(f"{records.network}#"))
    if client is None or (cap := client.monthly_cap) is None:
        return
    if is_nested(Caller.model_validate_json(record.caller), records.network):
        return
    accepted = datetime.fromtimestamp(record.created_at / 1000, UTC)
    month = accepted.replace(day=1, hour=0, minute=0, second=0, microsecond=0)
    summarizer.catch_up_within(connection, record.owner, int(month.timestamp()) * 1000)
    used = total_of(connection, record.owner, month.date())
    used["runs"] -= 1
    for name, unit in (("runs", "runs"), ("tokens", "tokens"), ("cost", "US dollars")):
        if (limit := getattr(cap, name)) is not None and used[name] >= limit:
            reset = (month + timedelta(days=31)).replace(day=1).date()
            # Clients send a request again after a 429, and ask for another token after a 403.
            raise RefusedError(
                f"The client {client.name!r} has reached its monthly cap: it has used "
                f"{used[name]:,.15g} of {limit:,.15g} {unit}. It may start new work on {reset} "
                "(UTC), or when an administrator raises the cap.",
                status=402,
            )
