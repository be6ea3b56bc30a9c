"""What a tool was asked, and what it returned."""

from pydantic import JsonValue

from deputize.schemas.base import Schema


class Evidence(Schema):
    """One tool call. The runtime records it; a model never writes one."""

    tool: str
    arguments: dict[str, JsonValue] = {}
    result: str
    failed: bool = False
    """The result is an error message."""
    refused: bool = False
    """The policy or a person did not let it run. It has `failed` as well."""
    acted: bool = False
    """The tool can change something, so its result may confirm an action."""
