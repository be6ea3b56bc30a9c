"""A form that a server wants filled in (elicitation), put to the task's caller as a question."""

from __future__ import annotations

import json
import math
import re
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from mcp import types
from pydantic import ValidationError

from deputize.schemas.base import Schema
from deputize.schemas.questions import Reply
from deputize.tools.tool import check_schema

if TYPE_CHECKING:
    from deputize.runtime import TaskContext

_TRUTHS = {"true": True, "yes": True, "y": True, "false": False, "no": False, "n": False}


class Form(Schema):
    message: str
    shape: dict[str, Any]
    """A JSON Schema whose properties are texts, numbers, booleans and choices."""

    @classmethod
    def of(cls, request: types.ElicitRequestFormParams) -> Form:
        return cls(message=request.message, shape=request.requested_schema)

    @property
    def fields(self) -> dict[str, dict[str, Any]]:
        given = self.shape.get("properties") or {}
        return {name: each if isinstance(each, dict) else {} for name, each in given.items()}


async def fill_in(form: Form, task: TaskContext, asker: str) -> types.ElicitResult:
    """Ask until the reply fits. A form that only wants a yes is an approval."""
    text, fields = f"{asker} asks: {form.message}", form.fields
    data = [{"tool": asker, "schema": form.shape}]
    lines = [_describe(*each) for each in fields.items()]
    if [each.get("type") for each in fields.values()] in ([], ["boolean"]):
        reply = await task.ask("\n".join([text, *lines]), data=data, kind="approval")
        if reply.approve is not True:
            return types.ElicitResult(action="decline")
        return types.ElicitResult(action="accept", content=dict.fromkeys(fields, True))
    if len(fields) > 1:
        lines.append("Reply as `name: value; name: value`.")
    problem: list[str] = []
    while True:
        reply = await task.ask("\n".join([*problem, text, *lines]), data=data)
        if reply.approve is False:
            return types.ElicitResult(action="decline")
        try:
            content = check_schema(form.shape, _content(reply, fields))
            return types.ElicitResult(action="accept", content=content)
        except ValidationError:
            problem = ["That does not fit: a value must be a text, a number or a list of texts."]
        except ValueError as error:
            problem = [f"That does not fit: {error}."]


def _describe(name: str, field: dict[str, Any]) -> str:
    notes = [field.get("description") or field.get("title") or ""]
    notes.append(", ".join(map(str, _choices(field))) or field.get("format") or field.get("type"))
    if "default" in field:
        notes.append(f"by default {field['default']}")
    lead, *rest = map(str, notes)
    return " ".join(f"- {name}: {lead} ({'; '.join(rest)})".split())


def _choices(field: dict[str, Any]) -> list[Any]:
    field = field.get("items", field)
    titled = field.get("oneOf") or field.get("anyOf") or ()
    return field.get("enum") or [each["const"] for each in titled if "const" in each]


def _content(reply: Reply, fields: dict[str, dict[str, Any]]) -> dict[str, Any]:
    given = reply.data if isinstance(reply.data, dict) else _written(reply.text.strip(), fields)
    if unknown := given.keys() - fields.keys():
        raise ValueError(f"there is no field {min(unknown)!r}")
    defaults = {name: each["default"] for name, each in fields.items() if "default" in each}
    return defaults | {name: _typed(value, fields[name]) for name, value in given.items()}


def _written(text: str, fields: dict[str, dict[str, Any]]) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(data := json.loads(text), dict) and data.keys() <= fields.keys():
            return data
    names = "|".join(map(re.escape, fields))
    before, *pairs = re.split(rf"(?:^|[;,\n])\s*({names})\s*[:=]", text)
    if before and len(fields) == 1:
        return dict.fromkeys(fields, text)
    if before:
        raise ValueError("begin each value with its field's name")
    return {name: value.strip() for name, value in zip(pairs[::2], pairs[1::2], strict=True)}


def _typed(value: Any, field: dict[str, Any]) -> Any:
    """A value of the field's type where it can be read as one. The schema refuses the rest."""
    match field.get("type"), value:
        case "boolean", str():
            return _TRUTHS.get(value.lower(), value)
        case "array", str():
            return [each.strip() for each in value.split(",") if each.strip()]
        case "integer" | "number", str():
            with suppress(ValueError):
                return int(value)
            with suppress(ValueError):
                return float(value) if math.isfinite(float(value)) else value
        case "integer", float() if value.is_integer():  # A2A's data has no integers.
            return int(value)
    return value
