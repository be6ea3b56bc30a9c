"""`deputize approvals`."""

import asyncio
from typing import Annotated

import typer

from deputize.cli.connect import call, connect
from deputize.cli.goal import read_words
from deputize.cli.terminal import JsonFlag, note, one_line, print_json, say
from deputize.cli.view.outcome import local_time
from deputize.client import Client
from deputize.errors import ConfigError
from deputize.schemas.questions import Approval
from deputize.settings import Settings

app = typer.Typer()

TaskArgument = Annotated[str, typer.Argument(metavar="TASK", help="The task's whole id.")]
QuestionArgument = Annotated[
    str | None, typer.Argument(metavar="QUESTION", help="Which one, if the task has several.")
]
ReasonOption = Annotated[
    str | None, typer.Option(metavar="TEXT", help="Why, for the task and the audit log.")
]


@app.command("list")
def list_approvals(
    limit: Annotated[int, typer.Option(min=1, max=10_000, metavar="N", help="How many.")] = 100,
    as_json: JsonFlag = False,
) -> None:
    """Show what waits for your roles, the oldest first."""
    found = call(Settings.load(), "GET", "/api/approvals", params={"limit": limit})
    waiting, total = [Approval.model_validate(each) for each in found["approvals"]], found["total"]
    if as_json:
        print_json(
            {"approvals": [each.model_dump(mode="json") for each in waiting], "total": total}
        )
    elif not waiting:
        note("Nothing waits for your roles.")
    else:
        say("\n\n".join(map(_describe, waiting)))
        more = f"{total - len(waiting):,} more wait. " if total > len(waiting) else ""
        note(f"\n{more}Decide with: deputize approvals approve TASK QUESTION (or deny)")


@app.command()
def approve(
    task: TaskArgument, question: QuestionArgument = None, reason: ReasonOption = None
) -> None:
    """Approve what someone else's task asks to do."""
    asyncio.run(_decide(task, question, read_words(reason), approved=True))


@app.command()
def deny(
    task: TaskArgument, question: QuestionArgument = None, reason: ReasonOption = None
) -> None:
    """Refuse what someone else's task asks to do."""
    asyncio.run(_decide(task, question, read_words(reason), approved=False))


async def _decide(task: str, question: str | None, reason: str, *, approved: bool) -> None:
    async with connect(Settings.load()) as client:
        question = question or await _only_question(client, task)
        await client.decide(task, question, approve=approved, text=reason)
    say(f"{'Approved' if approved else 'Denied'} {one_line(question)} of task {one_line(task)}.")


async def _only_question(client: Client, task: str) -> str:
    match [each.question for each in await client.approvals(task=task)]:
        case []:
            raise ConfigError(
                f"Nothing in task {task} waits for you. Give a task's whole id, as "
                "`deputize approvals list` shows it."
            )
        case [only]:
            return only
        case several:
            names = ", ".join(several[:20])
            raise ConfigError(f"Task {task} waits for several approvals. Name one: {names}.")


def _describe(approval: Approval) -> str:
    facts = f"{approval.asked_by} asked {approval.role} at {local_time(approval.asked_at)}."
    if approval.expires:
        facts += f" It expires at {local_time(approval.expires)}."
    # Indented, so that the submitter's words cannot pass for another approval.
    text = "\n".join(f"    {line}" for line in approval.text.split("\n"))
    return f"{one_line(f'{approval.task} {approval.question}')}\n  {one_line(facts)}\n{text}"
