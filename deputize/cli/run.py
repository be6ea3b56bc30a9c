"""`deputize run`."""

import asyncio
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import ValidationError

from deputize.cli.connect import reach
from deputize.cli.options import (
    DetachFlag,
    DocsOption,
    FinalJsonFlag,
    ModelOption,
    OutputOption,
    load_settings,
)
from deputize.cli.terminal import say
from deputize.errors import ConfigError, RemoteError, explain
from deputize.schemas.plan import Plan, read_plan
from deputize.schemas.usage import Budget
from deputize.supervisor.launch import AGENTS
from deputize.supervisor.task_options import recall

app = typer.Typer()


def _option(name: str, metavar: str | None, summary: str) -> Any:
    return typer.Option(name, metavar=metavar, help=summary, show_default=False)


@app.command()
def run(
    goal: Annotated[
        str | None,
        typer.Argument(metavar="GOAL", help="What you want done, or - for standard input."),
    ] = None,
    docs: DocsOption = None,
    files: Annotated[
        list[Path] | None, _option("--file", "F", "Send a file or a folder. Repeatable.")
    ] = None,
    model: ModelOption = None,
    agent: Annotated[str | None, _option("--agent", "NAME", "Send it to this agent alone.")] = None,
    plan: Annotated[Path | None, _option("--plan", "F", "Run this plan, YAML or JSON.")] = None,
    inputs: Annotated[
        list[str] | None, _option("--input", "NAME=TEXT", "An input of the plan, or NAME:=JSON.")
    ] = None,
    plan_only: Annotated[
        bool, _option("--plan-only", None, "Print the plan, for --plan, and run nothing.")
    ] = False,
    approve_plan: Annotated[
        bool, _option("--approve-plan", None, "Ask for approval before the plan runs.")
    ] = False,
    after: Annotated[
        str | None, _option("--after", "TASK", "Follow up on this task, in its context.")
    ] = None,
    review: Annotated[
        bool | None,
        _option("--review/--no-review", None, "By default, only a planned goal is reviewed."),
    ] = None,
    expect: Annotated[str | None, _option("--expect", "VALUE", "The answer must be this.")] = None,
    match: Annotated[
        list[str] | None, _option("--match", "REGEX", "The answer must match this.")
    ] = None,
    schema: Annotated[
        Path | None, _option("--schema", "F", "The answer must fit this JSON Schema.")
    ] = None,
    rubric: Annotated[
        list[str] | None, _option("--rubric", "TEXT", "The model judges the answer by this.")
    ] = None,
    seconds: Annotated[float | None, _option("--max-seconds", "N", "A budget of time.")] = None,
    steps: Annotated[int | None, _option("--max-steps", "N", "A budget of steps.")] = None,
    calls: Annotated[int | None, _option("--max-model-calls", "N", "A budget of calls.")] = None,
    tokens: Annotated[int | None, _option("--max-tokens", "N", "A budget of tokens.")] = None,
    cost: Annotated[float | None, _option("--max-cost", "USD", "A budget of dollars.")] = None,
    output: OutputOption = None,
    detach: DetachFlag = False,
    as_json: FinalJsonFlag = False,
) -> None:
    """Hand a goal to the network, watch it being done, and print the answer.

    Exits with 0 if the task completed, 3 if it waits for a reply, and 1 otherwise. Ctrl-C cancels
    the task.
    """
    from deputize.cli.goal import read_checks, read_files, read_inputs, read_words

    settings = load_settings(docs=docs, model=model)
    settings = recall(settings, after) if after else settings
    text = read_words(goal)
    if not text.strip() and not plan:
        raise ConfigError('Give a goal, as in: deputize run "What is 17% of 2,340?"')
    checks = read_checks(expect, match or [], schema, rubric or [])
    _refuse_together(("--plan", plan), ("--agent", agent), ("--plan-only", plan_only))
    _refuse_together(("--plan-only", plan_only), ("--detach", detach))
    _refuse_together(("--no-review", review is False), ("a check on the answer", checks))
    request: dict[str, Any] = {
        "files": read_files(files or [], settings.max_body_bytes),
        "agent": agent,
        "plan": read_plan(plan) if plan else None,
        "inputs": read_inputs(inputs or []),
        "review": True if checks else review,
        "acceptance": checks,
        "budget": _budget(
            seconds=seconds, steps=steps, model_calls=calls, tokens=tokens, cost=cost
        ),
        "approve_plan": approve_plan,
        "plan_only": plan_only,
    }
    flags = [name for name, value in (("docs", docs), ("model", model)) if value is not None]
    agents = bool(flags) or needs_own_agents(request["plan"], agent, request["review"])

    async def go() -> int:
        async with reach(settings, agents=agents, flags=flags, lasting=detach) as (client, running):
            from deputize.cli.follow import TaskReporter, find_task
            from deputize.cli.view.outcome import exit_status

            context = (await find_task(client, after)).context_id if after else None
            reporter = TaskReporter(client, running, settings, as_json, output, detach)
            task = await reporter.start(client.submit(text, context=context, **request))
            if plan_only and task.state == "completed" and not as_json:
                _print_plan(task.artifacts.get("answer", []))
            else:
                reporter.report(task)
            return 0 if detach else exit_status(task)

    raise typer.Exit(asyncio.run(go()))


def needs_own_agents(plan: Plan | None, agent: str | None, review: bool | None) -> bool:
    """A run that names only outside agents needs no more of ours than the orchestrator."""
    if plan is None:
        return bool(review) or agent is None or agent in AGENTS
    reviewed = plan.review if review is None else review
    return bool(reviewed) or any(step.skill or {*step.agents} & {*AGENTS} for step in plan.steps)


def _refuse_together(*choices: tuple[str, object]) -> None:
    given = [name for name, value in choices if value]
    if len(given) > 1:
        raise ConfigError(f"{given[0]} and {given[1]} cannot be used together.")


def _budget(**limits: float | None) -> Budget | None:
    try:
        given = any(limit is not None for limit in limits.values())
        return Budget.model_validate(limits) if given else None
    except ValidationError as error:
        raise ConfigError(f"Bad budget: {explain(error)}.") from error


def _print_plan(answer: list[Any]) -> None:
    from deputize.cli.view.outcome import plan_as_yaml

    try:
        say(plan_as_yaml(answer[0]))
    except (IndexError, ValidationError) as error:
        raise RemoteError("The network did not answer with a plan.") from error
