"""Putting a framework's interrupts and tool approvals to the caller."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Self

from pydantic import JsonValue
from pydantic_core import to_jsonable_python

from deputize.runtime import Turn
from deputize.runtime.steps import digest
from deputize.schemas.base import Schema
from deputize.schemas.questions import Question, Reply
from deputize.tools.calls import shown
from deputize.tools.tool import check_schema

_TEXT_KEYS = ("question", "message", "prompt", "description")


class Ask(Schema):
    """A question, before it has an id. `key` is the framework's name for it."""

    key: str
    text: str
    approval: bool = False
    data: JsonValue = None
    expects: dict[str, Any] | None = None
    """The JSON Schema of the value that the reply must give."""
    tool: str = ""
    arguments: dict[str, JsonValue] = {}

    @classmethod
    def to_call(cls, key: str, tool: str, arguments: Any, hint: str = "") -> Self:
        given = named(arguments)
        return cls(
            key=key,
            text=f"Run {shown(tool, given)}? {hint}".strip(),
            approval=True,
            data={"tool": tool, "arguments": given},
            tool=tool,
            arguments=given,
        )

    @classmethod
    def for_result(cls, key: str, tool: str, arguments: dict[str, Any], text: str = "") -> Self:
        """For a call that the caller makes, in the agent's place."""
        text = text or f"Give the result of {shown(tool, arguments)}."
        return cls(key=key, text=text, data={"tool": tool, "arguments": arguments})

    @classmethod
    def for_value(cls, key: str, value: Any, expects: dict[str, Any] | None = None) -> Self:
        """One that expects true or false is an approval."""
        value = plain(value)
        words = [value.get(each) for each in _TEXT_KEYS] if isinstance(value, dict) else [value]
        text = next((each for each in words if each and isinstance(each, str)), "")
        approval = expects is not None and expects.get("type") == "boolean"
        data = None if isinstance(value, str) else value
        if data is not None and (approval or not text):
            # Whoever approves must see all that they approve, in a client that shows only text.
            text = f"{text} {as_text(data)}".strip()
        return cls(
            key=key,
            text=text or "The agent waits for input.",
            approval=approval,
            data=data,
            expects=None if approval else expects,
        )

    def value_in(self, reply: Reply) -> Any:
        """What the framework is resumed with."""
        if self.approval:
            return reply.approve is True
        if reply.data is not None:
            return reply.data
        if reply.approve is not None:
            return reply.approve
        if self._fault(reply.text):
            with suppress(ValueError, RecursionError):
                return json.loads(reply.text)
        return reply.text

    def fault_in(self, reply: Reply) -> str:
        return self._fault(self.value_in(reply))

    def _fault(self, value: Any) -> str:
        try:
            check_schema(self.expects or {}, value)
        except ValueError as error:
            return str(error)
        return ""


async def ask(turn: Turn, place: object, asks: Sequence[Ask]) -> dict[str, Reply]:
    """Ask all at once, and return the replies by key. One that does not fit is asked again."""
    replies: dict[str, Reply] = {}
    posed = {each.key: (each, 0, turn.pose(_question(place, each, 0, ""))) for each in asks}
    while posed:
        await turn.wait_for([future for _, _, future in posed.values()])
        for key, (each, tries, future) in list(posed.items()):
            if not future.done():
                continue
            if fault := each.fault_in(future.result()):
                posed[key] = each, tries + 1, turn.pose(_question(place, each, tries + 1, fault))
            else:
                replies[key] = future.result()
                del posed[key]
    return {each.key: replies[each.key] for each in asks}


def _question(place: object, asked: Ask, tries: int, fault: str) -> Question:
    data: list[Any] = [] if asked.data is None else [asked.data]
    return Question(
        id="q" + digest(place, asked.key, asked.text, tries)[:11],
        text=f"That reply does not fit: {fault}. {asked.text}" if fault else asked.text,
        kind="approval" if asked.approval else "input",
        data=[*data, {"schema": asked.expects}] if asked.expects else data,
    )


def denial(reply: Reply) -> str:
    """What the model is told of a call that was denied."""
    return reply.describe("this call")


def plain(value: Any) -> Any:
    return to_jsonable_python(value, bytes_mode="base64", inf_nan_mode="strings", fallback=str)


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(plain(value), ensure_ascii=False)


def named(arguments: Any) -> dict[str, Any]:
    """A call's arguments, which may have come as JSON text, or as no object at all."""
    if isinstance(arguments, str):
        with suppress(ValueError, RecursionError):
            arguments = json.loads(arguments or "{}")
    given = plain({} if arguments is None else arguments)
    return given if isinstance(given, dict) else {"input": given}
