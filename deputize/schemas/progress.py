"""What a task reports while it works.

Each event travels in a `working` status message: `str(event)` as a text part, for any client, and
the event itself as the data part `{"progress": ...}`.
"""

import json
from typing import Annotated, Literal

from pydantic import Field, JsonValue, TypeAdapter

from deputize.schemas.base import Schema
from deputize.schemas.evidence import Evidence
from deputize.schemas.questions import Question
from deputize.schemas.review import Verdict
from deputize.schemas.usage import Usage

StepState = Literal["running", "waiting", "completed", "failed", "skipped", "canceled"]


class _Event(Schema):
    step: str | None = None
    """The step of the plan that it belongs to. The orchestrator sets it as it relays."""

    def __str__(self) -> str:
        return f"[{self.step}] {self._describe()}" if self.step else self._describe()

    def _describe(self) -> str:
        return type(self).__name__


class Note(_Event):
    kind: Literal["note"] = "note"
    text: str

    def _describe(self) -> str:
        return self.text


class Loading(_Event):
    """The embedded model is being fetched or prepared. This counts against no step's timeout."""

    kind: Literal["loading"] = "loading"
    text: str
    done: int = 0
    total: int = 0
    """In bytes; 0 where the size is not known."""

    def _describe(self) -> str:
        return f"{self.text} ({self.done / self.total:.0%})" if self.total else self.text


class ToolCalled(_Event):
    kind: Literal["tool_called"] = "tool_called"
    call: str
    tool: str
    arguments: dict[str, JsonValue]

    def _describe(self) -> str:
        return f"{self.tool} {_brief(json.dumps(self.arguments, ensure_ascii=False))}"


class ToolReturned(_Event):
    kind: Literal["tool_returned"] = "tool_returned"
    call: str
    evidence: Evidence

    def _describe(self) -> str:
        outcome = "failed" if self.evidence.failed else "returned"
        return f"{self.evidence.tool} {outcome}: {_brief(self.evidence.result)}"


class PlannedStep(Schema):
    id: str
    agent: str
    input: str
    needs: list[str] = []


class Planned(_Event):
    """The run's plan. A later one replaces it."""

    kind: Literal["planned"] = "planned"
    steps: list[PlannedStep]

    def _describe(self) -> str:
        return "Plan: " + _brief(", ".join(f"{step.id} ({step.agent})" for step in self.steps))


class StepChanged(_Event):
    """A step of the plan, or one of its parts such as `ID[0]`, entered a state."""

    kind: Literal["step_changed"] = "step_changed"
    state: StepState
    agent: str = ""
    detail: str = ""
    """The input when it runs, the output when it completes, and otherwise the reason."""
    usage: Usage | None = None
    at: float | None = None
    """Seconds since the Unix epoch."""

    def _describe(self) -> str:
        state = f"{self.state} on {self.agent}" if self.agent else self.state
        return f"{state}: {_brief(self.detail)}" if self.detail else state


class Asked(_Event):
    kind: Literal["asked"] = "asked"
    question: Question

    def _describe(self) -> str:
        return f"Question {self.question.id}: {self.question.text}"


class Reviewed(_Event):
    kind: Literal["reviewed"] = "reviewed"
    verdict: Verdict

    def _describe(self) -> str:
        return f"Review: {self.verdict.decision}. {self.verdict.reason}".strip()


Progress = Note | Loading | ToolCalled | ToolReturned | Planned | StepChanged | Asked | Reviewed
PROGRESS: TypeAdapter[Progress] = TypeAdapter(Annotated[Progress, Field(discriminator="kind")])


def _brief(text: str, limit: int = 200) -> str:
    line = " ".join(text[: limit * 2].split())
    return line if len(line) <= limit else line[: limit - 1] + "…"
