"""A compiled LangGraph graph. A context is its thread, and an interrupt is a question."""

import base64
import copy
from collections.abc import Iterator
from contextvars import ContextVar
from functools import partial
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage, convert_to_messages
from langgraph.constants import START
from langgraph.errors import GraphBubbleUp, GraphRecursionError
from langgraph.prebuilt import ToolNode
from langgraph.types import Command

from deputize.adapters.base import Adapter
from deputize.adapters.calls import Call
from deputize.adapters.langgraph_saver import JournalSaver, dump, load
from deputize.adapters.questions import Ask, denial, plain
from deputize.adapters.run import Run, Stop, current_run
from deputize.errors import ConfigError, RejectedError, TaskError
from deputize.schemas.questions import Reply
from deputize.schemas.usage import Usage
from deputize.tools.calls import GIVEN_UP

_BREAKPOINT = "breakpoint"
_recorded: ContextVar[str] = ContextVar("recorded call", default="")


class LangGraphAdapter(Adapter):
    framework = "langgraph"

    def __init__(self, graph: Any, *, name: str, description: str) -> None:
        super().__init__(name if graph.name in (None, "LangGraph") else graph.name, description)
        self._graph = graph
        graphs = [graph, *(each for _, each in graph.get_subgraphs(recurse=True))]
        channels = {type(each).__name__ for one in graphs for each in one.channels.values()}
        if "TranscriptChannel" in channels:
            raise ConfigError(f"{self.name} has a TranscriptChannel. Use add_messages instead.")
        # Such a channel is rebuilt from the writes of earlier checkpoints.
        self._needs_history = "DeltaChannel" in channels
        self._stops_before = {name for each in graphs for name in each.interrupt_before_nodes}
        if any(each.interrupt_after_nodes for each in graphs):
            self._stops_before.add("*")
        self._serde = getattr(graph.checkpointer, "serde", JournalSaver.serde)
        self._fields = _input_fields(graph)
        nodes = [name for each in graphs for name in each.nodes if name != START]
        self.only_answers = len(nodes) == 1 and "messages" in (self._fields or ())
        for node in (node.bound for each in graphs for node in each.nodes.values()):
            if isinstance(node, ToolNode) and "_arun_one" not in vars(node):
                # LangGraph saves a node's calls only together, and has no public hook round one.
                node._arun_one = partial(self._call_once, node._arun_one)

    async def answer(self, run: Run) -> Any:
        try:
            return await run.in_rounds(partial(self._advance, run))
        except GraphRecursionError:
            raise TaskError("The graph reached its recursion limit without ending.") from None

    async def _advance(self, run: Run, last: Stop | None, replies: dict[str, Reply]) -> Stop:
        if _BREAKPOINT in replies and not replies[_BREAKPOINT].approve:
            raise TaskError(replies[_BREAKPOINT].describe("going on"))
        graph = copy.copy(self._graph)
        saver = graph.checkpointer = JournalSaver(run, self._serde)
        config = {"configurable": {"thread_id": run.thread}, "callbacks": [_Observer(run)]}
        given: Any = None
        if not saver.begun:
            given = self._input(run)
        else:
            state = await graph.aget_state(config, subgraphs=True)
            if run.recovered and state.tasks and self._stops_before & {"*", *_next_nodes(state)}:
                # It may have come to a breakpoint, which going on would pass without asking.
                return _stop(state)
            # After a crash, some of the interrupts may be newer than the replies.
            if answered := [each for each in state.interrupts if _asks(each)[0].key in replies]:
                given = Command(resume={each.id: _resume(each, replies) for each in answered})
        stream = graph.astream(
            given, config, stream_mode="messages", subgraphs=True, durability="sync"
        )
        async for _, (message, _) in stream:
            if isinstance(message, AIMessage):
                run.write(message.id, str(message.text))
        state = await graph.aget_state(config, subgraphs=True)
        if state.tasks:
            return _stop(state)
        run.keep(saver.session(history=self._needs_history))
        return Stop(answer=self._output(state.values))

    def _input(self, run: Run) -> Any:
        chat = "messages" in (self._fields or ())
        content = run.content(chat=chat)
        text = "\n\n".join(each for each in content if isinstance(each, str))
        if chat:
            files = [
                {
                    "type": "image" if each.media_type.startswith("image/") else "file",
                    "base64": base64.b64encode(each.content or b"").decode(),
                    "mime_type": each.media_type,
                    "extras": {"filename": each.name},
                }
                for each in content
                if not isinstance(each, str)
            ]
            blocks = [{"type": "text", "text": text}, *files] if text else files
            return {"messages": [HumanMessage(blocks if files else text)]}
        if not all(isinstance(each, str) for each in content):
            raise RejectedError("This graph has no `messages`, so it takes no file but text.")
        data = [
            part.content
            for part in run.task.parts
            if isinstance(part.content, dict) and not part.label
        ]
        if data:
            return data[0]
        if self._fields is None:
            return text
        first, kind = next(iter(self._fields.items()), ("", None))
        if kind is not str:
            fields = ", ".join(self._fields)
            raise RejectedError(f"This graph takes a data part with its input fields: {fields}.")
        return {first: text}

    def _output(self, values: Any) -> Any:
        channels = self._graph.output_channels
        if isinstance(channels, str):
            return plain(values)
        output = {name: values[name] for name in channels if name in values}
        if output.get("structured_response") is not None:
            return plain(output["structured_response"])
        if messages := output.get("messages"):
            [last] = convert_to_messages(messages[-1:])
            if not isinstance(last, HumanMessage):
                return str(last.text)
            del output["messages"]
        return plain(next(iter(output.values())) if len(output) == 1 else output)

    async def _call_once(self, make: Any, asked: Any, input_type: str, runtime: Any) -> Any:
        if (run := current_run.get()) is None:
            return await make(asked, input_type, runtime)
        place = runtime.config["metadata"]["langgraph_checkpoint_ns"], asked["id"]
        call = run.calls.find(place, asked["name"], asked["args"])
        if call.state == "ended":
            return load(self._serde, call.saved)
        if call.state == "given up":
            return ToolMessage(GIVEN_UP, name=call.tool, tool_call_id=asked["id"], status="error")
        await run.calls.begin(call)
        token = _recorded.set(asked["id"])
        try:
            with run.calls.running(call, asks_with=(GraphBubbleUp,)):
                result = await make(asked, input_type, runtime)
        finally:
            _recorded.reset(token)
        await run.calls.end(call, dump(self._serde, result), **_outcome(result))
        return result


class _Observer(BaseCallbackHandler):
    """Counts model calls, and makes evidence of the tools that are called outside a `ToolNode`."""

    run_inline = raise_error = True

    def __init__(self, run: Run) -> None:
        self._run = run
        self._calls: dict[object, Call] = {}

    def on_chat_model_start(self, *_: Any, **__: Any) -> None:
        self._run.task.check_budget()

    on_llm_start = on_chat_model_start

    def on_llm_end(self, response: Any, **_: Any) -> None:
        first = next((each for choices in response.generations for each in choices), None)
        counts = getattr(getattr(first, "message", None), "usage_metadata", None) or {}
        usage = Usage(
            model_calls=1,
            input_tokens=counts.get("input_tokens") or 0,
            cached_tokens=(counts.get("input_token_details") or {}).get("cache_read") or 0,
            output_tokens=counts.get("output_tokens") or 0,
        )
        self._run.on_loop(partial(self._run.spend, usage))

    def on_tool_start(self, tool: Any, text: str, *, run_id: object, **details: Any) -> None:
        if details.get("tool_call_id") != _recorded.get():
            arguments = details.get("inputs") or text
            self._calls[run_id] = self._run.calls.find(str(run_id), tool["name"], arguments)

    def on_tool_end(self, output: Any, *, run_id: object, **_: Any) -> None:
        if call := self._calls.pop(run_id, None):
            self._run.on_loop(partial(self._run.calls.observe, call, **_outcome(output)))

    def on_tool_error(self, error: BaseException, *, run_id: object, **_: Any) -> None:
        if (call := self._calls.pop(run_id, None)) and not isinstance(error, GraphBubbleUp):
            self._run.on_loop(partial(self._run.calls.observe_error, call, error))


def _outcome(result: Any) -> dict[str, Any]:
    if isinstance(result, Command) and isinstance(result.update, dict):
        # Only its message is for the model. The rest is the graph's own state.
        told = [each for each in result.update.get("messages", ()) if isinstance(each, ToolMessage)]
        result = told[-1] if told else ""
    if isinstance(result, ToolMessage):
        return {"result": str(result.text), "failed": result.status == "error"}
    return {"result": result}


def _input_fields(graph: Any) -> dict[str, Any] | None:
    """The names and types of a graph's input. A function under `@entrypoint` has none."""
    if not hasattr(graph, "builder"):
        return None
    channels = graph.builder.schemas[graph.builder.input_schema]
    return {name: getattr(channel, "ValueType", None) for name, channel in channels.items()}


def _stop(state: Any) -> Stop:
    asks = [each for interrupt in state.interrupts for each in _asks(interrupt)]
    text = f"Go on to {', '.join(dict.fromkeys(_next_nodes(state)))}?"
    return Stop(asks=asks or [Ask(key=_BREAKPOINT, text=text, approval=True)])


def _next_nodes(state: Any) -> Iterator[str]:
    for task in state.tasks:
        yield from _next_nodes(task.state) if getattr(task.state, "tasks", ()) else [task.name]


def _actions(interrupt: Any) -> list[Any]:
    """The calls that LangChain's `HumanInTheLoopMiddleware` holds, if the interrupt is its."""
    value = interrupt.value
    held = isinstance(value, dict) and value.keys() >= {"action_requests", "review_configs"}
    return list(value["action_requests"]) if held else []


def _asks(interrupt: Any) -> list[Ask]:
    return [
        Ask.to_call(f"{interrupt.id} {number}", action["name"], action.get("args"))
        for number, action in enumerate(_actions(interrupt))
    ] or [Ask.for_value(interrupt.id, interrupt.value, interrupt.response_schema)]


def _resume(interrupt: Any, replies: dict[str, Reply]) -> Any:
    asks = _asks(interrupt)
    if not _actions(interrupt):
        return asks[0].value_in(replies[asks[0].key])
    decisions = [
        {"type": "approve"} if reply.approve else {"type": "reject", "message": denial(reply)}
        for reply in (replies[each.key] for each in asks)
    ]
    return {"decisions": decisions}
