"""A tool with alternatives at the top of its schema, as MCP servers may offer."""

import jsonschema
import pytest

from deputize import Tool
from deputize.models.tool_schemas import as_one_object
from support.providers import KEY, answering, anthropic, refusal
from support.thinking import new_task, think

TEXT, NUMBER = {"type": "string"}, {"type": "number"}
EITHER = {
    "properties": {"expression": TEXT, "file": TEXT},
    "anyOf": [{"required": ["expression"]}, {"required": ["file"]}],
}


def shape(kind, size):
    return {"properties": {"kind": {"const": kind}, "size": size}, "required": ["kind", "size"]}


async def test_claude_is_offered_such_a_tool(monkeypatch):
    def reply(request):
        if request.json["tools"][0]["input_schema"].keys() & {"anyOf", "oneOf", "allOf"}:
            return refusal(400, "input_schema does not support oneOf, allOf, or anyOf at the top")
        return anthropic(None if len(server.requests) == 1 else "42")

    async def run(call):
        return call.arguments["expression"]

    either = Tool(name="calculator", description="Adds.", parameters=EITHER, run=run)
    with answering(reply) as server:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
        task = new_task("6*7?", model="anthropic:claude-sonnet-5-5")
        assert await think(task, tools=[either]) == "42"
    told = server.requests[0].json["tools"][0]["input_schema"]["description"]
    assert told == "Give at least one of these sets of arguments: expression; file."


@pytest.mark.parametrize(
    ("schema", "required", "calls"),
    [
        (
            {
                "oneOf": [{"$ref": "#/$defs/A"}, shape("b", TEXT)],
                "$defs": {"A": shape("a", NUMBER)},
            },
            ["kind", "size"],
            [{"kind": "a", "size": 1}, {"kind": "b", "size": "big"}],
        ),
        (
            {"allOf": [shape("a", NUMBER), EITHER]},
            ["kind", "size"],
            [{"kind": "a", "size": 1, "file": ""}],
        ),
        ({"anyOf": [{"$ref": "#/$defs/A"}, True], "$defs": {"A": {"$ref": "#/$defs/A"}}}, [], [{}]),
    ],
)
def test_the_merged_schema_names_and_admits_every_alternative(schema, required, calls):
    merged = as_one_object(schema)
    assert not merged.keys() & {"anyOf", "oneOf", "allOf", "$ref"}
    assert (merged["type"], merged["required"]) == ("object", required)
    for call in calls:
        assert call.keys() <= merged["properties"].keys()
        jsonschema.validate(call, merged)
