"""What a task asks its caller or an approver, and the reply."""

import hashlib
import json
from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal

from pydantic import AfterValidator, AwareDatetime, Field, JsonValue, StringConstraints

from deputize.schemas.base import Schema

_TEN_YEARS = 10 * 365 * 86400


def _check_role(role: str) -> str:
    if not role.isprintable():
        raise ValueError("expected printable characters")
    return role


Role = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=100),
    AfterValidator(_check_role),
]
ApprovalTimeout = Annotated[float, Field(gt=0, le=_TEN_YEARS)]

_UNLESS_SET = Field(exclude_if=lambda value: not value)


class Question(Schema):
    id: str
    text: str
    kind: Literal["input", "approval", "auth"] = "input"
    step: str | None = None
    """The step of the plan that asks."""
    data: list[JsonValue] = []
    """Structure that came with the question, such as a form or a tool's arguments."""
    revisable: Annotated[bool, _UNLESS_SET] = False
    """It is about a planner's plan, so the reply may ask for changes."""
    approver: Annotated[Role | None, _UNLESS_SET] = None
    """The role that decides it. The task's caller cannot."""
    expires: Annotated[AwareDatetime | None, _UNLESS_SET] = None
    """When it counts as denied."""
    origin: Annotated[str, _UNLESS_SET] = ""
    """With `approver` or `expires`: the task that first asked it, and the id that it has there."""
    offered: Annotated[bool, _UNLESS_SET] = False
    """Holders of the role can decide it at this task's service."""
    offered_below: Annotated[bool, _UNLESS_SET] = False
    """They can decide it at a service from which it was relayed."""

    @property
    def digest(self) -> str:
        """Names what is approved. It is the same in every task that relays the question."""
        return _digest(self.origin, self.approver, self.text)


class Decision(Schema):
    """How an approval was settled, if not by the task's caller."""

    of: str
    """The question's `digest`."""
    at: str
    """The time, as RFC 3339 writes it."""
    by: str = ""
    """The approver's issuer and subject."""
    name: str = ""
    role: str = ""
    expired: bool = False
    proof: str = ""
    """The orchestrator's signature, for the services that the decision is relayed to."""


class Reply(Schema):
    question: str
    text: str = ""
    approve: bool | None = None
    data: JsonValue = None
    revise: Annotated[bool, _UNLESS_SET] = False
    """Not this plan, but one with the changes that `text` asks for."""
    decision: Annotated[Decision | None, _UNLESS_SET] = None

    @property
    def digest(self) -> str:
        """What a decision's `proof` signs: all of the reply but the question's id."""
        unsigned = self.model_dump(exclude={"question": True, "decision": {"proof"}})
        return _digest(unsigned)

    def describe(self, subject: str = "it") -> str:
        """Who approved or denied `subject`, and why."""
        decision = self.decision
        if decision and decision.expired:
            return f"Nobody decided {subject} in time, so it counts as denied."
        who = f"{decision.name} ({decision.role})" if decision else "The caller"
        return f"{who} {'approved' if self.approve else 'denied'} {subject}. {self.text}".strip()


class Approval(Schema):
    """What waits for a holder of a role."""

    task: str
    question: str
    text: str
    """What is to be approved, with its whole input."""
    role: str
    asked_by: str
    asked_at: AwareDatetime
    expires: AwareDatetime | None = None


def deadline(seconds: float | None) -> datetime | None:
    return None if seconds is None else datetime.now(UTC) + timedelta(seconds=seconds)


def _digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()
