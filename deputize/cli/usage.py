"""`deputize usage`."""

import sys
from datetime import datetime
from typing import Annotated, Any

import typer

from deputize.cli.connect import call
from deputize.cli.terminal import JsonFlag, note, print_json, print_table
from deputize.errors import ConfigError
from deputize.schemas.usage import usage_csv
from deputize.settings import Settings

app = typer.Typer()

_COUNTS = ("runs", "failed", "canceled", "model_calls", "input_tokens", "output_tokens")


def _day(text: str) -> Any:
    return typer.Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help=text)


@app.command()
def usage(
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY", help="caller (the default), agent or day. Repeat it for more."),
    ] = None,
    since: Annotated[datetime | None, _day("The first day, in UTC.")] = None,
    until: Annotated[datetime | None, _day("The last day.")] = None,
    caller: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this client's, or this person's.")
    ] = None,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV, for a spreadsheet.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show runs, tokens and cost by caller, agent or day. It needs the scope tasks:operate."""
    if as_csv and as_json:
        raise ConfigError("Give --csv or --json, not both.")
    days = {
        "since": since and since.date().isoformat(),
        "until": until and until.date().isoformat(),
    }
    params = days | {"by": ",".join(by or ["caller"]), "caller": caller}
    report = call(Settings.load(), "GET", "/api/usage", params=params)
    if as_json:
        print_json(report)
    elif as_csv:
        sys.stdout.buffer.write(usage_csv(report))
        sys.stdout.flush()
    elif report["usage"]:
        keys = report["by"]
        total = dict.fromkeys(keys, "") | {keys[0]: "(total)"} | report["total"]
        rows = [
            (*(row[key] for key in keys), *(f"{row[n]:,}" for n in _COUNTS), f"${row['cost']:,.4f}")
            for row in (*report["usage"], total)
        ]
        print_table([name.replace("_", " ") for name in (*keys, *_COUNTS, "cost")], rows)
    else:
        note("No usage matches." if since or until or caller else "Nothing has been used yet.")
