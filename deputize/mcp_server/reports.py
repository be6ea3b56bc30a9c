"""What the tools return. It goes into a model's context, so it is kept short."""

from collections.abc import Iterable
from typing import Self

from deputize.client.reviews import why
from deputize.client.task import State, Task
from deputize.schemas.base import Schema
from deputize.schemas.progress import Planned, StepChanged
from deputize.schemas.questions import Question
from deputize.schemas.review import Outcome
from deputize.schemas.usage import Usage

_MAX_STEPS = 50
_MAX_CITATIONS = 20
_BRIEF = 300


class Report(Schema):
    pass


class Skill(Schema):
    id: str
    description: str


class Agent(Schema):
    name: str
    description: str
    healthy: bool
    skills: list[Skill]


class AgentList(Report):
    agents: list[Agent]


class TaskLine(Schema):
    task_id: str
    context_id: str
    state: State
    goal: str
    updated: str


class TaskList(Report):
    tasks: list[TaskLine]

    @classmethod
    def of(cls, tasks: Iterable[Task]) -> Self:
        lines = (
            TaskLine(
                task_id=task.id,
                context_id=task.context_id,
                state=task.state,
                goal=_brief(task.goal),
                updated=task.updated.isoformat(timespec="seconds"),
            )
            for task in tasks
        )
        return cls(tasks=list(lines))


class Step(Schema):
    id: str
    agent: str
    state: str
    detail: str
    """The start of its input, its output or the reason for its state."""


class Citation(Schema):
    source: str
    quotation: str


class TaskReport(Report):
    task_id: str
    context_id: str
    state: State
    next: str | None = None
    """What to do now."""
    answer: str | None = None
    reason: str | None = None
    """Why it failed."""
    best_attempt: str | None = None
    """An answer that did not pass review."""
    outcome: Outcome | None = None
    """How the review left the answer. Tell the user if it is not `checked`."""
    outcome_reason: str | None = None
    citations: list[Citation] | None = None
    """The passages behind the answer: a file with its page or heading, and words found there."""
    review: str | None = None
    questions: list[Question] | None = None
    steps: list[Step]
    steps_left_out: int | None = None
    usage: Usage

    @classmethod
    def of(cls, task: Task) -> Self:
        completed, failed = task.state == "completed", task.state in ("failed", "rejected")
        steps, verdict = _steps(task), task.review
        doubted = task.outcome in ("not-verified", "not-found")
        if len(steps) > _MAX_STEPS:
            steps.sort(key=lambda step: step.state in ("completed", "pending", "skipped"))
        return cls(
            task_id=task.id,
            context_id=task.context_id,
            state=task.state,
            next=_next(task),
            answer=task.answer if completed else None,
            reason=task.reason if failed else None,
            best_attempt=(task.answer or None) if failed else None,
            outcome=task.outcome,
            outcome_reason=why(verdict) if verdict and doubted else None,
            citations=_citations(task) or None,
            review=verdict and f"{verdict.decision}: {verdict.reason}",
            questions=task.questions or None,
            steps=steps[:_MAX_STEPS],
            steps_left_out=len(steps[_MAX_STEPS:]) or None,
            usage=task.usage,
        )


def _next(task: Task) -> str | None:
    if task.questions and all(each.approver for each in task.questions):
        return "It waits for an approver, who is not this user. Call get_task later."
    if task.questions:
        return "Put the questions to the user, and call answer_question."
    return None if task.ended else "It is still working. Call get_task to wait for it."


def _citations(task: Task) -> list[Citation]:
    cited = task.citations if task.ended and task.outcome != "not-found" else []
    return [
        Citation(source=_brief(each.source), quotation=_brief(each.quotation))
        for each in cited[:_MAX_CITATIONS]
    ]


def _steps(task: Task) -> list[Step]:
    steps: dict[str, Step] = {}
    for event in task.progress:
        match event:
            case Planned():
                steps = {
                    each.id: Step(
                        id=each.id, agent=each.agent, state="pending", detail=_brief(each.input)
                    )
                    for each in event.steps
                }
            case StepChanged(step=str(name)):
                agent = event.agent or (steps[name].agent if name in steps else "")
                detail = _brief(event.detail)
                steps[name] = Step(id=name, agent=agent, state=event.state, detail=detail)
    return list(steps.values())


def _brief(text: str) -> str:
    return text if len(text) <= _BRIEF else text[: _BRIEF - 1] + "…"
