"""What a task's journal holds of its tool calls, so that no new version repeats one."""

from __future__ import annotations

import base64
import json
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, Self

from pydantic import Field

from deputize.protocol import File
from deputize.schemas.base import Schema
from deputize.schemas.evidence import Evidence
from deputize.schemas.usage import Usage
from deputize.tools.tool import Effect, Tool

if TYPE_CHECKING:
    from deputize.runtime import Steps

MAYBE = "It may or may not have taken effect."
GIVEN_UP = "This call was cut off and may have taken effect. The caller chose not to repeat it."


class SavedFile(Schema):
    name: str
    media_type: str
    base64: str

    @classmethod
    def of(cls, file: File) -> Self:
        encoded = base64.b64encode(file.content or b"").decode()
        return cls(name=file.name, media_type=file.media_type, base64=encoded)

    def read(self) -> File:
        return File(self.name, base64.b64decode(self.base64), self.media_type)


class Outcome(Schema):
    """What one try of a call came to. It is the recorded result of a step."""

    text: str
    failed: bool = True
    unsettled: bool = False
    """The tool began and gave no answer, so it may have acted."""
    crashed: bool = False
    refused: bool = False
    usage: Usage = Usage()
    model_usage: Usage | None = None
    """Of the tool's own model calls. They count themselves, unless a replay skips the tool."""
    files: list[SavedFile] = Field([], exclude_if=lambda files: not files)
    """The pictures and PDFs in its result. They are for the model, and are not in the evidence."""


class Order(Schema):
    """What was decided of a call when it was first made. It is recorded at the call's place.

    A resumed task goes by this, whatever has become of the tool and the policy.
    """

    id: str
    tool: str
    arguments: dict[str, Any]
    step: str
    """The key of its first try."""
    effect: Effect = "neither"
    refusal: Outcome | None = None
    question: str = ""
    """What must be approved first."""
    approver: str | None = None
    approval_timeout: float | None = None
    may_repeat: bool = False
    """The question says that an earlier try has acted. Its approval is for the whole tool."""
    sequence: str | None = ""
    """The `Steps.sequence` that it was made in."""


def recorded_orders(steps: Steps) -> Iterator[Order]:
    from deputize.runtime import PLACE

    for key, stored in steps.journal.results.items():
        if key.startswith(PLACE) and isinstance(stored, dict):
            yield Order.model_validate(stored)


def recorded_actions(steps: Steps, tools: Mapping[str, Tool]) -> list[Order]:
    """The recorded calls that may have changed something."""
    orders = {order.step: order for order in recorded_orders(steps)}
    for key in steps.without_places():
        if key.startswith("tool:") and key not in orders:
            name = key.removeprefix("tool:").partition(" ")[0]
            effect = tools[name].effect if name in tools else "neither"
            orders[key] = Order(id="", tool=name, arguments={}, step=key, effect=effect)
    return [each for each in orders.values() if each.effect != "read-only" and not each.refusal]


def evidence_of(order: Order, outcome: Outcome | None) -> Evidence:
    outcome = outcome or Outcome(text=MAYBE)
    began = order.refusal is None and (outcome.unsettled or not outcome.refused)
    return Evidence(
        tool=order.tool,
        arguments=order.arguments,
        result=outcome.text,
        failed=outcome.failed,
        refused=outcome.refused,
        acted=began and order.effect != "read-only",
    )


def shown(tool: str, arguments: Mapping[str, Any]) -> str:
    """A call, as it is put to a person. A question's id depends on these words."""
    return f"{tool} {json.dumps(arguments, ensure_ascii=False, sort_keys=True)}"


def question_after_crash(tool: str, arguments: Mapping[str, Any]) -> str:
    call = shown(tool, arguments)
    return f"{call} was cut off by a restart and may have taken effect. Run it again?"
