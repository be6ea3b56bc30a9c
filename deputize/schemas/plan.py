"""A plan: steps, and which of them each one needs. A workflow file holds one."""

import json
from collections import Counter
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    JsonValue,
    TypeAdapter,
    ValidationError,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from deputize.files import suggest
from deputize.schemas.base import Written
from deputize.schemas.questions import ApprovalTimeout, Role
from deputize.schemas.template import Reference, references, sole_reference, templates_in
from deputize.yaml_file import MisplacedError, YamlFile

RESERVED_IDS = ("answer", "review")

_Word = Annotated[str, BeforeValidator(lambda v: str(v).lower() if isinstance(v, bool) else v)]
_Names = Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]


class Test(Written):
    """Every comparison that is set must hold. Case and punctuation around text do not count."""

    equals: _Word | None = None
    not_equals: _Word | None = None
    contains: _Word | None = None
    not_contains: _Word | None = None
    above: float | None = None
    below: float | None = None
    at_least: float | None = None
    at_most: float | None = None

    @model_validator(mode="after")
    def _check_not_empty(self) -> Self:
        if all(getattr(self, name) is None for name in Test.model_fields):
            raise ValueError(f"expected one of {', '.join(Test.model_fields)}")
        return self


class Condition(Test):
    value: str
    """The template whose text is compared."""

    @property
    def tests_item(self) -> bool:
        return any(reference[0] == "item" for reference in references(self.value))


_CONDITIONS: TypeAdapter[list[Condition]] = TypeAdapter(
    Annotated[list[Condition], Field(min_length=1)]
)


class Route(Written):
    value: str
    agents: dict[_Word, str] = Field(min_length=1)
    """The agent for each value. Any other value goes to the step's own `agent` or `skill`."""


class Improve(Written):
    """A critic judges each draft, and the step runs again with its words until they pass."""

    agent: str
    input: str
    """What the critic is sent. `{{ draft }}` is the step's latest output."""
    until: Test
    rounds: int = Field(3, ge=1, le=20)
    """The most drafts. If the last does not pass, the step fails."""


class Step(Written):
    id: str = Field(pattern=r"^[\w-]{1,64}$")
    agent: str | None = None
    skill: str | None = None
    input: str | None = None
    """The message's text, with references such as `{{ goal }}` and `{{ steps.ID.text }}`."""
    tool: str | None = Field(None, pattern=r"^[\w-]{1,64}$")
    """In place of `input`: one of the agent's `callable_tools`, to call with no model."""
    arguments: dict[str, JsonValue] = Field(default_factory=dict)
    """The tool's. Each text is a template, and one that is a single reference keeps its type."""
    needs: _Names = Field(default_factory=list)
    timeout: float = Field(600, gt=0)
    """Seconds for each attempt."""
    retries: int = Field(0, ge=0, le=100)
    idempotent: bool = False
    """It is safe to send again when it is not known whether it was done."""
    approve: bool | Literal["each"] = False
    """It must be approved first. `each` asks about each item of a `for_each` by itself."""
    approver: Role | None = None
    """The role whose holders approve it, in place of the caller."""
    approval_timeout: ApprovalTimeout | None = None
    """Seconds after which an approval that nobody has decided counts as denied."""
    on_error: Literal["fail", "continue"] = "fail"
    """With `continue`, the run goes on without a step or item that fails or is denied."""
    when: Condition | list[Condition] | None = None
    """Every condition must hold. In a `for_each`, one that tests the `item` chooses items."""
    route: Route | None = None
    for_each: str | None = None
    """A reference to a list, or to lines of text. The step runs for each `{{ item }}`."""
    votes: Annotated[int, Field(ge=2, le=100)] | list[str] | None = None
    """Ask this many times, or ask each of these agents, and take the commonest answer."""
    improve: Improve | None = None

    @field_validator("when", mode="before")
    @classmethod
    def _read_conditions(cls, given: Any) -> Any:
        """A union would report each mistake once for each of its members."""
        if isinstance(given, list):
            return _CONDITIONS.validate_python(given)
        return None if given is None else Condition.model_validate(given)

    @field_validator("approve", mode="wrap")
    @classmethod
    def _read_approve(cls, given: Any, read: ValidatorFunctionWrapHandler) -> Any:
        try:
            return read(given)
        except ValidationError:
            raise ValueError("expected true, false or each") from None

    @property
    def work(self) -> str:
        """What the agent is to do, with no reference filled in."""
        if self.tool is None:
            return self.input or ""
        return f"{self.tool} {json.dumps(self.arguments, ensure_ascii=False)}"

    @property
    def work_templates(self) -> list[str]:
        return [self.input] if self.input else list(templates_in(self.arguments))

    @property
    def needs_approval(self) -> bool:
        return bool(self.approve or self.approver or self.approval_timeout)

    @property
    def conditions(self) -> list[Condition]:
        return [self.when] if isinstance(self.when, Condition) else self.when or []

    @cached_property
    def dependencies(self) -> list[str]:
        named = (ref[1] for _, ref in self.references if ref[0] == "steps" and len(ref) > 1)
        return list(dict.fromkeys([*self.needs, *named]))

    @property
    def agents(self) -> list[str]:
        """Every agent that the step names."""
        names = [self.agent, self.improve and self.improve.agent]
        names += self.route.agents.values() if self.route else []
        names += self.votes if isinstance(self.votes, list) else []
        return list(dict.fromkeys(name for name in names if name))

    @cached_property
    def references(self) -> list[tuple[str, Reference]]:
        """Each reference, with the key that holds it."""
        templates = [
            *(("arguments" if self.tool else "input", each) for each in self.work_templates),
            *(("when", each.value) for each in self.conditions),
            ("route", self.route and self.route.value),
            ("for_each", self.for_each),
            ("improve", self.improve and self.improve.input),
        ]
        return [(key, each) for key, text in templates if text for each in references(text)]

    @model_validator(mode="after")
    def _check(self) -> Self:
        step = f"step {self.id!r}"
        if self.id in RESERVED_IDS:
            raise MisplacedError(f"the id {self.id!r} is reserved for the run's own artifact", "id")
        if self.tool is not None:
            for key in ("input", "votes", "improve"):
                if getattr(self, key) is not None:
                    raise MisplacedError(f"{step} calls a tool, so it takes no {key}", key)
        elif self.arguments:
            raise MisplacedError(f"{step} has arguments, and names no tool", "arguments")
        elif self.input is None:
            raise MisplacedError("the key 'input' is missing")
        if self.agent and self.skill:
            raise MisplacedError(f"{step} names both an agent and a skill", "skill")
        if isinstance(self.votes, list):
            if len(self.votes) < 2 or self.agent or self.skill or self.route:
                reason = f"{step} must list two or more agents to vote, and name no other"
                raise MisplacedError(reason, "votes")
        elif not (self.agent or self.skill or self.route):
            raise ValueError(f"{step} needs an agent or a skill")
        if self.votes and self.improve:
            raise MisplacedError(f"{step} cannot both vote and improve; use two steps", "improve")
        if self.for_each is not None and sole_reference(self.for_each) is None:
            reason = f"for_each in {step} must be one reference, such as {{{{ inputs.NAME }}}}"
            raise MisplacedError(reason, "for_each")
        if self.approve == "each" and self.for_each is None:
            raise MisplacedError(f"{step} has no for_each, so write `approve: true`", "approve")
        return self


class Input(Written):
    description: str = ""
    type: Literal["text", "number", "list", "rows", "json"] = "text"
    """`rows` is a list that an attached CSV file or workbook fills, with a record for each row."""
    default: JsonValue = None
    """An input that has none must be given."""


class Plan(Written):
    name: str | None = None
    description: str | None = None
    inputs: dict[str, Input] = {}
    steps: list[Step] = Field(min_length=1)
    answer: str | None = None
    """A template for the result. Unset means the output of the last listed step that ran."""
    review: bool | None = None
    """Have the reviewer check the result."""
    approve: bool = False
    """The caller must approve the plan first."""
    partial: bool = False
    """A planner's plan that is not the whole: its steps run, and the planner is asked again."""
    max_parallel: int | None = Field(None, ge=1)

    @field_validator("inputs", mode="before")
    @classmethod
    def _expand_inputs(cls, inputs: Any) -> Any:
        """An input may be just its name, or its name and description."""
        if isinstance(inputs, list) and all(isinstance(name, str) for name in inputs):
            inputs = dict.fromkeys(inputs)
        if not isinstance(inputs, dict):
            return inputs
        return {
            name: {"description": spec or ""} if isinstance(spec, str | None) else spec
            for name, spec in inputs.items()
        }

    @model_validator(mode="after")
    def _check(self) -> Self:
        ids: Counter[str] = Counter()
        for index, step in enumerate(self.steps):
            ids[step.id] += 1
            if ids[step.id] > 1:
                raise MisplacedError(f"two steps have the id {step.id!r}", "steps", index, "id")
        for index, step in enumerate(self.steps):
            for need in step.needs:
                if need not in ids:
                    reason = f"step {step.id!r} needs unknown step {need!r}{suggest(need, ids)}"
                    raise MisplacedError(reason, "steps", index, "needs")
            for key, reference in step.references:
                if fault := self._fault(reference, ids, _names_in(step, key)):
                    raise MisplacedError(f"step {step.id!r}: {fault}", "steps", index, key)
        for reference in references(self.answer or ""):
            if fault := self._fault(reference, ids, []):
                raise MisplacedError(fault, "answer")
        try:
            TopologicalSorter({step.id: step.dependencies for step in self.steps}).prepare()
        except CycleError as error:
            cycle = error.args[1]
            reason = f"the steps form a cycle: {' -> '.join(cycle[:20])}"
            raise MisplacedError(reason, "steps", list(ids).index(cycle[0])) from None
        return self

    def _fault(self, reference: Reference, ids: Counter[str], local: list[str]) -> str | None:
        shown = "{{ " + ".".join(reference) + " }}"
        match reference:
            case ("steps", step, *_) if step not in ids:
                return f"{shown} names unknown step {step!r}{suggest(step, ids)}"
            case ("goal",) | ("steps", _, "text") | ("steps", _, "data" | "errors", *_):
                return None
            case ("steps", step, "results", *_):
                mapped = any(each.id == step and each.for_each for each in self.steps)
                return None if mapped else f"{shown} is only for a step that has for_each"
            case ("steps", *_):
                return f"{shown} must be steps.ID.text or steps.ID.data, .errors or .results"
            case ("inputs", name, *_):
                if name in self.inputs:
                    return None
                return f"{shown} is not listed under inputs{suggest(name, self.inputs)}"
            case (root, *_) if root in local:
                return None
        known = ["goal", "inputs", "steps", *local]
        return f"{shown} is not known here{suggest(reference[0], known)}"


def _names_in(step: Step, key: str) -> list[str]:
    names = ["item"] if step.for_each and key != "for_each" else []
    return [*names, "draft"] if key == "improve" else names


def read_plan(path: Path) -> Plan:
    """Read a workflow file: a plan, or a message's data part that holds one under `plan`."""
    file = YamlFile(path)
    if not (isinstance(file.data, dict) and "plan" in file.data):
        return file.validate(Plan)
    return file.validate(_Wrapped).unwrap()


class _Wrapped(Written):
    plan: Plan
    review: bool | None = None

    def unwrap(self) -> Plan:
        if self.review is None:
            return self.plan
        return self.plan.model_copy(update={"review": self.review})
