"""The message that a trigger sends, and how a webhook's body gets into it. No I/O.

The options come from the trigger alone. A body becomes text, the value of a plan's input, or a
labelled part, and none of those is ever read as options.
"""

import json
from dataclasses import dataclass
from typing import Any, Self

from a2a.types import a2a_pb2 as pb
from pydantic import JsonValue
from pydantic_core import from_json

from deputize.files import suggest
from deputize.protocol import Part, to_part
from deputize.schemas.plan import Plan
from deputize.schemas.template import Reference, references

from ..runs.context import StepError
from ..runs.request import RunRequest
from ..runs.values import Values, bind_inputs
from .trigger import Definition


@dataclass(frozen=True)
class Body:
    text: str
    data: JsonValue

    @classmethod
    def read(cls, content: bytes) -> Self:
        """ValueError says why it is not JSON."""
        content = content.removeprefix(b"\xef\xbb\xbf")
        data = from_json(content, allow_inf_nan=False)
        json.dumps(data, allow_nan=False)  # A number such as 1e999 has been read as infinity.
        return cls(data if isinstance(data, str) else content.decode(), data)


def tick_message(definition: Definition) -> pb.Message:
    return _message(definition.goal, definition.options)


def delivery_message(definition: Definition, body: Body, max_bytes: int) -> pb.Message:
    """ValueError says what the body lacks."""
    values = Values(goal="", inputs={}, outputs={}, max_bytes=max_bytes, local={"body": body.data})
    try:
        goal = values.render(definition.goal) if definition.goal else body.text
        inputs = {
            name: values.evaluate(value) if isinstance(value, str) else value
            for name, value in (definition.inputs or {}).items()
        }
    except StepError as error:
        raise ValueError(str(error).rstrip(".")) from None
    unset = _unset_inputs(definition)
    members = body.data if isinstance(body.data, dict) else {}
    for name in unset:
        if name not in members and len(unset) > 1:
            raise ValueError(f"the body has no member {name!r}, which the plan needs as an input")
        inputs[name] = members.get(name, body.data)
    options = definition.options | ({"inputs": inputs} if inputs else {})
    # An attachment goes to every first step, and to each item of a map, so none is sent unneeded.
    used = not definition.goal or unset or _references(definition)
    return _message(goal, options, *([] if used else [Part(body.data, "webhook")]))


def check_definition(definition: Definition, max_steps: int) -> RunRequest:
    """What its runs will ask for, as far as is known without a body. Raises ValueError."""
    goal, inputs = definition.goal or "", definition.inputs or {}
    message = _message(goal or ("body" if definition.webhook else ""), definition.options)
    request = RunRequest.read(pb.SendMessageRequest(message=message), max_steps)
    plan = request.options.plan
    if inputs and plan is None:
        raise ValueError("it gives inputs, and no plan that takes them")
    if definition.webhook:
        for reference in _references(definition):
            if reference[0] != "body":
                shown, hint = ".".join(reference), suggest(reference[0], ["body"])
                raise ValueError(f"{{{{ {shown} }}}} is not known here, where only body is{hint}")
        if plan is not None:
            later = {name for name in inputs.keys() & plan.inputs if _references_in(inputs[name])}
            later.update(_unset_inputs(definition))
            known = {name: each for name, each in plan.inputs.items() if name not in later}
            plan = plan.model_copy(update={"inputs": known})
            inputs = {name: value for name, value in inputs.items() if name not in later}
    if plan is not None:
        bind_inputs(plan, inputs, goal)
    return request


def _unset_inputs(definition: Definition) -> list[str]:
    """The inputs that the plan needs and the trigger leaves to the body."""
    if definition.plan is None:
        return []
    inputs, given = Plan.model_validate(definition.plan).inputs, definition.inputs or {}
    return [name for name, each in inputs.items() if each.default is None and name not in given]


def _references(definition: Definition) -> list[Reference]:
    templates = [definition.goal, *(definition.inputs or {}).values()]
    return [reference for each in templates for reference in _references_in(each)]


def _references_in(value: JsonValue) -> list[Reference]:
    return references(value) if isinstance(value, str) else []


def _message(goal: str | None, options: dict[str, Any], *attached: Part) -> pb.Message:
    contents = [*([goal] if goal else []), *([options] if options else []), *attached]
    return pb.Message(role=pb.ROLE_USER, parts=map(to_part, contents))
