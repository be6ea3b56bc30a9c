"""Reporting where a task came to rest: its answer, its failure or its questions."""

import shlex
from contextlib import suppress
from datetime import datetime

import yaml
from pydantic import ValidationError
from rich.filesize import decimal

from deputize.cli.terminal import note, one_line, say
from deputize.cli.view.tree import count
from deputize.client import Task
from deputize.client.reviews import why
from deputize.protocol import File
from deputize.schemas.plan import Plan
from deputize.schemas.questions import Question
from deputize.schemas.usage import Usage

WAITING = 3
_MAX_CITATIONS = 20


def exit_status(task: Task) -> int:
    return 0 if task.state == "completed" else WAITING if task.waiting else 1


def print_outcome(task: Task) -> None:
    """Standard output gets a completed task's answer and nothing else, so a pipe can trust it."""
    if task.state == "completed":
        if task.answer:
            say(task.answer.removesuffix("\n"))
        print_support(task)
    elif task.waiting:
        for question in task.questions:
            note(describe_question(question))
            note(f"  {how_to_answer(task, question)}")
    elif task.ended:
        if task.answer and task.outcome != "not-found":
            note(f"Best attempt, not approved: {one_line(task.answer, 500)}")
        print_support(task)
        ending = {"canceled": "was canceled", "rejected": "was rejected"}.get(task.state, "failed")
        start, ending = ("", "was denied") if task.denied else ("Error: ", ending)
        reason = f": {one_line(task.reason)}" if task.reason else "."
        note(f"{start}Task {one_line(task.id)} {ending}{reason}")


def print_support(task: Task) -> None:
    """Under an answer: the passages that it cites, and a line for how its review ended."""
    cited = [] if task.outcome == "not-found" else task.citations
    for number, each in enumerate(cited[:_MAX_CITATIONS], 1):
        note(f'[{number}] {one_line(each.source, 200)}: "{one_line(each.quotation, 300)}"')
    if left_out := cited[_MAX_CITATIONS:]:
        note(f"And {count(len(left_out), 'more citation')}, which --json shows.")
    match task.outcome:
        case "checked":
            note("Checked: every check passed.")
        case "not-verified" if task.review:
            note(f"Not verified: {one_line(why(task.review), 500) or 'no reason was given.'}")
        case "not-found":
            note("Not found: the documents do not hold the answer.")


def describe_question(question: Question) -> str:
    asker = f"Step {one_line(question.step)}" if question.step else "The task"
    wants = {"input": "asks", "approval": "needs approval", "auth": "needs you to sign in"}
    details = [question.text, *(as_yaml(data).rstrip() for data in question.data)]
    match question:
        case Question(step=None, kind="approval", data=[{"plan": plan}]):
            with suppress(ValidationError):  # The rest of the text is a summary of the same plan.
                details = [question.text.partition("\n")[0], plan_as_yaml(plan)]
        case Question(kind="approval", data=[_, *_]) if all(
            _is_work_in(question.text, each) for each in question.data
        ):
            details = [question.text]
    # Indented, so that an agent's words cannot pass for this program's.
    return f"{asker} {wants[question.kind]}: " + "\n".join(details).replace("\n", "\n    ")


def _is_work_in(text: str, data: object) -> bool:
    """A step's approval has each agent and input in its text, and again as data."""
    match data:
        case {"agent": str(agent), "input": str(work), **rest}:
            return not rest and f"{agent}: {work}" in text
    return False


def how_to_answer(task: Task, question: Question) -> str:
    words = [task.id, "--question", question.id] if len(task.questions) > 1 else [task.id]
    target = one_line(shlex.join(words))
    until = f" It expires at {local_time(question.expires)}." if question.expires else ""
    if question.approver:
        role = one_line(question.approver)
        return f"It waits for someone else, with the role {role}.{until}"
    if question.revisable:
        return (
            f"Decide with: deputize tasks approve {target} (or deny), "
            f"or ask for changes: deputize tasks revise {target} NOTE"
        )
    if question.kind == "approval":
        return f"Decide with: deputize tasks approve {target} (or deny){until}"
    return f"Answer with: deputize tasks reply {target} TEXT"


def local_time(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M:%S}"


def describe_usage(usage: Usage) -> list[str]:
    facts = [count(usage.model_calls, "model call")] if usage.model_calls else []
    facts += [count(usage.tokens, "token")] if usage.tokens else []
    return [*facts, f"${usage.cost:.4f}"] if usage.cost else facts


def describe_file(file: File) -> str:
    place = f"at {file.url}" if file.content is None else f"({decimal(len(file.content))})"
    return one_line(f"{file.name or 'a file'} {place}")


class _Dumper(yaml.SafeDumper):
    def represent_scalar(
        self, tag: str, value: object, style: str | None = None
    ) -> yaml.ScalarNode:
        is_block = isinstance(value, str) and "\n" in value
        return super().represent_scalar(tag, value, "|" if is_block else style)


def plan_as_yaml(data: object) -> str:
    # Going through the model puts the keys, which A2A's data leaves unordered, in order.
    plan = Plan.model_validate(data).model_dump(mode="json", exclude_defaults=True)
    return as_yaml(plan).removesuffix("\n")


def as_yaml(data: object) -> str:
    text = yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)
    return text.removesuffix("...\n")
