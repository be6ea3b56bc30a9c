"""The A2A extension by which a plan's step calls one of an agent's tools, with no model."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from pydantic import JsonValue

from deputize.schemas.base import Written

TOOL_CALL = "urn:deputize:extension:tool-call:v1"
"""On a card, its `params.tools` names the tools that may be called, with wildcards.

In a request's metadata, it says that the first part is a `ToolCallRequest` as JSON text. No label
of a part says so, since the orchestrator passes a caller's parts on with their labels.
"""


class ToolCallRequest(Written):
    tool: str
    arguments: dict[str, JsonValue] = {}


def is_callable(tool: str, patterns: Iterable[object]) -> bool:
    return any(isinstance(each, str) and fnmatchcase(tool, each) for each in patterns)
