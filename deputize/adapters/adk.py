"""An ADK agent, workflow or app. A context is its session, and a confirmation is a question."""

import os
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from functools import partial
from typing import Any

from google.adk.agents import LlmAgent
from google.adk.agents.run_config import RunConfig, StreamingMode
from google.adk.apps import App, ResumabilityConfig
from google.adk.artifacts import InMemoryArtifactService
from google.adk.events import Event, EventActions
from google.adk.plugins import BasePlugin
from google.adk.runners import Runner
from google.adk.sessions import InMemorySessionService
from google.genai import errors, types

from deputize.adapters.base import Adapter, model_error
from deputize.adapters.calls import Call
from deputize.adapters.questions import Ask, denial, named, plain
from deputize.adapters.run import Run, Stop
from deputize.errors import ModelError, TaskError
from deputize.protocol import File
from deputize.runtime import Host
from deputize.schemas.questions import Reply
from deputize.schemas.usage import Usage
from deputize.tools.calls import GIVEN_UP

_CONFIRMATION = "adk_request_confirmation"
_INPUT = "adk_request_input"
_CREDENTIAL = "adk_request_credential"
_CONTROL_TOOLS = ("exit_loop", "set_model_response", "transfer_to_agent")
_STOCK_HINT = "Please approve or reject the tool call"


class AdkAdapter(Adapter):
    framework = "adk"

    def __init__(self, agent: Any, *, name: str, description: str) -> None:
        app = agent if isinstance(agent, App) else App(name="deputize", root_agent=agent)
        root = app.root_agent
        super().__init__(root.name or name, root.description or description)
        self.only_answers = isinstance(root, LlmAgent) and not (
            root.tools or root.sub_agents or root.code_executor or root.output_schema
        )
        # Only a resumable app records how far each of its agents has come.
        resumable = ResumabilityConfig(is_resumable=True)
        self._app = app.model_copy(update={"resumability_config": resumable})

    @asynccontextmanager
    async def _lifespan(self, host: Host) -> AsyncIterator[None]:
        # ADK's spans go wherever ours do, and by default they hold the prompts.
        content = str(host.settings.record_content).lower()
        os.environ.setdefault("ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS", content)
        # Closing a runner closes the agent's toolsets and plugins, which all tasks share.
        async with Runner(app=self._app, session_service=InMemorySessionService()):
            yield

    async def answer(self, run: Run) -> Any:
        try:
            return await run.in_rounds(partial(self._advance, run))
        except errors.APIError as error:
            raise model_error(error, error.code) from error
        except RuntimeError as error:
            # ADK wraps what a plugin raises, such as the end of the budget.
            raise error.__cause__ if isinstance(error.__cause__, TaskError) else error from None

    async def _advance(self, run: Run, last: Stop | None, replies: dict[str, Reply]) -> Stop:
        sessions, files = _Sessions(run), InMemoryArtifactService()
        ids = {"user_id": run.task.caller.owner, "session_id": run.thread}
        await sessions.restore(app_name=self._app.name, **ids)
        events, root = sessions.events, self._app.root_agent.name
        start: dict[str, Any] = {}
        if not events:
            start = {
                "new_message": types.UserContent(parts=[_part(each) for each in run.content()])
            }
        elif last and (due := [each for each in _waiting(events) if each.id in replies]):
            parts = [_response(each, replies[each.id]) for each in due]
            start = {"new_message": types.UserContent(parts=parts)}
        elif not (events[-1].author == root and events[-1].actions.end_of_agent):
            start = {"invocation_id": events[-1].invocation_id}
        if start:
            app = self._app.model_copy(update={"plugins": [_Recorder(run), *self._app.plugins]})
            runner = Runner(app=app, session_service=sessions, artifact_service=files)
            config = RunConfig(streaming_mode=StreamingMode.SSE)
            async with aclosing(runner.run_async(**ids, **start, run_config=config)) as stream:
                async for event in stream:
                    if event.partial:
                        run.write((event.author, len(events)), _text(event))
                    for name in event.actions.artifact_delta:
                        part = await files.load_artifact(app_name=app.name, filename=name, **ids)
                        await _attach(run, name, part)
        if waiting := _waiting(events):
            return Stop(asks=[_ask(each) for each in waiting])
        answer = _answer(events)
        run.keep(sessions.stored)
        return Stop(answer=answer)


class _Sessions(InMemorySessionService):
    """The session of one task. An event is committed before the agent goes on."""

    def __init__(self, run: Run) -> None:
        super().__init__()
        self._run = run
        self.events: list[Any] = []
        """This task's own."""
        self.stored: list[str] = [*(run.session or []), *run.saved("event ").values()]

    async def restore(self, **ids: str) -> None:
        session = await self.create_session(**ids)
        events = [Event.model_validate_json(each) for each in self.stored]
        for event in events:
            await super().append_event(session, event)
        self.events += events[len(self._run.session or []) :]

    async def append_event(self, session: Any, event: Any) -> Any:
        event = await super().append_event(session, event)
        if not event.partial:
            self.events.append(event)
            self.stored.append(event.model_dump_json(exclude_none=True))
            self._run.put(f"event {len(self.events)}", self.stored[-1])
            await self._run.commit()
        return event


class _Recorder(BasePlugin):
    """Counts usage, and records each tool call, as ADK saves parallel ones only together."""

    def __init__(self, run: Run) -> None:
        super().__init__("deputize")
        self._run = run
        self._open: dict[str, Call] = {}

    async def before_model_callback(self, **_: Any) -> None:
        self._run.task.check_budget()

    async def after_model_callback(self, *, callback_context: Any, llm_response: Any) -> None:
        if llm_response.partial:
            return
        counts = llm_response.usage_metadata or types.GenerateContentResponseUsageMetadata()
        self._run.spend(
            Usage(
                model_calls=1,
                input_tokens=(counts.prompt_token_count or 0)
                + (counts.tool_use_prompt_token_count or 0),
                cached_tokens=counts.cached_content_token_count or 0,
                output_tokens=(counts.candidates_token_count or 0)
                + (counts.thoughts_token_count or 0),
            )
        )

    async def before_tool_callback(self, *, tool: Any, tool_args: Any, tool_context: Any) -> Any:
        if tool.name in _CONTROL_TOOLS:
            return None
        calls, call_id = self._run.calls, tool_context.function_call_id
        asked_in = next(
            (
                event.id
                for event in reversed(tool_context.session.events)
                if any(each.id == call_id for each in event.get_function_calls())
            ),
            None,
        )
        confirmed = tool_context.tool_confirmation and tool_context.tool_confirmation.confirmed
        call = calls.find((asked_in, call_id, confirmed), tool.name, tool_args)
        if call.state == "given up":
            return {"error": GIVEN_UP}
        if call.state == "ended" and isinstance(call.saved, dict):
            actions = EventActions.model_validate_json(str(call.saved["actions"]))
            tool_context.state.update(actions.state_delta)
            for name, value in actions:
                if name != "state_delta":
                    setattr(tool_context.actions, name, value)
            result = call.saved["result"]
            return ({} if tool.is_long_running else {"result": None}) if result is None else result
        # The calls inside an `AgentTool`, and a workflow's tool nodes, have new ids on each try.
        if asked_in is not None and tool_context.session.id == self._run.thread:
            await calls.begin(call)
        self._open[call_id] = call
        return None

    async def after_tool_callback(self, *, tool_context: Any, result: Any, **_: Any) -> Any:
        if (call := self._open.pop(tool_context.function_call_id, None)) is None:
            return None
        actions, confirmation = tool_context.actions, tool_context.tool_confirmation
        denied = confirmation is not None and not confirmation.confirmed
        # ADK's own refusal lacks the caller's reason.
        told = {"error": confirmation.hint} if denied and _failed(result) else None
        saved = {
            "result": plain(told or result),
            "actions": actions.model_dump_json(exclude_none=True),
        }
        if denied or actions.requested_tool_confirmations or actions.requested_auth_configs:
            await self._run.calls.end_unmade(call, saved)
        else:
            await self._run.calls.end(call, saved, result, failed=_failed(result))
        return told

    async def on_tool_error_callback(
        self, *, tool_context: Any, error: Exception, **_: Any
    ) -> None:
        if call := self._open.get(tool_context.function_call_id):
            self._run.calls.observe_error(call, error)


def _failed(result: Any) -> bool:
    return isinstance(result, dict) and bool(result.get("error") or result.get("isError"))


def _part(content: str | File) -> types.Part:
    if isinstance(content, str):
        return types.Part(text=content)
    return types.Part.from_bytes(data=content.content or b"", mime_type=content.media_type)


def _text(event: Any) -> str:
    parts = (event.content and event.content.parts) or []
    return "".join(part.text for part in parts if part.text and not part.thought)


async def _attach(run: Run, name: str, part: Any) -> None:
    if part is not None and (part.inline_data or part.text):
        blob = part.inline_data or types.Blob(data=part.text.encode(), mime_type="text/plain")
        await run.task.attach(f"file:{name}", File(name, blob.data, blob.mime_type or ""))


def _answer(events: list[Any]) -> Any:
    for event in reversed(events):
        if event.author == "user":
            continue
        if event.output is not None:
            return plain(event.output)
        if text := _text(event):
            return text
        if event.error_code:
            raise ModelError(f"The agent's model gave no answer: {event.error_code}.")
        if event.actions.skip_summarization and (responses := event.get_function_responses()):
            return plain(responses[-1].response)
    return None


def _waiting(events: list[Any]) -> list[Any]:
    """The function calls whose response has to come from outside."""
    waiting: dict[str, Any] = {}
    for event in events:
        outside = event.long_running_tool_ids or ()
        waiting |= {each.id: each for each in event.get_function_calls() if each.id in outside}
        for each in event.get_function_responses() if event.author == "user" else ():
            waiting.pop(each.id, None)
    return list(waiting.values())


def _ask(call: Any) -> Ask:
    arguments = named(call.args)
    if call.name == _CREDENTIAL:
        # The request holds the agent's own client secret, so it cannot be passed on.
        raise TaskError(
            "A tool needs its user to sign in, which a served ADK agent cannot ask for."
        )
    if call.name == _CONFIRMATION:
        held, hint = (
            arguments["originalFunctionCall"],
            arguments["toolConfirmation"].get("hint", ""),
        )
        hint = "" if hint.startswith(_STOCK_HINT) else hint
        return Ask.to_call(call.id, held["name"], held.get("args"), hint)
    if call.name == _INPUT:
        message, payload = arguments.get("message"), arguments.get("payload")
        value = message if payload is None else {"message": message, "payload": payload}
        return Ask.for_value(call.id, value, arguments.get("response_schema"))
    return Ask.for_result(call.id, call.name, arguments)


def _response(call: Any, reply: Reply) -> types.Part:
    value = _ask(call).value_in(reply)
    if call.name == _CONFIRMATION:
        value = {"confirmed": value, "payload": reply.data, "hint": "" if value else denial(reply)}
    elif not isinstance(value, dict):
        value = {"result": value}
    response = types.FunctionResponse(id=call.id, name=call.name, response=value)
    return types.Part(function_response=response)
