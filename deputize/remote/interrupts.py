"""The questions that agent frameworks ask as data, and the data that each takes for a reply.

Sent any other reply, ADK goes on without the tool that it asked about, and Strands refuses it.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from a2a.types import a2a_pb2 as pb

from deputize.protocol import from_part, to_part
from deputize.remote.frameworks import is_interrupt, is_set, is_tool_call
from deputize.schemas.questions import Reply

_FROM_LANGGRAPH = "urn:deputize:langgraph-interrupt"


@dataclass(frozen=True)
class Interrupt:
    text: str
    kind: Literal["input", "approval", "auth"]
    data: Any
    respond: Callable[[Reply], pb.Part]


def interrupts_in(parts: Sequence[pb.Part]) -> Iterator[Interrupt]:
    """Those in a waiting task's status message. They are to be answered in one message."""
    for part in parts:
        match from_part(part).content:
            case {"id": str(), "name": str()} as call if is_tool_call(part):
                if is_set(part.metadata, "adk_is_long_running"):
                    yield _from_adk(call)
            case dict(asked) if is_set(part.metadata, _FROM_LANGGRAPH):
                yield _from_langgraph(asked, alone=len(parts) == 1)
            case {"interrupts": [*pending]}:
                for each in pending:
                    if isinstance(each, dict) and isinstance(each.get("interruptId"), str):
                        text = _words(each.get("reason") or each.get("name"))
                        respond = partial(_to_strands, each["interruptId"])
                        yield Interrupt(text, "input", each, respond)


def asked_in_artifact(task: pb.Task) -> list[pb.Part]:
    """LangGraph's newest questions, as parts that `interrupts_in` knows."""
    asked = pb.Artifact()
    for artifact in filter(is_interrupt, task.artifacts):
        asked.CopyFrom(artifact)
    for part in asked.parts:
        part.metadata[_FROM_LANGGRAPH] = True
    return list(asked.parts)


def as_one_message(responses: Sequence[pb.Part]) -> list[pb.Part]:
    """LangGraph takes one `resume` in a message, so several become one, by their ids."""
    if not responses or not all(is_set(part.metadata, _FROM_LANGGRAPH) for part in responses):
        return list(responses)
    values = [from_part(part).content for part in responses]
    merged = values[0] if len(values) == 1 else {k: v for each in values for k, v in each.items()}
    return [to_part({"resume": merged})]


def _from_adk(call: dict[str, Any]) -> Interrupt:
    name, arguments = call["name"], call.get("args") or {}
    if name == "adk_request_confirmation":
        text, about = f"Go ahead with {_words(arguments)}?", arguments
        match arguments:
            case {"originalFunctionCall": {"name": str()} as tool}:
                text, about = _approval_of([tool])
        match arguments:
            # The hint of a tool that gave none tells a program how to reply.
            case {"toolConfirmation": {"hint": str(hint)}} if "FunctionResponse" not in hint:
                text = f"{text} {hint}".rstrip()
        return Interrupt(text, "approval", about, partial(_confirm, call))
    if name == "adk_request_credential":
        text = "It needs a credential. Reply with its `authConfig`, filled in, as data."
        return Interrupt(text, "auth", call, partial(_give_result, call))
    text = f"What is the result of {name} with {_words(arguments)}?"
    match name, arguments:
        case "adk_request_input", {"message": str(message)}:
            text = message
    return Interrupt(text, "input", call, partial(_give_result, call))


def _confirm(call: dict[str, Any], reply: Reply) -> pb.Part:
    payload = {} if reply.data is None else {"payload": reply.data}
    return _to_adk(call, {"confirmed": reply.approve is True, **payload})


def _give_result(call: dict[str, Any], reply: Reply) -> pb.Part:
    match value := _value(reply):
        case {"id": name, "response": dict(response)} if name == call["id"]:
            value = response  # The caller speaks ADK too.
    return _to_adk(call, value if isinstance(value, dict) else {"result": value})


def _to_adk(call: dict[str, Any], response: Any) -> pb.Part:
    part = to_part({"id": call["id"], "name": call["name"], "response": response})
    part.metadata["adk_type"] = "function_response"
    return part


def _from_langgraph(asked: dict[str, Any], *, alone: bool) -> Interrupt:
    def resuming(resume: Callable[[Reply], Any]) -> Callable[[Reply], pb.Part]:
        def respond(reply: Reply) -> pb.Part:
            part = to_part(resume(reply) if alone else {str(asked.get("id")): resume(reply)})
            part.metadata[_FROM_LANGGRAPH] = True
            return part

        return respond

    # LangChain's HumanInTheLoopMiddleware asks about each call alone, or about all at once.
    match value := asked.get("value"):
        case {"type": "tool_approval"}:
            text, about = _approval_of([asked["value"]])
            return Interrupt(text, "approval", about, resuming(_decision))
        case {"action_requests": [_, *_] as calls} if all(isinstance(c, dict) for c in calls):
            text, about = _approval_of(calls)
            respond = resuming(lambda reply: {"decisions": [_decision(reply)] * len(calls)})
            return Interrupt(text, "approval", about, respond)
    return Interrupt(_words(value), "input", asked, resuming(_resume_value))


def _resume_value(reply: Reply) -> Any:
    value = _value(reply)
    return value["resume"] if isinstance(value, dict) and value.keys() == {"resume"} else value


def _decision(reply: Reply) -> dict[str, str]:
    if reply.approve:
        return {"type": "approve"}
    return {"type": "reject", **({"message": reply.text} if reply.text else {})}


def _to_strands(name: str, reply: Reply) -> pb.Part:
    match value := _value(reply):
        case {"interruptResponse": {"response": response}}:
            value = response
    return to_part({"interruptResponse": {"interruptId": name, "response": value}})


def _approval_of(calls: Sequence[dict[str, Any]]) -> tuple[str, Any]:
    """The question and its data, as for a tool of our own."""
    about = [{"tool": each.get("name"), "arguments": each.get("args") or {}} for each in calls]
    named = " and ".join(f"{each['tool']} with {_words(each['arguments'])}" for each in about)
    return f"Run {named}?", about[0] if len(about) == 1 else about


def _value(reply: Reply) -> Any:
    if reply.data is not None:
        return reply.data
    return reply.text if reply.text or reply.approve is None else reply.approve


def _words(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
