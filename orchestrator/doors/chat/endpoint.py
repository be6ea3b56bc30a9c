"""Answering `GET /v1/models` and `POST /v1/chat/completions`."""

import asyncio
import json
import re
import time
import uuid
from collections.abc import AsyncGenerator
from contextlib import aclosing
from functools import partial
from typing import Any

from a2a.types import a2a_pb2 as pb
from a2a.utils.errors import A2AError
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from deputize.auth.caller import RUN, Caller
from deputize.errors import RefusedError, StorageError
from deputize.hosting import EventStream, WebHost
from deputize.protocol import to_part
from deputize.schemas.usage import Usage

from ...registry import Registry, UnroutableError, concealer_for
from ..caller_tasks import CallerTasks
from .errors import ChatError
from .reply import Delta, Reply
from .requests import NETWORK, ChatRequest
from .turns import Action, Turns

_STREAM_HEADERS = {
    "Content-Type": "text/event-stream; charset=utf-8",
    "Cache-Control": "no-store",
    "X-Accel-Buffering": "no",
}
_READ_IN_PLACE_BYTES = 256 * 1024
_MOST_TRIES = 3
_NAME = re.compile(r"[\w-]+")


class ChatDoor:
    def __init__(self, host: WebHost, registry: Registry, card: pb.AgentCard) -> None:
        self._host, self._registry, self._card = host, registry, card
        self._turns = Turns(host.database)

    async def models(self, request: Request) -> Response:
        caller: Caller = request.scope["caller"]
        caller.require(RUN)
        await self._registry.store.sync()
        roles = (self._host.settings.planner, self._host.settings.reviewer)
        names = set()
        for name, entry in self._registry.store.entries.items():
            # The built-in planner and reviewer take only the orchestrator's requests.
            has_role = entry.record.own and entry.record.pool in roles
            if entry.callable and caller.may_use(name) and not has_role:
                names |= {name, entry.record.pool or name}
        listed = [
            {"id": name, "object": "model", "created": 0, "owned_by": NETWORK}
            for name in [NETWORK, *sorted(names - {NETWORK})]
        ]
        return JSONResponse({"object": "list", "data": listed})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """A client that leaves stops no task, so that its retry finds the work going on."""
        caller: Caller = scope["caller"]
        caller.require(RUN)
        try:
            request = await _read(Request(scope, receive), caller)
            async with aclosing(self._answer(request, caller)) as deltas:
                # What fails before the first delta can still have an HTTP status.
                completion = await anext(deltas)
                assert isinstance(completion, _Completion)
                if request.stream:
                    response: Response = EventStream(completion.chunks(deltas), _STREAM_HEADERS)
                else:
                    response = JSONResponse(await completion.whole(deltas))
                await response(scope, receive, send)
        except ChatError as error:
            await error.response()(scope, receive, send)

    async def _answer(self, request: ChatRequest, caller: Caller) -> AsyncGenerator[Any]:
        """Yields the completion once its task is under way, and then its deltas."""
        agents = await self._agents_of(request.model, caller)
        if request.is_housekeeping:
            yield _Completion(uuid.uuid4().hex, request)
            yield {"content": "{}"}  # It falls back on the first message, or does without.
            return
        tasks = CallerTasks(self._host, self._card, caller)
        turn_id, action = await self._act(request, tasks)
        async with aclosing(tasks.follow(action.task_id)) as events:
            task = (await anext(events)).task
            conceal = partial(self._conceal, agents)
            reply = Reply(task, self._host.url, conceal, one_agent=bool(agents))
            yield (completion := _Completion(task.id, request))
            async for event in events:
                for delta in reply.take(event, live=request.stream):
                    yield delta
        deltas, ending = reply.finish()
        # The client may answer as soon as it has the last word, and to another replica.
        await self._turns.end(turn_id, request.after(reply.content), ending)
        completion.usage = ending.used.beyond(action.used_before)
        for delta in deltas:
            yield delta

    def _conceal(self, agents: list[str], text: str) -> str:
        """Take out the addresses of these agents, and of any that the text names."""
        entries = self._registry.store.entries
        for name in dict.fromkeys([*agents, *_NAME.findall(text)]):
            if name in entries:
                text = concealer_for(self._host, entries[name]).text(text)
        return text

    async def _agents_of(self, model: str, caller: Caller) -> list[str]:
        try:
            return [] if model == NETWORK else await self._registry.resolve(caller, agent=model)
        except UnroutableError as error:
            problem = f"{error} GET /v1/models lists the models that you can use."
            raise ChatError(problem, status=404, code="model_not_found", param="model") from None

    async def _act(self, request: ChatRequest, tasks: CallerTasks) -> tuple[str, Action]:
        tries = 0
        while True:
            turn_id, action = await self._turns.begin(request)
            try:
                if action.kind == "watch":
                    await tasks.rejoin(action.task_id)
                else:
                    new_id = action.task_id if action.kind == "start" else None
                    await tasks.send(_message(request, action), task_id=new_id)
                return turn_id, action
            except A2AError as error:
                await self._turns.forget(turn_id)
                # Two chats that are the same so far may have chosen one question at once.
                if action.kind != "reply" or (tries := tries + 1) == _MOST_TRIES:
                    raise ChatError(error.message, param="messages") from None


class _Completion:
    def __init__(self, name: str, request: ChatRequest) -> None:
        self.usage = Usage()
        self._about = {
            "id": f"chatcmpl-{name}",
            "created": int(time.time()),
            "model": request.model,
        }
        self._wants_usage = request.wants_usage

    async def whole(self, deltas: AsyncGenerator[Delta]) -> dict[str, Any]:
        content = "".join([delta.get("content", "") async for delta in deltas])
        message = {"role": "assistant", "content": content, "refusal": None}
        choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": "stop"}
        return self._about | {"object": "chat.completion", "choices": [choice], **self._counts()}

    async def chunks(self, deltas: AsyncGenerator[Delta]) -> AsyncGenerator[bytes]:
        yield self._chunk({"role": "assistant", "content": ""})
        try:
            async for delta in deltas:
                yield self._chunk(delta)
        except ChatError as error:
            yield _event(error.body)
        except (RefusedError, StorageError) as error:
            yield _event(ChatError(str(error), status=503).body)
        else:
            yield self._chunk({}, "stop")
            if self._wants_usage:
                yield self._event([], self._counts())
        yield b"data: [DONE]\n\n"

    def _chunk(self, delta: Delta, finish_reason: str | None = None) -> bytes:
        choice = {"index": 0, "delta": delta, "logprobs": None, "finish_reason": finish_reason}
        return self._event([choice], {"usage": None} if self._wants_usage else {})

    def _event(self, choices: list[Any], more: dict[str, Any]) -> bytes:
        return _event(self._about | {"object": "chat.completion.chunk", "choices": choices} | more)

    def _counts(self) -> dict[str, Any]:
        counts = {
            "prompt_tokens": self.usage.input_tokens,
            "completion_tokens": self.usage.output_tokens,
            "total_tokens": self.usage.tokens,
            "prompt_tokens_details": {"cached_tokens": self.usage.cached_tokens},
        }
        return {"usage": counts}


async def _read(http: Request, caller: Caller) -> ChatRequest:
    body = await http.body()
    if len(body) <= _READ_IN_PLACE_BYTES:
        return ChatRequest.read(body, http.headers, caller.owner)
    return await asyncio.to_thread(ChatRequest.read, body, http.headers, caller.owner)


def _message(request: ChatRequest, action: Action) -> pb.Message:
    """An action makes the same message each time, which the task log knows for a repeat."""
    starts = action.kind == "start"
    return pb.Message(
        message_id=action.message_id,
        context_id=action.context_id,
        task_id="" if starts else action.task_id,
        role=pb.ROLE_USER,
        parts=map(to_part, request.as_goal() if starts else request.as_reply(action.question)),
    )


def _event(value: object) -> bytes:
    return f"data: {json.dumps(value)}\n\n".encode()
