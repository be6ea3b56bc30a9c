"""Between our messages and pydantic-ai's."""

from collections.abc import AsyncIterable, AsyncIterator, Iterable
from contextlib import suppress

from pydantic_ai import messages as ai
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from deputize.errors import ModelError
from deputize.models.messages import Completion, Message, Request, ToolCall
from deputize.models.replies import find_object
from deputize.models.tool_schemas import as_one_object
from deputize.schemas.usage import Usage
from deputize.settings.models import Price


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
    files = [
        ai.BinaryContent(file.content or b"", media_type=file.media_type, identifier=file.name)
        for file in message.files
    ]
    content: str | list[str | ai.BinaryContent] = [message.text, *files] if files else message.text
    if message.role == "tool":
        return ai.ToolReturnPart(message.calls[0].name, content, message.calls[0].id)
    return ai.UserPromptPart(content)


def _response(message: Message) -> ai.ModelMessage:
    if message.original is not None:
        return ai.ModelMessagesTypeAdapter.validate_python([message.original])[0]
    parts: list[ai.ModelResponsePart] = [ai.TextPart(message.text)] if message.text else []
    for call in message.calls:
        arguments = call.arguments if isinstance(call.arguments, dict) else {}
        parts.append(ai.ToolCallPart(call.name, arguments, call.id))
    return ai.ModelResponse(parts)


def options(request: Request, timeout: float, *, cache: bool) -> ModelSettings:
    settings = ModelSettings(timeout=timeout)
    if cache:
        # To write a cache costs extra, and only a tool loop sends its messages again.
        settings["cache"] = True if request.tools else {"messages": False}
    if request.thinking is not None:
        settings["thinking"] = False if request.thinking == "off" else request.thinking
    if request.temperature is not None:
        settings["temperature"] = request.temperature
    if request.max_tokens is not None:
        settings["max_tokens"] = request.max_tokens
    return settings


def parameters(request: Request) -> ModelRequestParameters:
    tools = [
        ToolDefinition(
            name=tool.name,
            description=tool.description,
            parameters_json_schema=as_one_object(tool.parameters),
        )
        for tool in request.tools
    ]
    if request.json_schema is None:
        return ModelRequestParameters(function_tools=tools)
    shape = OutputObjectDefinition(request.json_schema, name="reply")
    return ModelRequestParameters(function_tools=tools, output_mode="native", output_object=shape)


def cost(response: ai.ModelResponse, price: Price | None, *, listed: bool) -> float | None:
    """By the given price, else as the provider reports it, else by pydantic-ai's list."""
    usage = response.usage
    if price:
        return price.of(
            input=usage.input_tokens,
            output=usage.output_tokens,
            cache_read=usage.cache_read_tokens,
            cache_write=usage.cache_write_tokens,
        )
    if listed:
        with suppress(LookupError, AssertionError, ValueError):
            return float(response.cost().total_price if usage.cost is None else usage.cost)
    return None


def completion(response: ai.ModelResponse, cost: float | None) -> Completion:
    if response.finish_reason == "content_filter":
        raise ModelError(f"The provider's content filter stopped {response.model_name}'s reply.")
    calls = [
        ToolCall(id=part.tool_call_id, name=part.tool_name, arguments=_arguments(part))
        for part in response.parts
        if isinstance(part, ai.ToolCallPart)
    ]
    original = ai.ModelMessagesTypeAdapter.dump_python([response], mode="json")[0]
    return Completion(
        text=_text(response.parts),
        calls=calls,
        cut_off=response.finish_reason == "length",
        usage=Usage(
            model_calls=1,
            input_tokens=response.usage.input_tokens,
            cached_tokens=response.usage.cache_read_tokens,
            output_tokens=response.usage.output_tokens,
            cost=cost or 0,
        ),
        priced=cost is not None,
        original=original if calls else None,
    )


async def texts(events: AsyncIterable[ai.ModelResponseStreamEvent]) -> AsyncIterator[str]:
    """The text of a stream so far, each time that it may have changed."""
    parts: dict[int, ai.ModelResponsePart] = {}
    async for event in events:
        if isinstance(event, ai.PartStartEvent | ai.PartEndEvent):
            parts[event.index] = event.part
        elif isinstance(event, ai.PartDeltaEvent) and isinstance(event.delta, ai.TextPartDelta):
            parts[event.index] = event.delta.apply(parts[event.index])
        else:
            continue
        yield _text(parts.values(), whole=False)


def _text(parts: Iterable[ai.ModelResponsePart], *, whole: bool = True) -> str:
    """OpenAI marks what its model says on the way to the answer as commentary."""
    parts = list(parts)
    said = [each for each in parts if not _is_commentary(each)]
    if whole and not any(isinstance(each, ai.TextPart) for each in said):
        said = parts
    return ai.ModelResponse(said).text or ""


def _is_commentary(part: ai.ModelResponsePart) -> bool:
    details = part.provider_details if isinstance(part, ai.TextPart) else None
    return (details or {}).get("phase") == "commentary"


def _arguments(part: ai.ToolCallPart) -> dict[str, object] | str:
    if not isinstance(part.args, str):
        return part.args or {}
    found = find_object(part.args.strip() or "{}")
    return part.args if found is None else found
