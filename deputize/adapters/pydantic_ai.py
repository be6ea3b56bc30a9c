"""A pydantic-ai agent. A context is its message history, and a deferred tool call is a question.

Each message of the model and each result of a tool is recorded in pydantic-ai's own form. After a
reply or a crash the agent runs from the top, and is given them again.
"""

import inspect
import os
from collections.abc import AsyncIterable
from dataclasses import dataclass, field
from typing import Any

from pydantic import TypeAdapter
from pydantic_ai import (
    ApprovalRequired,
    BinaryContent,
    CallDeferred,
    DeferredToolRequests,
    DeferredToolResults,
    ModelRetry,
    RunContext,
    ToolDenied,
    ToolReturn,
    messages,
)
from pydantic_ai.agent import AbstractAgent
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering, ProcessEventStream
from pydantic_ai.exceptions import (
    ModelAPIError,
    ToolFailed,
    ToolFailedError,
    ToolRetryError,
    UsageLimitExceeded,
)
from pydantic_ai.usage import UsageBase

from deputize.adapters.base import Adapter, model_error
from deputize.adapters.calls import Call
from deputize.adapters.questions import Ask, denial, named, plain
from deputize.adapters.run import Run
from deputize.errors import ConfigError, TaskError
from deputize.schemas.usage import Usage
from deputize.tools.calls import GIVEN_UP

_HISTORY = messages.ModelMessagesTypeAdapter
_RETURN: TypeAdapter[ToolReturn[Any]] = TypeAdapter(ToolReturn)


class PydanticAIAdapter(Adapter):
    framework = "pydantic-ai"

    def __init__(self, agent: AbstractAgent[Any, Any], *, name: str, description: str) -> None:
        super().__init__(agent.name or name, agent.description or description)
        self._agent = agent
        # By default pydantic-ai asks its makers each day for the newest version.
        os.environ.setdefault("PYDANTIC_AI_NO_BANNER", "1")
        os.environ.setdefault("PYDANTIC_AI_NO_VERSION_CHECK", "1")
        self._make_deps: Any = type(None) if agent.deps_type in (object, None) else agent.deps_type
        try:
            if self._make_deps is not type(None):
                inspect.signature(self._make_deps).bind()
        except (TypeError, ValueError):
            raise ConfigError(
                f"{self.name} needs deps, and its deps_type cannot be made without arguments. "
                "Give each of its fields a default."
            ) from None

    async def answer(self, run: Run) -> Any:
        async def stream(context: RunContext[Any], events: AsyncIterable[Any]) -> None:
            async for event in events:
                match event:
                    case messages.PartStartEvent(part=messages.TextPart(content=text)):
                        run.write(context.run_step, text)
                    case messages.PartDeltaEvent(delta=messages.TextPartDelta(content_delta=text)):
                        run.write(context.run_step, text)

        prompt = [
            each
            if isinstance(each, str)
            else BinaryContent(each.content or b"", media_type=each.media_type)
            for each in run.content()
        ]
        try:
            result = await self._agent.run(
                prompt[0] if len(prompt) == 1 and isinstance(prompt[0], str) else prompt,
                message_history=_HISTORY.validate_json(run.session or "[]"),
                conversation_id=run.thread,
                deps=self._make_deps(),
                infer_name=False,
                capabilities=[_Recorder(run), _Asker(run), ProcessEventStream(stream)],
            )
        except UsageLimitExceeded as error:
            raise TaskError(f"The agent reached its own limit: {error.message}") from None
        except ModelAPIError as error:
            raise model_error(error, getattr(error, "status_code", None)) from error
        run.keep(result.all_messages_json().decode())
        return plain(result.output)


@dataclass
class _Recorder(AbstractCapability[Any]):
    run: Run
    _counted: Usage = field(default_factory=Usage)
    _running: int = 0

    def get_ordering(self) -> CapabilityOrdering:
        return CapabilityOrdering(position="outermost")

    async def wrap_model_request(
        self, ctx: RunContext[Any], *, request_context: Any, handler: Any
    ) -> messages.ModelResponse:
        # Its tools are known only now, since a toolset may choose them for each request.
        asked = request_context.model_request_parameters
        tools = asked.function_tools or asked.native_tools
        self.run.draft.firm = asked.output_mode == "text" and not tools
        key = f"reply {ctx.run_step}"
        if (saved := self.run.get(key)) is None:
            self.run.task.check_budget()
            before = _usage(ctx.usage)
            try:
                response: messages.ModelResponse = await handler(request_context)
            except ModelRetry as retry:
                self.run.spend(_usage(ctx.usage).beyond(before))
                self.run.put(key, {"retry": retry.message})
                raise
            self.run.spend(_usage(response.usage))
            self.run.put(key, {"response": _HISTORY.dump_json([response]).decode()})
            await self.run.commit()
            return response
        if "retry" in saved:
            raise ModelRetry(saved["retry"])
        [earlier] = _HISTORY.validate_json(saved["response"])
        assert isinstance(earlier, messages.ModelResponse)
        return earlier

    async def wrap_tool_execute(
        self, ctx: RunContext[Any], *, call: Any, tool_def: Any, args: Any, handler: Any
    ) -> Any:
        calls, place = self.run.calls, (ctx.run_step, call.tool_call_id, ctx.tool_call_approved)
        made = calls.find(place, call.tool_name, call.args)
        if made.state == "given up":
            raise ToolFailed(GIVEN_UP)
        if made.state == "ended":
            return _repeat(made.saved)
        await calls.begin(made)
        try:
            with calls.running(made, asks_with=_EXPECTED):
                result = await self._count(ctx, handler, args)
        except _EXPECTED as error:
            await self._end_with(made, error)
            raise
        whole = result if isinstance(result, ToolReturn) else ToolReturn(result)
        saved = _RETURN.dump_json(whole, by_alias=True, fallback=str).decode()
        await calls.end(made, {"return": saved}, whole.return_value)
        return result

    async def _count(self, ctx: RunContext[Any], handler: Any, args: Any) -> Any:
        """Run a tool, and count what the agents that it calls add to `ctx.usage`."""
        if not self._running:
            self._counted = _usage(ctx.usage)
        self._running += 1
        try:
            return await handler(args)
        finally:
            self._running -= 1
            before, self._counted = self._counted, _usage(ctx.usage)
            if self._counted != before:
                self.run.spend(self._counted.beyond(before))

    async def _end_with(self, call: Call, error: Exception) -> None:
        if isinstance(error, ApprovalRequired | CallDeferred):
            kind = getattr(error, "kind", "approval")
            await self.run.calls.end_unmade(
                call, {"waits": kind, "metadata": plain(error.metadata)}
            )
        else:
            retry = isinstance(error, ModelRetry | ToolRetryError)
            saved = {"retry" if retry else "failed": str(error)}
            await self.run.calls.end(call, saved, str(error), failed=True)


_EXPECTED = ApprovalRequired, CallDeferred, ModelRetry, ToolFailed, ToolFailedError, ToolRetryError


def _repeat(saved: Any) -> Any:
    match saved:
        case {"waits": "approval", "metadata": metadata}:
            raise ApprovalRequired(metadata)
        case {"waits": kind, "metadata": metadata}:
            raise CallDeferred(metadata, kind=kind)
        case {"retry": text}:
            raise ModelRetry(text)
        case {"failed": text}:
            raise ToolFailed(text)
    return _RETURN.validate_json(saved["return"])


@dataclass
class _Asker(AbstractCapability[Any]):
    """Puts to the caller the deferred calls that the agent's own handlers leave."""

    run: Run

    def get_ordering(self) -> CapabilityOrdering:
        return CapabilityOrdering(position="innermost")

    async def handle_deferred_tool_calls(
        self, ctx: RunContext[Any], *, requests: DeferredToolRequests
    ) -> DeferredToolResults:
        asks = [
            Ask.to_call(each.tool_call_id, each.tool_name, each.args) for each in requests.approvals
        ]
        for each in requests.calls:
            arguments = named(each.args)
            words = arguments.get("question")
            text = words if isinstance(words, str) else ""
            asks.append(Ask.for_result(each.tool_call_id, each.tool_name, arguments, text))
        replies = await self.run.calls.ask(ctx.run_step, asks)
        results = DeferredToolResults()
        for asked, reply in zip(asks, replies.values(), strict=True):
            if asked.approval:
                results.approvals[asked.key] = reply.approve or ToolDenied(denial(reply))
            else:
                results.calls[asked.key] = ToolReturn(asked.value_in(reply))
        return results


def _usage(counts: UsageBase) -> Usage:
    return Usage(
        model_calls=getattr(counts, "requests", 1),
        input_tokens=counts.input_tokens,
        cached_tokens=counts.cache_read_tokens,
        output_tokens=counts.output_tokens,
        cost=float(counts.cost or 0),
    )
