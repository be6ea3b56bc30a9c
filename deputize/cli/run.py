"""`deputize run`."""

import asyncio
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from pydantic import ValidationError

from deputize.cli.connect import reach
from deputize.cli.options import (
    AgentOption,
    CallsOption,
    CostOption,
    DetachFlag,
    DocsOption,
    FinalJsonFlag,
    InputsOption,
    ModelOption,
    OutputOption,
    PlanOption,
    ReviewOption,
    SecondsOption,
    StepsOption,
    TokensOption,
    load_settings,
    option,
)
from deputize.cli.terminal import say
from deputize.errors import ConfigError, RemoteError
from deputize.supervisor.launch import AGENTS
from deputize.supervisor.task_options import recall

if TYPE_CHECKING:
    from deputize.schemas.plan import Plan

app = typer.Typer()


@app.command()
def run(
    goal: Annotated[
        str | None,
        typer.Argument(metavar="GOAL", help="What you want done, or - for standard input."),
    ] = None,
    docs: DocsOption = None,
    files: Annotated[
        list[Path] | None, option("--file", "F", "Send a file or a folder. Repeatable.")
    ] = None,
    model: ModelOption = None,
    agent: AgentOption = None,
    plan: PlanOption = None,
    inputs: InputsOption = None,
    plan_only: Annotated[
        bool, option("--plan-only", None, "Print the plan, for --plan, and run nothing.")
    ] = False,
    approve_plan: Annotated[
        bool, option("--approve-plan", None, "Ask for approval before the plan runs.")
    ] = False,
    after: Annotated[
        str | None, option("--after", "TASK", "Follow up on this task, in its context.")
    ] = None,
    review: ReviewOption = None,
    expect: Annotated[str | None, option("--expect", "VALUE", "The answer must be this.")] = None,
    match: Annotated[
        list[str] | None, option("--match", "REGEX", "The answer must match this.")
    ] = None,
    schema: Annotated[
        Path | None, option("--schema", "F", "The answer must fit this JSON Schema.")
    ] = None,
    rubric: Annotated[
        list[str] | None, option("--rubric", "TEXT", "The model judges the answer by this.")
    ] = None,
    seconds: SecondsOption = None,
    steps: StepsOption = None,
    calls: CallsOption = None,
    tokens: TokensOption = None,
    cost: CostOption = None,
    output: OutputOption = None,
    detach: DetachFlag = False,
    as_json: FinalJsonFlag = False,
) -> None:
    """Hand a goal to the network, watch it being done, and print the answer.

    Exits with 0 if the task completed, 3 if it waits for a reply, and 1 otherwise. Ctrl-C cancels
    the task.
    """
    from deputize.cli.goal import read_budget, read_checks, read_inputs, read_words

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
        "agent": agent,
        "inputs": read_inputs(inputs or []),
        "review": True if checks else review,
        "acceptance": checks,
        "budget": read_budget(
            seconds=seconds, steps=steps, model_calls=calls, tokens=tokens, cost=cost
        ),
        "approve_plan": approve_plan,
        "plan_only": plan_only,
    }
    # Imported only if they are needed, since the network's start waits for them.
    if files:
        from deputize.cli.uploads import read_files

        request["files"] = read_files(files, settings.max_body_bytes)
    if plan:
        from deputize.schemas.plan import read_plan

        request["plan"] = read_plan(plan)
    flags = [name for name, value in (("docs", docs), ("model", model)) if value is not None]
    agents = bool(flags) or needs_own_agents(request.get("plan"), agent, request["review"])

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


def needs_own_agents(plan: "Plan | None", agent: str | None, review: bool | None) -> bool:
    """A run that names only outside agents needs no more of ours than the orchestrator."""
    if plan is None:
        return bool(review) or agent is None or agent in AGENTS
    reviewed = plan.review if review is None else review
    return bool(reviewed) or any(step.skill or {*step.agents} & {*AGENTS} for step in plan.steps)


def _refuse_together(*choices: tuple[str, object]) -> None:
    given = [name for name, value in choices if value]
    if len(given) > 1:
        raise ConfigError(f"{given[0]} and {given[1]} cannot be used together.")


def _print_plan(answer: list[Any]) -> None:
    from deputize.cli.view.outcome import plan_as_yaml

    try:
        say(plan_as_yaml(answer[0]))
    except (IndexError, ValidationError) as error:
        raise RemoteError("The network did not answer with a plan.") from error
