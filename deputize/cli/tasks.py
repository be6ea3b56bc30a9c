"""`deputize tasks`."""

import asyncio
import sys
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console

from deputize.cli.connect import connect, reach
from deputize.cli.downloads import report_files
from deputize.cli.follow import TaskReporter, find_task
from deputize.cli.goal import read_json, read_words
from deputize.cli.history import as_listed, cancel_anothers, find_anyones, search
from deputize.cli.options import DetachFlag, FinalJsonFlag, OutputOption
from deputize.cli.terminal import JsonFlag, note, one_line, print_json, print_table, say
from deputize.cli.view.display import can_draw, print_tree
from deputize.cli.view.outcome import (
    describe_question,
    describe_usage,
    exit_status,
    how_to_answer,
    local_time,
    print_support,
)
from deputize.cli.view.state import RunView
from deputize.client import Task
from deputize.client.task import STATES
from deputize.errors import ConfigError
from deputize.files import suggest
from deputize.schemas.progress import Loading
from deputize.settings import Settings
from deputize.supervisor.task_options import recall

app = typer.Typer()

_GOAL_BEFORE_REASON = 40

TaskArgument = Annotated[
    str, typer.Argument(metavar="TASK", help="The task's id, or the start of it.")
]
QuestionOption = Annotated[
    str | None, typer.Option(metavar="ID", help="Which question, where several are open.")
]


@app.command("list")
def list_tasks(
    state: Annotated[str | None, typer.Option(help="Only those in this state.")] = None,
    context: Annotated[str | None, typer.Option(metavar="ID", help="Only this context's.")] = None,
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="How many to list.")] = 20,
    words: Annotated[
        str | None,
        typer.Option("--search", metavar="TEXT", help="Only those with these words or this id."),
    ] = None,
    everyones: Annotated[
        bool, typer.Option("--all", help="Everyone's. It needs the scope tasks:operate.")
    ] = False,
    caller: Annotated[
        str | None, typer.Option(metavar="NAME", help="As --all, for one client or person.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """List your tasks or everyone's, the latest first."""
    wanted = next((name for name in STATES if name == state), None)
    if state and not wanted:
        raise ConfigError(
            f"There is no state {state!r}{suggest(state, STATES)}. Use one of {', '.join(STATES)}."
        )
    if everyones or caller or words:
        filters = {"q": words, "state": wanted, "context": context, "caller": caller}
        _list_found(limit, everyones or bool(caller), filters, as_json)
        return

    async def read() -> list[Task]:
        async with connect(Settings.load()) as client:
            return await client.tasks(state=wanted, context=context, limit=limit)

    tasks, now = asyncio.run(read()), datetime.now(UTC)
    if as_json:
        print_json({"tasks": [task.to_json() for task in tasks]})
    elif tasks:
        rows = (
            (t.id, _state(t), ago((now - t.updated).total_seconds()), t.goal or "(a plan)")
            for t in tasks
        )
        print_table(["task", "state", "updated", "goal"], rows)
    else:
        note("No tasks match." if state or context else 'No tasks yet. Try `deputize run "GOAL"`.')


@app.command()
def show(task: TaskArgument, output: OutputOption = None, as_json: JsonFlag = False) -> None:
    """Show a task's steps, questions, review and answer. An operator may see anyone's."""

    async def read() -> tuple[Task, str | None]:
        async with connect(Settings.load()) as client:
            return await find_anyones(client, task)

    found, caller = asyncio.run(read())
    if as_json:
        print_json(found.to_json())
    else:
        _print_task(found, caller)
    if output or not as_json:
        report_files(found, output)


@app.command()
def watch(task: TaskArgument, output: OutputOption = None, as_json: FinalJsonFlag = False) -> None:
    """Follow a task as `run` does. Ctrl-C only stops watching."""
    _exit_for(_continue(task, lambda reporter, found: reporter.follow(found), as_json, output))


@app.command()
def reply(
    task: TaskArgument,
    text: Annotated[
        str | None, typer.Argument(metavar="TEXT", help="Your answer, or - to read it.")
    ] = None,
    question: QuestionOption = None,
    data: Annotated[str | None, typer.Option(metavar="JSON", help="Answer with data.")] = None,
    output: OutputOption = None,
    detach: DetachFlag = False,
    as_json: FinalJsonFlag = False,
) -> None:
    """Answer a task's oldest question, and follow the task."""
    words, value = read_words(text), None if data is None else read_json(data, "--data")
    if not words.strip() and data is None:
        raise ConfigError("Give the answer, as in: deputize tasks reply TASK TEXT")
    send = _replying(words, question=question, data=value)
    _exit_for(_continue(task, send, as_json, output, detach), detach)


@app.command()
def approve(
    task: TaskArgument,
    question: QuestionOption = None,
    output: OutputOption = None,
    detach: DetachFlag = False,
    as_json: FinalJsonFlag = False,
) -> None:
    """Approve what a task asks to do, and follow the task."""
    send = _replying("", question=question, approve=True)
    _exit_for(_continue(task, send, as_json, output, detach), detach)


@app.command()
def deny(
    task: TaskArgument,
    reason: Annotated[str | None, typer.Argument(metavar="REASON", help="Why not.")] = None,
    question: QuestionOption = None,
    detach: DetachFlag = False,
    as_json: FinalJsonFlag = False,
) -> None:
    """Refuse what a task asks to do, and follow the task."""
    send = _replying(read_words(reason), question=question, approve=False)
    denied = _continue(task, send, as_json, None, detach)
    # A task that ends for having been denied has done what this command asked.
    _exit_for(denied, detach or denied.ended)


@app.command()
def revise(
    task: TaskArgument,
    changes: Annotated[
        str, typer.Argument(metavar="NOTE", help="What to change, or - to read it.")
    ],
    detach: DetachFlag = False,
    as_json: FinalJsonFlag = False,
) -> None:
    """Send a plan back to the planner with changes, and follow the task to the new plan."""
    if not (words := read_words(changes)).strip():
        raise ConfigError("Say what to change, as in: deputize tasks revise TASK NOTE")
    _exit_for(_continue(task, _replying(words, revise=True), as_json, None, detach), detach)


@app.command()
def cancel(task: TaskArgument, as_json: JsonFlag = False) -> None:
    """Cancel a task, and the tasks that it started on other agents. An operator may cancel any."""

    async def send() -> Task:
        async with connect(Settings.load()) as client:
            found, caller = await find_anyones(client, task)
            if found.ended and found.state != "canceled":
                raise ConfigError(f"Task {found.id} has already ended: it is {found.state}.")
            if found.ended:
                return found
            return await (cancel_anothers(client, found.id) if caller else client.cancel(found.id))

    canceled = asyncio.run(send())
    if as_json:
        print_json(canceled.to_json())
    else:
        say(f"Canceled task {one_line(canceled.id)}.")


@app.command()
def retry(
    task: TaskArgument,
    output: OutputOption = None,
    detach: DetachFlag = False,
    as_json: FinalJsonFlag = False,
) -> None:
    """Run a failed or canceled task again as a new one, which reuses its finished steps."""

    async def send(reporter: TaskReporter, found: Task) -> Task:
        return await reporter.start(reporter.client.retry(found.id))

    _exit_for(_continue(task, send, as_json, output, detach), detach)


_Action = Callable[[TaskReporter, Task], Awaitable[Task]]


def _replying(text: str, **reply: Any) -> _Action:
    async def send(reporter: TaskReporter, found: Task) -> Task:
        return await reporter.follow(await reporter.client.reply(found.id, text, **reply))

    return send


def _continue(
    name: str, act: _Action, as_json: bool, output: Path | None, detach: bool = False
) -> Task:
    settings = recall(Settings.load(), name)

    async def go() -> Task:
        async with reach(settings, agents=True, lasting=detach) as (client, running):
            reporter = TaskReporter(client, running, settings, as_json, output, detach)
            task = await act(reporter, await find_task(client, name))
            reporter.report(task)
            return task

    return asyncio.run(go())


def _exit_for(task: Task, succeeded: bool = False) -> None:
    sys.exit(0 if succeeded else exit_status(task))


def _list_found(limit: int, everyones: bool, filters: dict[str, str | None], as_json: bool) -> None:
    async def read() -> list[dict[str, Any]]:
        async with connect(Settings.load()) as client:
            return await search(client, limit, everyones=everyones, **filters)

    found, now = asyncio.run(read()), datetime.now(UTC)
    if as_json:
        print_json({"tasks": list(map(as_listed, found))})
    elif found:
        rows = [
            {
                "task": each["id"],
                **({"caller": each["caller"]} if everyones else {}),
                "state": "denied" if each["denied"] else each["state"],
                "updated": ago((now - datetime.fromisoformat(each["updated_at"])).total_seconds()),
                "goal": one_line(each["title"], _GOAL_BEFORE_REASON),
                "reason": each["reason"],
            }
            for each in found
        ]
        print_table(list(rows[0]), (list(row.values()) for row in rows))
    else:
        note("No tasks match.")


def _state(task: Task) -> str:
    return "denied" if task.denied else task.state


def _print_task(task: Task, caller: str | None) -> None:
    facts = {
        "Task": task.id,
        "Caller": caller,
        "Context": task.context_id,
        "Goal": task.goal,
        "State": f"{_state(task)}, at {local_time(task.updated)}",
        "Reason": task.reason if task.ended and task.state != "completed" else "",
        "Usage": " · ".join(describe_usage(task.usage)),
    }
    for name, value in facts.items():
        if value:
            say(f"{name:<9}{one_line(value)}")
    say()
    events, console = [each for each in task.progress if not isinstance(each, Loading)], Console()
    if can_draw(console):
        run = RunView()
        for event in events:
            run.apply(event)
        print_tree(console, run)
    elif events:
        say("\n".join(one_line(str(event)) for event in events) + "\n")
    for question in task.questions:
        say(describe_question(question))
        if caller is None:
            say(f"  {how_to_answer(task, question)}")
    if task.answer:
        say(task.answer if task.state == "completed" else f"So far: {task.answer}")
    print_support(task)


def ago(seconds: float) -> str:
    for unit, length in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= length:
            return f"{seconds // length:.0f} {unit} ago"
    return "just now"
