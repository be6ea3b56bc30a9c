"""What a reviewer is sent, and the verdict that it answers with, as a data part."""

from typing import Literal

from pydantic import JsonValue, computed_field

from deputize.schemas.base import Schema, Written
from deputize.schemas.evidence import Evidence

Outcome = Literal["checked", "not-verified", "not-found"]


class Acceptance(Written):
    """A caller's own check on the answer. Every field that is set must hold."""

    json_schema: dict[str, JsonValue] | None = None
    pattern: str | None = None
    expected: JsonValue = None
    rubric: str | None = None


class StepReport(Schema):
    id: str
    agent: str
    input: str
    """As it was sent, with the templates filled in."""
    needs: list[str] = []
    finished: bool = True
    output: str = ""
    evidence: list[Evidence] | None = None
    """None where the agent gives no evidence at all, as a third party may not."""


class ReviewRequest(Schema):
    goal: str
    answer: str
    answer_step: str
    """The step whose output is the answer."""
    steps: list[StepReport]
    earlier: list[str] = []
    """Earlier goals and answers in this context, which a follow-up may draw on."""
    acceptance: list[Acceptance] = []
    plan_given: bool = False
    """The caller wrote the plan, so a figure in a step's input is the caller's own."""


class Check(Schema):
    name: str
    outcome: Literal["passed", "failed", "unverified"]
    detail: str = ""
    step: str | None = None


class Verdict(Schema):
    decision: Literal["approve", "revise", "replan"]
    reason: str = ""
    checks: list[Check] = []
    feedback: dict[str, str] = {}
    """For `revise`: the steps to run again, and what each is told."""
    final: bool = False
    """Another round cannot help, as when the documents lack a fact: fail with this reason."""
    not_found: bool = False
    """The documents lack what the goal asks for."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def outcome(self) -> Outcome:
        """`checked` means that there were checks, and that every one of them passed."""
        if self.not_found:
            return "not-found"
        passed = {check.outcome for check in self.checks} == {"passed"}
        return "checked" if passed and self.decision == "approve" else "not-verified"
