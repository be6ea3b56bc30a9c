"""Calls that a server keeps open while it asks something, as it does before protocol 2026-07-28.

A task that waits for a person holds no coroutine, so its call waits here until the task returns.
"""

import asyncio
import uuid
from collections.abc import Coroutine
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from mcp import types
from mcp.client.session import ClientRequestContext

from deputize.errors import RemoteError
from deputize.tools.mcp.forms import Form

_HOLD_SECONDS = 3600
_TELL_APART_SECONDS = 5
_DISMISSED = types.ElicitResult(action="cancel")


class LostError(RemoteError):
    """The server no longer has the call that the answer is for."""


@dataclass(frozen=True)
class Held:
    id: str
    form: Form


@dataclass(eq=False)
class _Call:
    can_ask: bool
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    result: asyncio.Task[Any] = field(init=False)
    question: asyncio.Future[Form] = field(default_factory=asyncio.Future)
    """The next question, until the task has been given it."""
    answer: asyncio.Future[types.ElicitResult] | None = None
    """Set while the server waits for it."""
    expiry: asyncio.TimerHandle | None = None
    """Set while the task waits for its caller."""


# Over HTTP, a question arrives in the response to its call, and so in that call's context.
_sender: ContextVar[_Call | None] = ContextVar("sender", default=None)


class OpenCalls:
    def __init__(self) -> None:
        self._calls: dict[str, _Call] = {}

    async def start(self, request: Coroutine[Any, Any, Any], *, can_ask: bool = True) -> Any:
        """Return the request's result, or `Held` if the server asks something first."""
        call = _Call(can_ask)
        token = _sender.set(call)
        call.result = asyncio.create_task(request)
        _sender.reset(token)
        call.result.add_done_callback(lambda done: done.cancelled() or done.exception())
        self._calls[call.id] = call
        return await self._follow(call)

    async def resume(self, call_id: str, answer: types.ElicitResult) -> Any:
        if (call := self._calls.get(call_id)) is None or call.expiry is None:
            raise LostError("the call did not last until the answer came")
        call.expiry.cancel()
        call.expiry = None
        if call.answer and not (call.answer.done() or call.question.done() or call.result.done()):
            call.answer.set_result(answer)
            return await self._follow(call)
        try:
            result = await self._follow(call)
        except RemoteError as error:
            raise LostError(str(error).rstrip(".")) from error
        if isinstance(result, types.CallToolResult) and result.is_error:
            raise LostError("the server stopped waiting for the answer")
        return result

    def release(self) -> None:
        """Give up the calls that wait for a person."""
        for call in [each for each in self._calls.values() if each.expiry]:
            self._drop(call)

    async def elicit(
        self, context: ClientRequestContext, params: types.ElicitRequestParams
    ) -> types.ElicitResult:
        """The client's callback."""
        # In later protocols the SDK calls this only for a resource or a prompt.
        call = await self._asker() if context.session.initialize_result else None
        if not (call and call.can_ask) or call.answer or call.question.done():
            return _DISMISSED
        assert isinstance(params, types.ElicitRequestFormParams)
        call.answer = asyncio.Future()
        call.question.set_result(Form.of(params))
        try:
            return await call.answer
        finally:
            call.answer = None

    async def _asker(self) -> _Call | None:
        """Over stdio and SSE a question does not name its call, and callers share the session.

        The call that asks cannot end, so it is the one that is left. A guess could show one
        caller's question to another.
        """
        if call := _sender.get():
            return call
        calls = {
            each.result: each
            for each in self._calls.values()
            if not (each.answer or each.result.done())
        }
        left = set(calls)
        while len(left) > 1:
            ended, left = await asyncio.wait(
                left, timeout=_TELL_APART_SECONDS, return_when=asyncio.FIRST_COMPLETED
            )
            if not ended or any(each.cancelled() for each in ended):
                return None
        return calls[left.pop()] if left else None

    async def _follow(self, call: _Call) -> Any:
        try:
            await asyncio.wait([call.result, call.question], return_when=asyncio.FIRST_COMPLETED)
        except BaseException:
            self._drop(call)
            raise
        if call.result.done():
            self._drop(call)
            return call.result.result()
        held, call.question = Held(call.id, call.question.result()), asyncio.Future()
        call.expiry = asyncio.get_running_loop().call_later(_HOLD_SECONDS, self._drop, call)
        return held

    def _drop(self, call: _Call) -> None:
        del self._calls[call.id]
        call.result.cancel()
        if call.expiry:
            call.expiry.cancel()
        if call.answer and not call.answer.done():
            call.answer.set_result(_DISMISSED)
