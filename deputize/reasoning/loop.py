"""The tool loop: think, act, observe, until the model answers."""

import json
from collections import Counter
from typing import Any

from deputize.errors import ModelError, TaskError
from deputize.models.formats import CallFormat, MalformedReplyError
from deputize.models.messages import (
    LONGER_REPLIES,
    Completion,
    ContextError,
    Message,
    Request,
    ToolCall,
    ToolSpec,
)
from deputize.models.tokens import size, size_of_request
from deputize.reasoning.history import History
from deputize.reasoning.job import Job, prompt
from deputize.schemas.evidence import Evidence

_REPLY_SHARE = 0.25
_MAX_MALFORMED = 2
_MAX_SAME_RESULT = 3


class StuckError(TaskError):
    """The loop ended without an answer."""


async def run_loop(job: Job, opening: list[Message], form: CallFormat, max_steps: int) -> str:
    tools = job.tools
    turns = [_as_turn(each, number) for number, each in enumerate(job.toolbox._done)]
    history = History(opening, turns)
    listed = size_of_request(Request(messages=[], tools=tools))
    room = int(job.model.context * (1 - _REPLY_SHARE)) - listed
    seen: Counter[str] = Counter()
    malformed = 0
    for number in range(max_steps):
        reply, room = await _think(job, form, history, tools, room)
        try:
            message = _read(form, reply, number)
        except MalformedReplyError as error:
            malformed += 1
            if malformed > _MAX_MALFORMED:
                cut_off = f"cut off at its output limit. {LONGER_REPLIES}"
                fault = cut_off if reply.cut_off else "malformed."
                raise ModelError(
                    f"{job.model.name} gave {malformed} unusable replies. The last was {fault}"
                ) from error
            said = Message(role="assistant", text=reply.text[:400] or "...")
            history.turns.append([said, Message(role="user", text=str(error))])
            continue
        if not message.calls:
            return message.text
        if message.text:
            await job.task.progress(message.text)
        history.turns.append([message, *await _act(job, message.calls, seen)])
    raise StuckError(f"The agent found no answer in {max_steps} steps.")


async def _think(
    job: Job, form: CallFormat, history: History, tools: list[ToolSpec], room: int
) -> tuple[Completion, int]:
    """Return the reply, and the room that the history has proved to have."""
    await job.fit(history, room)
    # The context's size can be a guess, so the provider's refusal has the last word.
    while True:
        request = form.request(history.messages, tools)
        try:
            return await job.model.complete(request, form=form, stream=job.stream), room
        except ContextError:
            refused = size(history.messages)
            await job.fit(history, refused // 2)
            if size(history.messages) >= refused:
                raise
            room = min(room, refused * 3 // 4)


def _read(form: CallFormat, reply: Completion, number: int) -> Message:
    if reply.cut_off:
        raise MalformedReplyError(prompt("cut_off"))
    message = form.of(reply).read(reply)
    if not (message.text or message.calls):
        raise MalformedReplyError("Call a tool, or give the answer.")
    calls = [
        call.model_copy(update={"id": call.id or f"call_{number}_{index}"})
        for index, call in enumerate(message.calls)
    ]
    return message.model_copy(update={"calls": calls})


async def _act(job: Job, calls: list[ToolCall], seen: Counter[str]) -> list[Message]:
    """Make the calls. A repeat counts only if its result repeats too, so polling can go on."""
    wanted: list[tuple[str, Any]] = [(call.name, call.arguments) for call in calls]
    found = await job.toolbox.call_all(wanted)
    marks = [json.dumps([e.tool, e.arguments, e.result], sort_keys=True) for e in found]
    if any(each.acted and mark not in seen for each, mark in zip(found, marks, strict=True)):
        seen.clear()  # Something has changed, so it is right to look again.
    seen.update(set(marks))
    results = []
    for call, evidence, mark in zip(calls, found, marks, strict=True):
        if seen[mark] >= _MAX_SAME_RESULT:
            raise StuckError(f"The agent kept repeating the same {call.name} call.")
        text = _observed(evidence)
        if seen[mark] > 1:
            text += f"\n{prompt('repeated')}"
        files = job.toolbox._files_of(evidence)
        results.append(Message(role="tool", text=text or "(empty)", calls=[call], files=files))
    return results


def _as_turn(done: Evidence, number: int) -> list[Message]:
    """An action of an earlier try, as if the model had just made it."""
    calls = [ToolCall(id=f"done_{number}", name=done.tool, arguments=done.arguments)]
    result = Message(role="tool", text=_observed(done) or "(empty)", calls=calls)
    return [Message(role="assistant", calls=calls), result]


def _observed(evidence: Evidence) -> str:
    return f"Error: {evidence.result}" if evidence.failed else evidence.result
