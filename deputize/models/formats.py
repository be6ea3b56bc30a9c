"""Three ways for a model to call tools, behind one interface.

The tool loop keeps one history, in which calls and their results are structured. A format turns
that into what the model reads, and turns the model's reply back.
"""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from deputize.models.messages import Completion, Message, Request, ToolCall, ToolSpec
from deputize.models.prompts import read_prompt
from deputize.models.replies import find_object
from deputize.settings.models import CallFormatName

_PROMPTS = Path(__file__).parent / "call_prompts"
_HERMES_CALL = re.compile(r"<tool_call>(.*?)(?:</tool_call>|(?=<tool_call>)|\Z)", re.DOTALL)
_HERMES_TAG = re.compile(r"<(?=/?tool_(?:call|response)>)")
_HERMES_TAG_START = re.compile(r"<[a-z_]{0,13}\Z")


class MalformedReplyError(ValueError):
    """Its message tells the model what to do differently."""


class CallFormat:
    """The provider's native calls."""

    name: CallFormatName = "native"

    def of(self, reply: Completion) -> "CallFormat":
        """The format to read a reply in. A recorded one may have been asked for in another."""
        return FORMATS[reply.form or ("native" if reply.calls else self.name)]

    def request(self, history: list[Message], tools: list[ToolSpec]) -> Request:
        return Request(messages=history, tools=tools)

    def read(self, reply: Completion) -> Message:
        """A message with calls, or with none and the answer as its text."""
        return reply.as_message()

    def answer_so_far(self, text: str) -> str:
        """What a reply that is still being written has of an answer."""
        return text


class _InText(CallFormat):
    def _transcript(self, history: list[Message], briefing: str) -> list[Message]:
        system = [each.text for each in history if each.role == "system"]
        turns = [Message(role="system", text="\n\n".join([*system, briefing]))]
        for message in history[len(system) :]:
            if message.role == "assistant":
                turns.append(Message(role="assistant", text=self._said(message)))
                continue
            text = self._observed(message) if message.role == "tool" else message.text
            files = message.files
            if turns[-1].role == "user":  # Many chat templates insist that the roles alternate.
                before = turns.pop()
                text, files = f"{before.text}\n{text}", [*before.files, *files]
            turns.append(Message(role="user", text=text, files=files))
        return turns

    def _said(self, message: Message) -> str:
        raise NotImplementedError

    def _observed(self, message: Message) -> str:
        raise NotImplementedError


class Hermes(_InText):
    """`<tool_call>` tags, which many open models are trained on."""

    name = "hermes"

    def request(self, history: list[Message], tools: list[ToolSpec]) -> Request:
        listed = (_dump({"type": "function", "function": tool.model_dump()}) for tool in tools)
        briefing = read_prompt(_PROMPTS / "hermes.txt").replace("$tools", "\n".join(listed))
        return Request(messages=self._transcript(history, briefing))

    def read(self, reply: Completion) -> Message:
        # Whatever follows a response that the model wrote itself rests on an invention.
        text = reply.text.partition("<tool_response>")[0]
        calls = []
        for body in _HERMES_CALL.findall(text):
            found = find_object(body) or {}
            if not isinstance(found.get("name"), str):
                raise MalformedReplyError('Write each call as {"name": ..., "arguments": {...}}.')
            calls.append(_call(found["name"], found))
        return Message(role="assistant", text=text.partition("<tool_call>")[0].strip(), calls=calls)

    def answer_so_far(self, text: str) -> str:
        if "<tool_call>" in text:
            return ""
        return _HERMES_TAG_START.sub("", text.partition("<tool_response>")[0]).rstrip()

    def _said(self, message: Message) -> str:
        calls = (_dump({"name": each.name, "arguments": each.arguments}) for each in message.calls)
        tagged = (f"<tool_call>\n{each}\n</tool_call>" for each in calls)
        return "\n".join([message.text, *tagged]).strip()

    def _observed(self, message: Message) -> str:
        return f"<tool_response>\n{_HERMES_TAG.sub('< ', message.text)}\n</tool_response>"


class Json(_InText):
    """One JSON object a turn, under a schema that admits only real tools and their arguments."""

    name = "json"

    def request(self, history: list[Message], tools: list[ToolSpec]) -> Request:
        briefing = read_prompt(_PROMPTS / "json.txt").replace(
            "$tools", "\n".join(map(_signature, tools))
        )
        definitions: dict[str, Any] = {}
        choices = []
        for tool in tools:
            # A `$ref` is relative to the whole schema, so each tool's definitions move to its top.
            moved = _dump(tool.parameters).replace('"#/$defs/', f'"#/$defs/{tool.name}-')
            arguments = json.loads(moved)
            own = arguments.pop("$defs", {})
            definitions |= {f"{tool.name}-{name}": schema for name, schema in own.items()}
            choices.append(_object(tool={"const": tool.name}, arguments=arguments))
        schema: dict[str, Any] = {"anyOf": [*choices, _object(answer={"type": "string"})]}
        if definitions:
            schema["$defs"] = definitions
        return Request(messages=self._transcript(history, briefing), json_schema=schema)

    def read(self, reply: Completion) -> Message:
        found = find_object(reply.text) or {}
        match found:
            case {"tool": str(name)}:
                return Message(role="assistant", calls=[_call(name, found)])
            case {"answer": answer}:
                # A small model sometimes writes the whole object again inside the string.
                if isinstance(answer, str) and answer.startswith('{"answer"'):
                    answer = (find_object(answer) or {}).get("answer", answer)
                text = answer if isinstance(answer, str) else _dump(answer)
                return Message(role="assistant", text=text)
        raise MalformedReplyError('Reply {"tool": ..., "arguments": {...}} or {"answer": ...}.')

    def answer_so_far(self, text: str) -> str:
        with suppress(ValueError):
            match from_json("{" + text.partition("{")[2], allow_partial="trailing-strings"):
                case {"answer": str(answer)}:
                    return answer
        return ""

    def _said(self, message: Message) -> str:
        calls = [_dump({"tool": each.name, "arguments": each.arguments}) for each in message.calls]
        return "\n".join(calls) or _dump({"answer": message.text})

    def _observed(self, message: Message) -> str:
        return f"Result of {message.calls[0].name}: {message.text}"


FORMATS = {each.name: each for each in (CallFormat(), Hermes(), Json())}


def _call(name: str, found: dict[str, Any]) -> ToolCall:
    arguments = found.get("arguments", found.get("parameters")) or {}
    if isinstance(arguments, str):
        arguments = find_object(arguments) or arguments
    return ToolCall(name=name, arguments=arguments)


def _signature(tool: ToolSpec) -> str:
    return f"- {tool.name}: {tool.description} {_dump(tool.parameters.get('properties', {}))}"


def _object(**fields: Any) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": fields,
        "required": list(fields),
        "additionalProperties": False,
    }


def _dump(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
