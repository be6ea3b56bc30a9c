"""An agent of the OpenAI Agents SDK. A tool's approval is a question, and its `RunState` waits.

The SDK can save a run only where it stops. Between two stops, each reply of a model and each
result of a tool is recorded, and a run that a crash cut off is given them again.
"""

import base64
import os
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from contextvars import ContextVar
from functools import partial
from importlib import import_module
from typing import Any

from openai import APIConnectionError, APIStatusError
from openai.types.responses import ResponseCompletedEvent
from pydantic import TypeAdapter

from deputize.adapters.base import Adapter, model_error
from deputize.adapters.calls import Call
from deputize.adapters.questions import Ask, denial, plain
from deputize.adapters.run import Run, Stop
from deputize.errors import RejectedError, TaskError
from deputize.protocol import File
from deputize.runtime import Host
from deputize.runtime.steps import digest
from deputize.schemas.questions import Reply
from deputize.schemas.usage import Usage
from deputize.tools.calls import GIVEN_UP

# To a type checker that runs in this repository, `agents` is the folder of the built-in agents.
sdk: Any = import_module("agents")
_execution: Any = import_module("agents.run_internal.tool_execution")
_invoke = _execution._invoke_function_tool_with_metadata
_Invoked = import_module("agents.tool")._FunctionToolInvocationResult
_RESPONSE: TypeAdapter[Any] = TypeAdapter(sdk.ModelResponse)


class _Scope:
    """The calls of one round, or those of an agent that is called as a tool in it."""

    def __init__(self, run: Run, *place: object) -> None:
        self.run, self.place = run, place
        self.turn = ""
        """The key of the reply whose tools are being called."""
        self._made: Counter[str] = Counter()

    def key(self, instructions: Any, tools: Any, schema: Any, *, streamed: bool) -> str:
        """Instructions can hold the time, so they only tell apart calls that lead to no action."""
        kind = digest(streamed, schema and schema.name(), not (streamed or tools) and instructions)
        self._made[kind] += 1
        key = f"reply {digest(self.place, kind, self._made[kind])}"
        self.turn = key if tools else self.turn
        return key


_scope: ContextVar[_Scope | None] = ContextVar("scope", default=None)


class OpenAIAgentsAdapter(Adapter):
    framework = "openai-agents"

    def __init__(self, agent: Any, *, name: str, description: str) -> None:
        super().__init__(agent.name or name, agent.handoff_description or description)
        self._agent = agent
        self._agents = _reachable(agent, [])
        self.only_answers = not (
            agent.tools or agent.handoffs or agent.mcp_servers or agent.output_type
        )
        # By default the SDK sends every run, with its prompts, to OpenAI.
        if "OPENAI_AGENTS_DISABLE_TRACING" not in os.environ:
            sdk.set_tracing_disabled(True)
        # No public hook can give a tool's result in place of running the tool.
        _execution._invoke_function_tool_with_metadata = _call_once
        for each in self._agents:
            _record(each.model)
        self._provider = _Provider()

    @asynccontextmanager
    async def _lifespan(self, host: Host) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            stack.push_async_callback(self._provider.aclose)
            servers = {id(each): each for agent in self._agents for each in agent.mcp_servers}
            for server in servers.values():
                await server.connect()
                stack.push_async_callback(server.cleanup)
            yield

    async def answer(self, run: Run) -> Any:
        try:
            return await run.in_rounds(partial(self._advance, run))
        except sdk.InputGuardrailTripwireTriggered:
            raise RejectedError("The agent's guardrail refused this input.") from None
        except sdk.OutputGuardrailTripwireTriggered:
            raise TaskError("The agent's guardrail withheld its answer.") from None
        except sdk.MaxTurnsExceeded:
            raise TaskError("The agent reached its limit of turns without an answer.") from None
        except (APIStatusError, APIConnectionError) as error:
            raise model_error(error, getattr(error, "status_code", None)) from error
        except sdk.UserError as error:
            # The SDK wraps what a tool raises, which may be meant for the caller.
            raise error.__cause__ if isinstance(error.__cause__, TaskError) else error from None

    async def _advance(self, run: Run, last: Stop | None, replies: dict[str, Reply]) -> Stop:
        if last is None:
            message = {"role": "user", "content": _content(run.content())}
            given = [*(run.session or []), message]
        else:
            given = await sdk.RunState.from_json(self._agent, last.state)
            for key, item in _approvals(given.get_interruptions()).items():
                if replies[key].approve:
                    given.approve(item)
                else:
                    given.reject(item, rejection_message=denial(replies[key]))
        _scope.set(_Scope(run, run.round))
        config = sdk.RunConfig(model_provider=self._provider, group_id=run.thread)
        result = sdk.Runner.run_streamed(self._agent, given, run_config=config, hooks=_Hooks())
        try:
            replied = 0
            async for event in result.stream_events():
                kind = event.data.type if event.type == "raw_response_event" else ""
                replied += kind == "response.completed"
                # A guardrail has yet to see the text, and may withhold it.
                if kind == "response.output_text.delta" and not _guarded(self._agent, result):
                    run.write((run.round, replied), event.data.delta)
        finally:
            if not result.is_complete:
                result.cancel()
        if result.interruptions:
            asks = [
                Ask.to_call(key, item.qualified_name or "a tool", item.arguments)
                for key, item in _approvals(result.interruptions).items()
            ]
            return Stop(asks=asks, state=result.to_state().to_json())
        run.keep(plain(result.to_input_list(mode="normalized")))
        return Stop(answer=plain(result.final_output))


def _guarded(first: Any, result: Any) -> bool:
    unchecked = len(result.input_guardrail_results) < len(first.input_guardrails)
    return unchecked or bool(result.current_agent.output_guardrails)


def _approvals(items: list[Any]) -> dict[str, Any]:
    return {f"{item.agent.name} {item.call_id}": item for item in items}


def _reachable(agent: Any, found: list[Any]) -> list[Any]:
    """An agent, those that it hands off to, and those that it calls as tools."""
    if isinstance(agent, sdk.Agent) and all(agent is not each for each in found):
        found.append(agent)
        for each in agent.handoffs:
            reference = getattr(each, "_agent_ref", None)
            _reachable(reference() if reference else each, found)
        for tool in agent.tools:
            _reachable(getattr(tool, "_agent_instance", None), found)
    return found


def _content(content: list[str | File]) -> Any:
    parts: list[dict[str, str]] = []
    for each in content:
        if isinstance(each, str):
            parts.append({"type": "input_text", "text": each})
            continue
        url = f"data:{each.media_type};base64,{base64.b64encode(each.content or b'').decode()}"
        if each.media_type.startswith("image/"):
            parts.append({"type": "input_image", "image_url": url, "detail": "auto"})
        else:
            parts.append({"type": "input_file", "file_data": url, "filename": each.name})
    return "\n\n".join(each["text"] for each in parts) if all("text" in p for p in parts) else parts


class _Provider(sdk.MultiProvider):
    def get_model(self, model_name: str | None) -> Any:
        return _record(super().get_model(model_name))


class _Hooks(sdk.RunHooks):
    """Records the calls of shell, patch, computer and custom tools, which cannot be skipped."""

    def __init__(self) -> None:
        self._made: Counter[str] = Counter()
        self._open: list[Call] = []

    async def on_tool_start(self, context: Any, agent: Any, tool: Any) -> None:
        if isinstance(tool, sdk.FunctionTool) or (scope := _scope.get()) is None:
            return
        self._made[scope.turn] += 1
        arguments = getattr(context, "tool_arguments", None)
        call = scope.run.calls.find((scope.turn, self._made[scope.turn]), tool.name, arguments)
        if call.state != "due":
            raise TaskError(
                f"After a restart, the agent cannot go on without repeating {tool.name}."
            )
        self._open.append(call)
        await scope.run.calls.begin(call)

    async def on_tool_end(self, context: Any, agent: Any, tool: Any, result: Any) -> None:
        call = next((each for each in self._open if each.tool == tool.name), None)
        if call and (scope := _scope.get()):
            self._open.remove(call)
            await scope.run.calls.end(call, None, result)

    async def on_llm_start(self, context: Any, agent: Any, *_: Any) -> None:
        _record(agent.model)  # A handoff may choose its agent as it runs.


def _record(model: Any) -> Any:
    """Have a model's replies recorded. It keeps its class, by which the SDK chooses settings."""
    if isinstance(model, sdk.Model) and not isinstance(model.stream_response, partial):
        model.stream_response = partial(_stream_once, model.stream_response)
        model.get_response = partial(_respond_once, model.get_response)
    return model


async def _stream_once(stream: Any, *args: Any, **options: Any) -> AsyncIterator[Any]:
    scope, key = _scope.get(), ""
    if scope is not None:
        key = scope.key(args[0], args[3], args[4], streamed=True)
        if saved := scope.run.get(key):
            yield ResponseCompletedEvent.construct(**saved)
            return
        scope.run.task.check_budget()
    items = []
    async with aclosing(stream(*args, **options)) as events:
        async for event in events:
            if event.type == "response.output_item.done":
                items.append(event.item)
            elif event.type == "response.completed" and scope is not None:
                event.response.output = event.response.output or items
                saved = event.to_dict(mode="json", warnings=False)
                await _save(scope.run, key, saved, event.response.usage)
            yield event


async def _respond_once(respond: Any, **options: Any) -> Any:
    if (scope := _scope.get()) is None:
        return await respond(**options)
    given = (options[name] for name in ("system_instructions", "tools", "output_schema"))
    key = scope.key(*given, streamed=False)
    if saved := scope.run.get(key):
        return _RESPONSE.validate_python(saved)
    scope.run.task.check_budget()
    response = await respond(**options)
    saved = _RESPONSE.dump_python(response, mode="json", exclude_unset=True, warnings=False)
    await _save(scope.run, key, saved, response.usage)
    return response


async def _save(run: Run, key: str, reply: Any, counts: Any) -> None:
    details = getattr(counts, "input_tokens_details", None)
    run.spend(
        Usage(
            model_calls=1,
            input_tokens=getattr(counts, "input_tokens", 0) or 0,
            cached_tokens=getattr(details, "cached_tokens", 0) or 0,
            output_tokens=getattr(counts, "output_tokens", 0) or 0,
        )
    )
    run.put(key, reply)
    await run.commit()


async def _call_once(*, function_tool: Any, context: Any, arguments: str, **options: Any) -> Any:
    make = partial(
        _invoke, function_tool=function_tool, context=context, arguments=arguments, **options
    )
    if (scope := _scope.get()) is None:
        return await make()
    run, place = scope.run, (scope.place, scope.turn, context.tool_call_id)
    # Whatever the tool runs has replies of its own.
    token = _scope.set(_Scope(run, *place))
    try:
        if function_tool._is_agent_tool:
            return await make()
        call = run.calls.find(place, function_tool.qualified_name, arguments)
        if call.state == "given up":
            return _Invoked(GIVEN_UP, is_sdk_generated_error=True)
        if call.state == "ended" and call.evidence:
            return _Invoked(call.saved, is_sdk_generated_error=call.evidence.failed)
        await run.calls.begin(call)
        with run.calls.running(call):
            made = await make()
        saved = _storable(made.output, function_tool)
        await run.calls.end(call, saved, saved, failed=made.is_sdk_generated_error)
        return made
    finally:
        _scope.reset(token)


def _storable(output: Any, tool: Any) -> Any:
    """A value that the SDK shows to the model as it shows `output`."""
    structured = sdk.ToolOutputText, sdk.ToolOutputImage, sdk.ToolOutputFileContent
    first = output[0] if isinstance(output, list | tuple) and output else output
    is_data = tool.output_json_schema or isinstance(first, (dict, *structured))
    return plain(output) if is_data else str(output)
