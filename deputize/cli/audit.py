"""`deputize audit`."""

import json
import re
from datetime import UTC, datetime, timedelta
from typing import Annotated

import typer

from deputize.auth.audit import AuditQuery, Entry, read_audit
from deputize.cli.administer import is_remote
from deputize.cli.connect import call
from deputize.cli.terminal import JsonFlag, note, print_json, print_table
from deputize.errors import ConfigError
from deputize.settings import Settings

app = typer.Typer()

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}
_COLUMNS = ("time", "service", "event", "subject")


@app.command()
def audit(
    event: Annotated[
        str | None, typer.Option(help="Only this event, such as `refused`, or family: `task`.")
    ] = None,
    subject: Annotated[
        str | None, typer.Option(help="Only this client id, or this person's `sub`.")
    ] = None,
    since: Annotated[str | None, typer.Option(help="An age such as 2h, or an ISO time.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=1_000_000, help="The latest N entries.")] = 50,
    as_json: JsonFlag = False,
) -> None:
    """Show who did what, and what was refused."""
    settings = Settings.load()
    query = AuditQuery(limit=limit, event=event, subject=subject, since=_moment(since))
    if is_remote(settings):
        params = query.model_dump(mode="json", exclude_none=True)
        entries = call(settings, "GET", "/api/audit", params=params)["entries"]
    else:
        entries = read_audit(settings, query)
    if as_json:
        print_json({"entries": entries})
    elif entries:
        rows = [(*map(entry.get, _COLUMNS), _details(entry)) for entry in entries]
        print_table((*_COLUMNS, "details"), rows)
    else:
        note("The audit log has no such entries.")


def _details(entry: Entry) -> str:
    return " ".join(
        f"{name}={json.dumps(value, ensure_ascii=False)}"
        for name, value in entry.items()
        if name not in (*_COLUMNS, "issuer")
    )


def _moment(text: str | None) -> datetime | None:
    if text is None:
        return None
    try:
        if age := re.fullmatch(r"(\d+) ?([smhd])", text.strip()):
            return datetime.now(UTC) - timedelta(**{_UNITS[age[2]]: int(age[1])})
        return datetime.fromisoformat(text.strip()).astimezone()
    except (ValueError, OverflowError) as error:
        message = f"--since {text!r} is not an age such as 2h, or a date such as 2026-01-31."
        raise ConfigError(message) from error
