"""Answering `GET /v1/models` and `POST /v1/chat/completions`."""

import asyncio
import json
import re
import time
import uuid
from collections.abc import AsyncGenerator, Iterable
from contextlib import aclosing, suppress
from functools import cached_property
from typing import Any

from a2a.types import a2a_pb2 as pb
from a2a.utils.errors import A2AError, TaskNotCancelableError
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from deputize.auth.caller import RUN, Caller
from deputize.errors import RefusedError, StorageError
from deputize.hosting import EventStream, WebHost, caller_of
from deputize.protocol import to_part
from deputize.schemas.usage import Usage

from ...registry import Registry, UnroutableError, concealer_for
from ..caller_tasks import CallerTasks
from .errors import ChatError
from .reply import Delta, Reply
from .requests import NETWORK, ChatRequest
from .turns import Action, Turns

_READ_IN_PLACE_BYTES = 256 * 1024
_MOST_TRIES = 3
_OPENING = {"role": "assistant", "content": ""}
_NAME = re.compile(r"[\w-]+(?:\.[\w-]+)*")


class ChatDoor:
    def __init__(self, host: WebHost, registry: Registry, card: pb.AgentCard) -> None:
        self._host, self._registry, self._card = host, registry, card
        self._turns = Turns(host.database)

    async def models(self, request: Request) -> Response:
        caller = caller_of(request, RUN)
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
        """A chat client's Stop button only closes the stream, so that cancels the task.

        Clients retry a request whose response had not begun, and one with an idempotency key may
        be sent again at any time. Their tasks go on, for the repeat to find.
        """
        http = Request(scope, receive)
        tasks = CallerTasks(self._host, self._card, caller_of(http, RUN))
        try:
            request = await _read(http, tasks.caller)
            completion = _Completion(request)
            deltas = self._answer(request, tasks, completion)
            # What fails before the first delta can still have an HTTP status.
            first = await anext(deltas)
            if not request.stream:
                await JSONResponse(await completion.whole(deltas))(scope, receive, send)
                return
        except ChatError as error:
            await error.response()(scope, receive, send)
            return
        may_return = request.idempotency_key or await http.is_disconnected()
        await EventStream(completion.chunks(first, deltas))(scope, receive, send)
        if completion.task_id and not (completion.finished or may_return):
            with suppress(TaskNotCancelableError):
                await tasks.cancel(completion.task_id)

    async def _answer(
        self, request: ChatRequest, tasks: CallerTasks, completion: "_Completion"
    ) -> AsyncGenerator[Delta]:
        """The first delta comes once the task is under way, and has no text."""
        agents = await self._agents_of(request.model, tasks.caller)
        if request.is_housekeeping:
            yield _OPENING
            yield {"content": "{}"}  # It falls back on the first message, or does without.
            return
        turn_id, action, is_repeat = await self._act(request, tasks)
        completion.task_id = action.task_id
        async with aclosing(tasks.follow(action.task_id)) as events:
            reply = Reply((await anext(events)).task, self._host.url, self._conceal, agents)
            yield _OPENING
            # Old progress may hold an address that the registry has forgotten and cannot conceal.
            after = None if is_repeat else action.message_id
            for delta in reply.catch_up(after) if request.stream else ():
                yield delta
            async for event in events:
                for delta in reply.take(event, live=request.stream):
                    yield delta
        deltas, ending = reply.finish()
        # The client may answer as soon as it has the last word, and to another replica.
        await self._turns.end(turn_id, request.after(reply.content), ending)
        completion.usage = ending.used.beyond(action.used_before)
        for delta in deltas:
            yield delta

    def _conceal(self, text: str, agents: Iterable[str]) -> str:
        """Take out the addresses of the agents that the text names, and of these and the roles."""
        settings, entries = self._host.settings, self._registry.store.entries
        roles = self._registry.all_takers([settings.planner, settings.reviewer], [])
        for name in dict.fromkeys([*_NAME.findall(text), *agents, *roles]):
            if name in entries:
                text = concealer_for(self._host, entries[name]).text(text)
        return text

    async def _agents_of(self, model: str, caller: Caller) -> list[str]:
        try:
            return [] if model == NETWORK else await self._registry.resolve(caller, agent=model)
        except UnroutableError as error:
            problem = f"{error} GET /v1/models lists the models that you can use."
            raise ChatError(problem, status=404, code="model_not_found", param="model") from None

    async def _act(self, request: ChatRequest, tasks: CallerTasks) -> tuple[str, Action, bool]:
        tries = 0
        while True:
            turn_id, action, is_repeat = await self._turns.begin(request)
            try:
                if action.kind == "watch":
                    await tasks.rejoin(action.task_id)
                else:
                    new_id = action.task_id if action.kind == "start" else None
                    await tasks.send(_message(request, action), task_id=new_id)
                return turn_id, action, is_repeat
            except A2AError as error:
                await self._turns.forget(turn_id)
                # Two chats that are the same so far may have chosen one question at once.
                if action.kind != "reply" or (tries := tries + 1) == _MOST_TRIES:
                    raise ChatError(error.message, param="messages") from None


class _Completion:
    def __init__(self, request: ChatRequest) -> None:
        self.task_id = ""
        self.usage = Usage()
        self.finished = False
        """Whether its stream has come to the end, or to an error."""
        self._model, self._wants_usage = request.model, request.wants_usage

    @cached_property
    def _about(self) -> dict[str, Any]:
        name = self.task_id or uuid.uuid4().hex
        return {"id": f"chatcmpl-{name}", "created": int(time.time()), "model": self._model}

    async def whole(self, deltas: AsyncGenerator[Delta]) -> dict[str, Any]:
        content = "".join([delta.get("content", "") async for delta in deltas])
        message = {"role": "assistant", "content": content, "refusal": None}
        choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": "stop"}
        return self._about | {"object": "chat.completion", "choices": [choice], **self._counts()}

    async def chunks(self, first: Delta, deltas: AsyncGenerator[Delta]) -> AsyncGenerator[bytes]:
        try:
            async with aclosing(deltas):
                yield self._chunk(first)
                async for delta in deltas:
                    yield self._chunk(delta)
        except ChatError as error:
            last = _event(error.body)
        except (RefusedError, StorageError) as error:
            last = _event(ChatError(str(error), status=503).body)
        else:
            last = self._chunk({}, "stop")
            if self._wants_usage:
                last += self._event([], self._counts())
        self.finished = True
        yield last + b"data: [DONE]\n\n"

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
