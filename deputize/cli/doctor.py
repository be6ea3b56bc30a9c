"""`deputize doctor`."""

from collections.abc import Iterator
from dataclasses import asdict

import typer

from deputize.checkup import machine, model, network
from deputize.checkup.finding import Finding
from deputize.cli.terminal import JsonFlag, one_line, print_json, say
from deputize.errors import DeputizeError
from deputize.settings import Settings

app = typer.Typer()

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}
_AT_HOME = [
    ("settings", machine.check_settings),
    ("home", machine.check_home),
    ("database", machine.check_database),
    ("issuer", machine.check_keys),
    ("issuer", network.check_issuers),
    ("model", model.check_model),
    ("network", network.check_network),
]
_ELSEWHERE = [_AT_HOME[0], _AT_HOME[-1]]


@app.command()
def doctor(as_json: JsonFlag = False) -> None:
    """Check the settings, database, issuer, model and agents, and say how to fix each.

    Each hosted model is asked to call a tool. Exits with 1 if a check fails.
    """
    findings = []
    for finding in _examine():
        findings.append(finding)
        if not as_json:
            _print(finding)
    if as_json:
        print_json({"checks": [asdict(finding) for finding in findings]})
    raise typer.Exit(int(any(finding.outcome == "failed" for finding in findings)))


def _examine() -> Iterator[Finding]:
    try:
        settings = Settings.load()
    except DeputizeError as error:
        yield Finding("settings", "failed", str(error))
        return
    failed: set[str] = set()
    for name, check in _ELSEWHERE if settings.url else _AT_HOME:
        # A network that has no home or no database would only fail for the same reason.
        if name == "network" and failed & {"home", "database"}:
            continue
        try:
            findings = list(check(settings))
        except (DeputizeError, OSError) as error:
            findings = [Finding(name, "failed", str(error))]
        failed |= {name for finding in findings if finding.outcome == "failed"}
        yield from findings


def _print(finding: Finding) -> None:
    outcome = typer.style(f"{finding.outcome:<9}", fg=_COLOURS[finding.outcome])
    typer.echo(f"{outcome}{finding.check:<10}{one_line(finding.detail)}")
    if finding.fix:
        say(f"{'':<19}{one_line(finding.fix)}")
