"""What a task asks its caller, and the caller's reply."""

from typing import Literal

from pydantic import JsonValue

from deputize.schemas.base import Schema


class Question(Schema):
    id: str
    text: str
    kind: Literal["input", "approval", "auth"] = "input"
    step: str | None = None
    """The step of the plan that asks."""
    data: list[JsonValue] = []
    """Structure that came with the question, such as a form or a tool's arguments."""


class Reply(Schema):
    question: str
    text: str = ""
    approve: bool | None = None
    data: JsonValue = None
