"""What an MCP server offers, as tools. Its resources and prompts are read through tools too."""

import hashlib
import json
import math
import re
from collections.abc import Callable
from typing import Any

from mcp import Client, types

from deputize.errors import RemoteError
from deputize.protocol import File
from deputize.runtime import TaskContext
from deputize.tools.direct import is_tool_call
from deputize.tools.mcp.calls import Call, has_asked
from deputize.tools.mcp.connection import Connection, pages
from deputize.tools.mcp.results import as_data, as_result, as_text
from deputize.tools.tool import NAME, Effect, Invocation, Tool, tool

_LISTED = 30


async def list_offers(connection: Connection) -> list[Tool]:
    async def read(client: Client) -> list[Tool]:
        can = client.server_capabilities
        tools: list[Tool] = []
        offers = connection.server.offers
        if can.resources and offers("read_resource"):
            fixed = await pages(client.list_resources, "resources")
            templates = await pages(client.list_resource_templates, "resource_templates")
            lines = [_line(each.uri, each.description or each.name) for each in fixed]
            lines += [_line(each.uri_template, each.description or each.name) for each in templates]
            tools += [_resource_tool(connection, lines)] if lines else []
        if can.prompts and offers("get_prompt"):
            prompts = await pages(client.list_prompts, "prompts")
            tools += [_prompt_tool(connection, prompts)] if prompts else []
        if can.tools:
            listed = await pages(client.list_tools, "tools")
            tools += [_tool(connection, each) for each in listed if offers(each.name)]
        return list({each.name: each for each in tools}.values())

    return await connection.use(read, repeatable=True)


def qualified(server: str, name: str) -> str:
    """`server__name`; where that would be illegal or ambiguous, a near name with a hash."""
    whole = f"{server}__{name}"
    if NAME.fullmatch(whole) and whole.index("__") == len(server):
        return whole
    near = re.sub(r"[^A-Za-z0-9_-]|^[\d-]", "_", whole)[:57]
    return f"{near}_{hashlib.sha256(json.dumps([server, name]).encode()).hexdigest()[:6]}"


class _ServersTool(Tool):
    def _can_resume(self, task: TaskContext) -> bool:
        return has_asked(task)


def _tool(connection: Connection, offered: types.Tool) -> Tool:
    hints = offered.annotations or types.ToolAnnotations()
    claimed: Effect = (
        "read-only"
        if hints.read_only_hint
        else "idempotent"
        if hints.idempotent_hint
        else "neither"
    )
    effect = connection.server.effects.get(offered.name, claimed)
    name = qualified(connection.name, offered.name)

    async def run(call: Invocation) -> Any:
        result = await Call(
            connection=connection,
            name=offered.name,
            shown_as=name,
            arguments=call.arguments,
            task=call.task,
            repeatable=effect != "neither",
            approver=call.approver,
        ).run()
        if result.is_error:
            raise RemoteError(as_text(result.content) or f"{offered.name} failed.")
        return as_data(result) if is_tool_call(call.task) else as_result(result.content) or "Done."

    return _ServersTool(
        name=name,
        description=(offered.description or "").strip(),
        parameters={"properties": {}, **offered.input_schema},
        run=run,
        effect=effect,
        timeout=math.inf,  # The call times each round, and not the wait for a person.
    )


def _resource_tool(connection: Connection, lines: list[str]) -> Tool:
    async def read_resource(uri: str) -> str | list[str | File]:
        result = await connection.read(lambda client: client.read_resource(uri))
        return as_result(result.contents)

    return _reader(connection, read_resource, "Read one of these resources by its URI.", lines)


def _prompt_tool(connection: Connection, prompts: list[types.Prompt]) -> Tool:
    async def get_prompt(name: str, arguments: dict[str, str] | None = None) -> str:
        result = await connection.read(lambda client: client.get_prompt(name, arguments))
        return as_text(message.content for message in result.messages)

    lines = [
        _line(f"{each.name}({', '.join(a.name for a in each.arguments or ())})", each.description)
        for each in prompts
    ]
    return _reader(connection, get_prompt, "Get one of these prompts, filled in.", lines)


def _reader(connection: Connection, read: Callable[..., Any], lead: str, lines: list[str]) -> Tool:
    more = [f"- and {len(lines) - _LISTED} more"] if len(lines) > _LISTED else []
    return tool(
        read,
        name=qualified(connection.name, read.__name__),
        description="\n".join([lead, *lines[:_LISTED], *more]),
        effect="read-only",
        timeout=connection.server.timeout,
    )


def _line(name: str, description: str | None) -> str:
    return " ".join(f"- {name}: {(description or '')[:120]}".split()).removesuffix(":")
