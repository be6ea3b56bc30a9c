"""What a task's progress events add up to."""

from dataclasses import dataclass, field

from deputize.client import Draft
from deputize.schemas.evidence import Evidence
from deputize.schemas.progress import (
    Asked,
    Loading,
    Note,
    Planned,
    Progress,
    Reviewed,
    StepChanged,
    ToolCalled,
    ToolReturned,
)
from deputize.schemas.questions import Question
from deputize.schemas.review import Verdict

_DRAFT_CHARACTERS = 4000


@dataclass
class ToolView:
    asked: ToolCalled
    evidence: Evidence | None = None


@dataclass
class StepView:
    """A step of the plan, or the task's own work outside any step."""

    id: str = ""
    agent: str = ""
    input: str = ""
    needs: list[str] = field(default_factory=list)
    state: str = "pending"
    detail: str = ""
    note: str = ""
    draft: str = ""
    """The end of what its agent has written so far."""
    attempts: int = 0
    began: float | None = None
    ended: float | None = None
    calls: dict[str, ToolView] = field(default_factory=dict)
    question: Question | None = None

    @property
    def settled(self) -> bool:
        return self.state not in ("pending", "running", "waiting")

    def change(self, event: StepChanged) -> None:
        if event.state == "running":
            if self.state != "waiting" or not self.attempts:
                self.attempts += 1
                self.began, self.calls = event.at, {}
            self.input, self.detail, self.ended = event.detail or self.input, "", None
        else:
            self.detail, self.ended = event.detail, event.at
        if event.state != "waiting":
            self.question = None
        self.state, self.agent, self.note = event.state, event.agent or self.agent, ""
        self.draft = ""


@dataclass
class RunView:
    own: StepView = field(default_factory=StepView)
    steps: dict[str, StepView] = field(default_factory=dict)
    verdicts: list[Verdict] = field(default_factory=list)
    loading: Loading | None = None
    plans: int = 0

    @property
    def questions(self) -> list[Question]:
        """The steps' open questions. Those of the task itself are known only when it waits."""
        return [step.question for step in self.steps.values() if step.question]

    def apply(self, event: Progress) -> None:
        self.loading = event if isinstance(event, Loading) else None
        match event:
            case Planned():
                self._replan(event)
            case Reviewed():
                self.verdicts.append(event.verdict)
                self.own.note = ""
            case StepChanged():
                self._step(event.step).change(event)
                self.own.note = ""
            case Note():
                self._step(event.step).note = event.text
            case ToolCalled():
                self._step(event.step).calls[event.call] = ToolView(event)
                self._step(event.step).note = ""
            case ToolReturned():
                if call := self._step(event.step).calls.get(event.call):
                    call.evidence = event.evidence
            case Asked():
                self._step(event.step or event.question.step).question = event.question

    def write(self, draft: Draft) -> None:
        step = self._step(draft.step)
        step.draft = (step.draft + draft.text if draft.append else draft.text)[-_DRAFT_CHARACTERS:]

    def _step(self, name: str | None) -> StepView:
        return self.steps.setdefault(name, StepView(name)) if name else self.own

    def _replan(self, event: Planned) -> None:
        earlier, self.steps = self.steps, {}
        for step in event.steps:
            kept = earlier.get(step.id)
            if kept and kept.state == "completed" and kept.agent == step.agent:
                self.steps[step.id] = kept
            else:
                self.steps[step.id] = StepView(step.id, step.agent, step.input, step.needs)
        self.plans += 1
        self.own.note = ""
