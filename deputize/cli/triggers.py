"""`deputize triggers`."""

import asyncio
from datetime import datetime
from typing import Annotated, Any

import typer

from deputize.cli.connect import call, reach
from deputize.cli.goal import read_budget, read_inputs, read_words
from deputize.cli.options import (
    AgentOption,
    CallsOption,
    CostOption,
    InputsOption,
    PlanOption,
    ReviewOption,
    SecondsOption,
    StepsOption,
    TokensOption,
    option,
)
from deputize.cli.routes import route_of
from deputize.cli.run import needs_own_agents
from deputize.cli.terminal import JsonFlag, note, one_line, print_json, print_table, say
from deputize.errors import ConfigError
from deputize.schemas.plan import read_plan
from deputize.settings import Settings

app = typer.Typer()


@app.command()
def add(
    name: str,
    goal: Annotated[
        str | None,
        typer.Argument(metavar="GOAL", help="What to do. Without it, a webhook's body says."),
    ] = None,
    cron: Annotated[str | None, option("--cron", "CRON", 'When, such as "0 8 * * *".')] = None,
    timezone: Annotated[
        str | None, option("--timezone", "ZONE", "Such as Europe/Berlin. The default is UTC.")
    ] = None,
    overlap: Annotated[
        str | None,
        option(
            "--overlap", "allow|skip", "With skip, a tick starts nothing until the last run ends."
        ),
    ] = None,
    webhook: Annotated[
        str | None,
        option("--webhook", "standard|github", "Run for each delivery that is signed this way."),
    ] = None,
    secret: Annotated[
        str | None,
        option("--secret", "SECRET", "The sender's own secret, or - for standard input."),
    ] = None,
    agent: AgentOption = None,
    plan: PlanOption = None,
    inputs: InputsOption = None,
    review: ReviewOption = None,
    seconds: SecondsOption = None,
    steps: StepsOption = None,
    calls: CallsOption = None,
    tokens: TokensOption = None,
    cost: CostOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Add a schedule or a webhook. A webhook's secret is shown this once."""
    if (cron is None) == (webhook is None):
        raise ConfigError('Give either --cron, as in --cron "0 8 * * *", or --webhook.')
    if goal == secret == "-":
        raise ConfigError("Only one of the goal and --secret can come from standard input.")
    settings, read = Settings.load(), read_plan(plan) if plan else None
    budget = read_budget(seconds=seconds, steps=steps, model_calls=calls, tokens=tokens, cost=cost)
    body = {
        "name": name,
        "goal": read_words(goal) or None,
        "agent": agent,
        "plan": read and read.model_dump(mode="json", by_alias=True, exclude_unset=True),
        "inputs": read_inputs(inputs or []) or None,
        "review": review,
        "budget": budget and budget.model_dump(exclude_none=True),
        "cron": cron,
        "timezone": timezone,
        "overlap": overlap,
        "webhook": webhook,
        "secret": secret and read_words(secret),
    }
    # The agents that it names are looked up, so ours must have joined.
    agents = bool(read or agent) and needs_own_agents(read, agent, review=False)

    async def request() -> tuple[Any, bool]:
        async with reach(settings, agents=agents) as (client, running):
            return await client.request("POST", "/api/triggers", json=body), running.lasting

    trigger, lasting = asyncio.run(request())
    if as_json:
        print_json(trigger)
    elif webhook:
        note(f"Added {name}. Its secret is not shown again.")
        say(f"WEBHOOK_URL={one_line(trigger['url'])}")
        say(f"WEBHOOK_SECRET={one_line(trigger['secret'])}")
    else:
        say(f"Added {name}. Its first run is at {_time(trigger['next_run'])}.")
    if not lasting:
        note("It runs only while the network is up. Start that with `deputize up`.")


@app.command("list")
def list_triggers(as_json: JsonFlag = False) -> None:
    """List your triggers, or as an administrator everyone's."""
    listed = call(Settings.load(), "GET", "/api/triggers")
    if as_json:
        print_json(listed)
    elif not listed["triggers"]:
        note("There are no triggers. Add one with `deputize triggers add NAME`.")
    else:
        rows = [
            (each["name"], each["owner"], _when(each), _next(each), _last(each["runs"]))
            for each in listed["triggers"]
        ]
        print_table(("name", "owner", "when", "next run", "last run"), rows)


@app.command()
def show(name: str, as_json: JsonFlag = False) -> None:
    """Show a trigger, and what came of its last ticks or deliveries."""
    trigger = call(Settings.load(), "GET", route_of("trigger", name))
    if as_json:
        print_json(trigger)
        return
    steps = [str(step["id"]) for step in trigger.get("plan", {}).get("steps", ())]
    facts = {
        "Name": trigger["name"],
        "Owner": trigger["owner"],
        "When": _when(trigger),
        "Overlap": trigger["overlap"],
        "URL": trigger["url"],
        "Next run": _next(trigger),
        "Problem": trigger["problem"],
        "Goal": trigger["goal"],
        "Agent": trigger["agent"],
        "Steps": ", ".join(steps),
        "Inputs": _pairs(trigger.get("inputs", {})),
        "Budget": _pairs(trigger.get("budget", {})),
    }
    for label, value in facts.items():
        if value:
            say(f"{label:<10}{one_line(value, 500)}")
    if trigger["runs"]:
        say()
        rows = [
            (_time(run["at"]), run["state"] or run["outcome"], run["task"] or run["reason"])
            for run in trigger["runs"]
        ]
        print_table(("time", "state", "task or reason"), rows)


@app.command()
def pause(name: str) -> None:
    """Start no more runs until it is resumed. Those that have started go on."""
    call(Settings.load(), "POST", f"{route_of('trigger', name)}/pause")
    say(f"Paused {name}.")


@app.command()
def resume(name: str) -> None:
    """Start runs again. The ticks that fell in the pause are not made up."""
    tick = call(Settings.load(), "POST", f"{route_of('trigger', name)}/resume")["next_run"]
    say(f"Resumed {name}." + (f" Its next run is at {_time(tick)}." if tick else ""))


@app.command()
def remove(name: str) -> None:
    """Remove a trigger. The tasks that it started are kept."""
    call(Settings.load(), "DELETE", route_of("trigger", name))
    say(f"Removed {name}.")


def _when(trigger: dict[str, Any]) -> str:
    if trigger["cron"]:
        return f"{trigger['cron']} ({trigger['timezone']})"
    return f"webhook ({trigger['webhook']})"


def _next(trigger: dict[str, Any]) -> str:
    if trigger["paused"] or trigger["problem"]:
        return "paused" if trigger["paused"] else "cannot run"
    return _time(trigger["next_run"]) if trigger["next_run"] else ""


def _last(runs: list[dict[str, Any]]) -> str:
    return f"{_time(runs[0]['at'])} {runs[0]['state'] or runs[0]['outcome']}" if runs else ""


def _time(text: str) -> str:
    return f"{datetime.fromisoformat(text).astimezone():%Y-%m-%d %H:%M:%S %Z}"


def _pairs(values: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value}" for name, value in values.items())
