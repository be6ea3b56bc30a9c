"""A task that is one call of a tool. The agent's model and its function take no part."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from deputize.errors import RejectedError, TaskError, explain
from deputize.schemas.tool_call import TOOL_CALL, ToolCallRequest, is_callable
from deputize.tools.tool import Tool
from deputize.tools.toolbox import Toolbox

if TYPE_CHECKING:
    from deputize.runtime import TaskContext


def is_tool_call(task: TaskContext) -> bool:
    return task.metadata.get(TOOL_CALL) is True


def uncut(tools: Sequence[Tool], task: TaskContext) -> list[Tool]:
    """`max_output` spares a model's context. A later step needs the whole result."""
    return [replace(each, max_output=_max_characters(task)) for each in tools]


async def call_directly(task: TaskContext, toolbox: Toolbox, allowed: Sequence[str]) -> None:
    """Make the call that the message asks for, and attach its result as the answer."""
    call = _read_call(task)
    if not is_callable(call.tool, allowed):
        raise RejectedError(f"{call.tool[:80]!r} is not among this agent's callable_tools.")
    evidence = await toolbox.call(call.tool, call.arguments)
    if evidence.failed:
        if toolbox._check(call.tool, call.arguments)[1]:
            raise RejectedError(evidence.result)  # Another try would be refused as well.
        error = TaskError(evidence.result)
        error.denied = evidence.refused
        raise error
    if len(evidence.result) > (limit := _max_characters(task)):
        raise TaskError(
            f"{call.tool} ran, but its result has more than {limit:,} characters, which is an "
            "eighth of max_body_bytes."
        )
    await task.attach("answer", _typed(evidence.result), *toolbox._files_of(evidence))


def _read_call(task: TaskContext) -> ToolCallRequest:
    text = task.parts[0].content
    try:
        return ToolCallRequest.model_validate_json(text if isinstance(text, str) else "")
    except ValidationError as error:
        raise RejectedError(f"The first part is not a tool call: {explain(error)}.") from None


def _typed(result: str) -> Any:
    """JSON becomes data. A number that would then be spelt otherwise, such as 1.10, does not."""
    try:
        data = json.loads(result)
    except (ValueError, RecursionError):
        return result
    exact = isinstance(data, int | float) and json.dumps(data) == result
    return data if exact or isinstance(data, dict | list) else result


def _max_characters(task: TaskContext) -> int:
    """The result is in the answer and in the evidence, and a character can take four bytes."""
    return task.settings.max_body_bytes // 8
