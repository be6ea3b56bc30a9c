"""What a caller asked for, read from their message."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

from a2a.types import a2a_pb2 as pb
from a2a.utils.errors import InvalidParamsError
from pydantic import Field, JsonValue, TypeAdapter, ValidationError

from deputize.errors import explain
from deputize.protocol import from_part, from_struct, label_of, text_of
from deputize.schemas.base import Written
from deputize.schemas.plan import Plan, Step
from deputize.schemas.planning import Result
from deputize.schemas.review import Acceptance
from deputize.schemas.usage import Budget

# The labels of the data parts in which a chat client's request brings what came before its goal.
HISTORY = "urn:deputize:history"
INSTRUCTIONS = "urn:deputize:instructions"
_TURNS = TypeAdapter(list[Result])


class Options(Written):
    """The data part that may come with a goal."""

    plan: Plan | None = None
    agent: str | None = None
    """Send the goal to this agent, with no planning."""
    inputs: dict[str, JsonValue] = Field(default_factory=dict)
    review: bool | None = None
    acceptance: list[Acceptance] = Field(default_factory=list)
    budget: Budget | None = None
    approve_plan: bool = False
    plan_only: bool = False
    retry: str | None = None
    """The id of a task that ended badly, to do again with its finished steps."""


class _Instructions(Written):
    text: str = ""


@dataclass(frozen=True)
class RunRequest:
    goal: str
    options: Options
    attachments: list[pb.Part] = field(default_factory=list)
    """The files and other data that came with the goal."""
    depth: int = 0
    """How many runs have delegated in a row to reach this one."""
    retried: bool = False
    """It is an earlier task's request, which a retry asks for again."""
    history: list[Result] | None = None
    """The conversation so far, if the caller keeps it. It stands in for the context's tasks."""
    instructions: str = ""
    """What the caller wants every step to be told."""

    @classmethod
    def read(cls, request: pb.SendMessageRequest, max_steps: int | None = None) -> Self:
        """ValueError says what is wrong with the message."""
        given: dict[str, Any] = {}
        attachments = []
        chat: dict[str, Any] = {}
        for part in request.message.parts:
            if found := _options_in(part):
                given |= found
            elif label_of(part) in (HISTORY, INSTRUCTIONS):
                chat[label_of(part)] = from_part(part).content
            elif not part.HasField("text"):
                attachments.append(part)
        steps = given["plan"].get("steps") if isinstance(given.get("plan"), dict) else None
        if max_steps and isinstance(steps, list) and len(steps) > max_steps:
            raise ValueError(f"the plan has more than {max_steps} steps (max_plan_steps)")
        metadata = from_struct(request.metadata)
        if "budget" in metadata:
            given.setdefault("budget", metadata["budget"])
        try:
            options = Options.model_validate(given)
            history = _TURNS.validate_python(chat[HISTORY]) if HISTORY in chat else None
            instructions = _Instructions.model_validate(chat.get(INSTRUCTIONS, {})).text
        except ValidationError as error:
            raise ValueError(explain(error)) from None
        goal = text_of(request.message.parts)
        if options.plan and options.agent:
            raise ValueError("it gives both a plan and an agent")
        if not (goal.strip() or options.plan or options.retry or (options.agent and attachments)):
            raise ValueError("it has no text, which would be the goal, and no plan")
        depth = metadata.get("depth")
        depth = max(depth, 0) if isinstance(depth, int) else 0
        return cls(goal, options, attachments, depth, history=history, instructions=instructions)

    def check_depth(self, max_depth: int) -> None:
        if self.depth >= max_depth:
            raise InvalidParamsError(
                f"The work has been delegated {self.depth} times in a row, which is the depth "
                "limit (max_depth). Do these networks delegate to each other in a circle?"
            )

    def retrying(self, original: Self) -> Self:
        """A retry asks for what the first message did, and may bring a new budget."""
        budget = self.options.budget or original.options.budget
        options = original.options.model_copy(update={"budget": budget})
        return replace(original, options=options, retried=True)

    @property
    def given_plan(self) -> Plan | None:
        if agent := self.options.agent:
            return Plan(steps=[Step(id="main", agent=agent, input="{{ goal }}")])
        return self.options.plan

    @property
    def planned(self) -> bool:
        return self.options.plan is None and self.options.agent is None

    @property
    def reviewed(self) -> bool:
        options = self.options
        wishes = (options.review, options.plan.review if options.plan else None, self.planned)
        return bool(options.acceptance) or next(wish for wish in wishes if wish is not None)


def _options_in(part: pb.Part) -> dict[str, Any] | None:
    """A labelled part is another step's output, which is data and gives no orders."""
    if part.HasField("text"):
        return None
    read = from_part(part)
    if read.label or not isinstance(read.content, dict):
        return None
    keys = read.content.keys()
    return read.content if "plan" in keys or keys <= Options.model_fields.keys() else None
