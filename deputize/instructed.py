"""An agent that is made of instructions: what it does with a task."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pydantic import Field, JsonValue, ValidationError

from deputize.errors import ConfigError, RejectedError, TaskError, explain
from deputize.models.choice import ModelSource, read_choice
from deputize.reasoning.strategies import Strategy, solve
from deputize.schemas.base import Schema, Written
from deputize.schemas.evidence import Evidence
from deputize.tools.tool import Tool, Toolset, require_tool
from deputize.tools.toolbox import Toolbox

if TYPE_CHECKING:
    from deputize.runtime import TaskContext


class ToolCheck(Written):
    """A tool call that must not fail once the model has answered. The runtime makes it."""

    tool: str
    arguments: dict[str, JsonValue] = {}
    rounds: int = Field(3, ge=1, le=100)
    """How many answers the model may give before the task fails."""


class _Done(Schema):
    evidence: list[Evidence]


def read_check(
    given: Mapping[str, Any] | None, tools: Sequence[Tool], toolsets: Sequence[Toolset]
) -> ToolCheck | None:
    if given is None:
        return None
    try:
        check = ToolCheck.model_validate(given)
    except ValidationError as error:
        raise ConfigError(f"Bad acceptance check: {explain(error)}.") from error
    require_tool("The acceptance check", check.tool, check.arguments, tools, toolsets)
    return check


@dataclass(frozen=True, kw_only=True)
class Instructed:
    instructions: str
    opening: str
    model: ModelSource
    strategy: Strategy
    acceptance: ToolCheck | None
    toolsets: Sequence[Toolset]

    def __post_init__(self) -> None:
        read_choice(self.model)

    async def run(self, task: TaskContext, toolbox: Toolbox) -> str:
        if self.opening and not (task.text.strip() or task.data or task.files):
            return self.opening
        briefings = [await toolset.briefing(task) for toolset in self.toolsets]
        instructions = [self.instructions.strip(), *briefings]
        # A run tells of the whole conversation, which has more than this agent's own tasks.
        told = any(part.label == "earlier" for part in task.parts)
        earlier = [] if told else await task.earlier(unfinished=True)

        toolbox._try_again(done_before(task), ask=True)

        async def attempt(feedback: str = "") -> str:
            before = len(toolbox.evidence)
            answer = await solve(
                task,
                toolbox=toolbox,
                instructions="\n\n".join(filter(None, instructions)),
                strategy=self.strategy,
                model=self.model,
                earlier=earlier,
                stream=True,
                _feedback=feedback,
            )
            toolbox._try_again(toolbox.evidence[before:], ask=False)
            return answer

        answer = await attempt()
        if (check := self.acceptance) is None:
            return answer
        for rounds_left in reversed(range(check.rounds)):
            verdict = await toolbox.call(check.tool, check.arguments)
            if not verdict.failed:
                return answer
            if verdict.refused:
                break
            if rounds_left:
                toolbox._show_after_actions(verdict)
                answer = await attempt(
                    f"You answered: {answer}\nBut the check {check.tool} still fails, so go on "
                    f"from there. It gave:\n{verdict.result}"
                )
        await task.attach("answer", answer)
        raise TaskError(f"The acceptance check still fails: {verdict.result[-500:]}")


def done_before(task: TaskContext) -> list[Evidence]:
    """The actions of an earlier task whose answer this one is to reword."""
    done: list[Evidence] = []
    for part in task.parts:
        if part.label == "done":
            try:
                if isinstance(part.content, str):  # The agent's card takes only text.
                    done += _Done.model_validate_json(part.content).evidence
                else:
                    done += _Done.model_validate(part.content).evidence
            except ValidationError as error:
                raise RejectedError(f"The part `done` is not valid: {explain(error)}.") from None
    return done
