"""What steps produce, and the values that a plan's templates and conditions refer to."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Any

from a2a.types import a2a_pb2 as pb

from deputize.files import suggest
from deputize.protocol import Part, data_of, label_of, text_of, to_part
from deputize.runtime import as_text
from deputize.schemas.evidence import Evidence
from deputize.schemas.plan import Input, Plan, Step
from deputize.schemas.template import Reference, pieces, sole_reference

from .context import StepError

_FENCED = re.compile(r"```\w*\n(.*?)```", re.DOTALL)
_LINE = re.compile(r"\S[^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]*")
_BULLET = re.compile(r"\s*([-*•]|\d+[.)])\s+")
_ERRORS = "step-errors"
_KINDS = {
    "number": "a number",
    "list": "a list",
    "rows": "a JSON list, or an attached CSV file or workbook",
    "json": "JSON",
}


@dataclass(frozen=True)
class Output:
    """What a step produced."""

    parts: list[pb.Part] = field(default_factory=list)
    evidence: list[Evidence] | None = None
    errors: list[dict[str, Any]] = field(default_factory=list)
    """What failed and why, in a step that has `on_error: continue`."""
    results: list[dict[str, Any]] = field(default_factory=list)
    """Each item of a `for_each` that finished, with its output."""

    @property
    def shown(self) -> list[pb.Part]:
        """The parts of its artifact."""
        errors = [to_part(Part({"errors": self.errors}, _ERRORS))] if self.errors else []
        return [*self.parts, *errors]

    @cached_property
    def text(self) -> str:
        """Its text, or if it has none, its data as JSON."""
        return text_of(self.parts) or "\n".join(map(as_text, self._data))

    @cached_property
    def data(self) -> Any:
        """Its data, or if it has none, the JSON in its text. ValueError if there is neither."""
        return self.value if self._data else json_in(self.text)

    @property
    def value(self) -> Any:
        """Its data, or if it has none, its text."""
        return self._data[0] if len(self._data) == 1 else self._data or self.text

    @cached_property
    def _data(self) -> list[Any]:
        # A workflow's answer keeps its shape, whether or not some of its items failed.
        return data_of(part for part in self.parts if label_of(part) != _ERRORS)


@dataclass(frozen=True)
class Values:
    """Fills in templates."""

    goal: str
    inputs: Mapping[str, Any]
    outputs: Mapping[str, Output]
    """Of the steps that ended. One that was skipped, or that failed, reads as empty."""
    max_bytes: int
    local: Mapping[str, Any] = field(default_factory=dict)

    def having(self, **local: Any) -> "Values":
        return replace(self, local={**self.local, **local})

    def render(self, template: str) -> str:
        return "".join(self._measure(template)[0])

    def evaluate(self, template: str) -> Any:
        """Like `render`, but a template that is one reference to data gives that data."""
        reference = sole_reference(template)
        return self._value(reference) if reference else self.render(template)

    def input_of(self, step: Step) -> str:
        """The text that a step's agent is sent."""
        if step.tool is None:
            return self.render(step.work)
        self.size_of(step)
        return as_text({"tool": step.tool, "arguments": self._filled(step.arguments)})

    def size_of(self, step: Step) -> int:
        size = sum(self._measure(template)[1] for template in step.work_templates)
        if size > self.max_bytes:
            raise StepError(
                f"Filled in, its arguments would take {size:,} bytes, and the limit is "
                f"{self.max_bytes:,} (max_body_bytes)."
            )
        return size

    def items(self, template: str, limit: int) -> list[Any]:
        reference = sole_reference(template) or ()
        value = self._value(reference)
        if isinstance(value, str):
            value = as_list(value, limit + 1)
        if not isinstance(value, list):
            raise StepError(f"{'.'.join(reference)} is not a list.")
        if len(value) > limit:
            raise StepError(f"Its list has more than {limit} items (max_plan_steps).")
        return value

    def _measure(self, template: str) -> tuple[list[str], int]:
        """A filled-in template's pieces, and their bytes. StepError if no message can hold them."""
        filled = pieces(template, self._text)
        sizes = {text: _bytes_in(text) for text in set(filled)}
        if (size := sum(map(sizes.__getitem__, filled))) > self.max_bytes:
            raise StepError(
                f"Filled in, {template[:40]!r} would take {size:,} bytes, and the limit is "
                f"{self.max_bytes:,} (max_body_bytes)."
            )
        return filled, size

    def _filled(self, value: Any) -> Any:
        match value:
            case str():
                return self.evaluate(value)
            case list():
                return [self._filled(each) for each in value]
            case dict():
                return {key: self._filled(each) for key, each in value.items()}
        return value

    def _text(self, reference: Reference) -> str:
        return as_text(self._value(reference))

    def _value(self, reference: Reference) -> Any:
        match reference:
            case ("goal",):
                return self.goal
            case ("steps", step, "errors" | "results" as listed, *path):
                value = getattr(self.outputs.get(step, Output()), listed)
            case ("steps", step, *_) if not self._has_output(step):
                return ""
            case ("steps", step, "text"):
                return self.outputs[step].text
            case ("steps", step, "data", *path):
                try:
                    value = self.outputs[step].data
                except ValueError:
                    raise StepError(f"The output of step {step!r} is not JSON.") from None
            case ("inputs", name, *path):
                value = self.inputs[name]
            case _:
                value, path = self.local[reference[0]], list(reference[1:])
        for key in path:
            try:
                value = json_in(value) if isinstance(value, str) else value
                value = value[int(key)] if isinstance(value, list) else value[key]
            except (LookupError, TypeError, ValueError):
                hint = suggest(key, value) if isinstance(value, dict) else ""
                raise StepError(
                    f"{'.'.join(reference)} does not exist: no {key!r}{hint}."
                ) from None
        return value

    def _has_output(self, step: str) -> bool:
        output = self.outputs.get(step)
        return output is not None and bool(output.parts or not output.errors)


def _bytes_in(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


def json_in(text: str) -> Any:
    """The JSON that a text is, or that it has in a code fence. ValueError if there is none."""
    fenced = _FENCED.search(text)
    try:
        return json.loads(fenced[1] if fenced else text)
    except RecursionError:
        raise ValueError("nested too deeply") from None


def as_list(text: str, most_lines: int | None = None) -> list[Any]:
    """A JSON array, or else the first lines of a text without their bullets."""
    try:
        if isinstance(parsed := json_in(text), list):
            return parsed
    except ValueError:
        pass
    lines = (
        line[match.end() :] if (match := _BULLET.match(line)) else line
        for line in (found[0] for found in _LINE.finditer(text))
    )
    return list(islice(filter(None, map(str.strip, lines)), most_lines))


def bind_inputs(plan: Plan, given: Mapping[str, Any], goal: str) -> dict[str, Any]:
    """The value of each of a plan's inputs. ValueError names one that is missing or wrong."""
    for name in given.keys() - plan.inputs.keys():
        raise ValueError(f"the plan has no input {name!r}{suggest(name, plan.inputs)}")
    given = filled_by_goal(plan.inputs, given, goal) or given
    values = {name: given.get(name, spec.default) for name, spec in plan.inputs.items()}
    if missing := [name for name, value in values.items() if value is None]:
        raise ValueError(f"the plan needs a value for its input {' and '.join(map(repr, missing))}")
    return {name: _typed(name, plan.inputs[name], value) for name, value in values.items()}


def filled_by_goal(
    inputs: Mapping[str, Input], given: Mapping[str, Any], goal: str
) -> dict[str, str]:
    """A caller that sends only text, as a planner does, can still fill a workflow's one input."""
    missing = [name for name, spec in inputs.items() if spec.default is None]
    return {missing[0]: goal} if len(missing) == 1 and goal and not given else {}


def _typed(name: str, spec: Input, value: Any) -> Any:
    if isinstance(value, str) and spec.type == "list":
        items = as_list(value)
        return [each.strip() for each in value.split(",")] if items == [value.strip()] else items
    if isinstance(value, str) and spec.type != "text":
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            raise ValueError(f"the input {name!r} must be {_KINDS[spec.type]}") from None
    expected = {"number": (int, float), "list": (list,), "rows": (list,)}.get(spec.type)
    if expected and type(value) not in expected:
        raise ValueError(f"the input {name!r} must be {_KINDS[spec.type]}")
    return value
