"""Between our messages and pydantic-ai's."""

from contextlib import suppress

from pydantic_ai import messages as ai
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from deputize.errors import ModelError
from deputize.models.messages import Completion, Message, Request, ToolCall
from deputize.models.replies import find_object
from deputize.schemas.usage import Usage


def history(messages: list[Message]) -> list[ai.ModelMessage]:
    turns: list[ai.ModelMessage] = []
    for message in messages:
        if message.role == "assistant":
            turns.append(_response(message))
        elif turns and isinstance(last := turns[-1], ai.ModelRequest):
            # Anthropic and Gemini want all the results of one turn's calls in one message.
            last.parts = [*last.parts, _request_part(message)]
        else:
            turns.append(ai.ModelRequest([_request_part(message)]))
    return turns


def _request_part(message: Message) -> ai.ModelRequestPart:
    if message.role == "system":
        return ai.SystemPromptPart(message.text)
    if message.role == "tool":
        return ai.ToolReturnPart(message.calls[0].name, message.text, message.calls[0].id)
    return ai.UserPromptPart(message.text)


def _response(message: Message) -> ai.ModelMessage:
    if message.original is not None:
        return ai.ModelMessagesTypeAdapter.validate_python([message.original])[0]
    parts: list[ai.ModelResponsePart] = [ai.TextPart(message.text)] if message.text else []
    for call in message.calls:
        arguments = call.arguments if isinstance(call.arguments, dict) else {}
        parts.append(ai.ToolCallPart(call.name, arguments, call.id))
    return ai.ModelResponse(parts)


def options(request: Request, timeout: float) -> ModelSettings:
    settings = ModelSettings(timeout=timeout)
    if request.temperature is not None:
        settings["temperature"] = request.temperature
    if request.max_tokens is not None:
        settings["max_tokens"] = request.max_tokens
    return settings


def parameters(request: Request, constrained: bool) -> ModelRequestParameters:
    tools = [
        ToolDefinition(
            name=tool.name, description=tool.description, parameters_json_schema=tool.parameters
        )
        for tool in request.tools
    ]
    if not constrained or request.json_schema is None:
        return ModelRequestParameters(function_tools=tools)
    shape = OutputObjectDefinition(request.json_schema, name="reply")
    return ModelRequestParameters(function_tools=tools, output_mode="native", output_object=shape)


def completion(response: ai.ModelResponse, *, priced: bool) -> Completion:
    if response.finish_reason == "content_filter":
        raise ModelError(f"The provider's content filter stopped {response.model_name}'s reply.")
    cost = 0.0
    if priced:
        with suppress(LookupError, AssertionError, ValueError):
            cost = float(response.cost().total_price)
    calls = [
        ToolCall(id=part.tool_call_id, name=part.tool_name, arguments=_arguments(part))
        for part in response.parts
        if isinstance(part, ai.ToolCallPart)
    ]
    original = ai.ModelMessagesTypeAdapter.dump_python([response], mode="json")[0]
    return Completion(
        text=response.text or "",
        calls=calls,
        cut_off=response.finish_reason == "length",
        usage=Usage(
            model_calls=1,
            input_tokens=response.usage.input_tokens,
            cached_tokens=response.usage.cache_read_tokens,
            output_tokens=response.usage.output_tokens,
            cost=cost,
        ),
        original=original if calls else None,
    )


def _arguments(part: ai.ToolCallPart) -> dict[str, object] | str:
    if not isinstance(part.args, str):
        return part.args or {}
    found = find_object(part.args.strip() or "{}")
    return part.args if found is None else found
