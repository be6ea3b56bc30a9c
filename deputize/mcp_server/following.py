"""Following a task within one tool call: its progress, and its questions for the user."""

import asyncio
from collections.abc import Mapping
from contextlib import aclosing, suppress
from itertools import count
from typing import Any

import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.shared.exceptions import MCPError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from deputize.client.task import Task
from deputize.errors import ConfigError
from deputize.mcp_server import forms
from deputize.mcp_server.network import NetworkAccess
from deputize.schemas.progress import Progress

# Clients fail a call that asks for input more than ten times.
_MAX_ROUNDS = 8


class Following:
    def __init__(
        self, context: ServerRequestContext[Any, Any], network: NetworkAccess, seconds: float
    ) -> None:
        self._context, self._session = context, context.session
        self._network, self._seconds = network, seconds
        self._progress = count(1)

    async def follow(
        self, task: Task, rounds: int = 0, *, known: int
    ) -> Task | types.InputRequiredResult:
        """The task once it ends, the time is up, or a question is left for the model to relay.

        Progress is reported after the first `known` events, though `task` may have more already.
        """
        task = await self._wait(task, known)
        questions = forms.askable(task)
        wanted = self._seconds > 0 and rounds < _MAX_ROUNDS
        if not (questions and wanted and forms.shows_forms(self._session.client_capabilities)):
            return task
        asked = {question.id: forms.form_of(question) for question in questions}
        if self._context.protocol_version in MODERN_PROTOCOL_VERSIONS:
            # The state needs no seal: it names a task, and only its owner can use that name.
            return types.InputRequiredResult(
                input_requests={k: types.ElicitRequest(params=form) for k, form in asked.items()},
                request_state=f"{rounds + 1} {task.id}",
            )
        filled = {}
        with suppress(MCPError):
            for question, form in asked.items() if self._session.can_send_request else ():
                filled[question] = await self._session.elicit_form(
                    form.message, form.requested_schema, self._context.request_id
                )
        return await self._answer(task.id, filled, rounds + 1)

    async def resume(
        self, state: str, filled: Mapping[str, object]
    ) -> Task | types.InputRequiredResult:
        """Go on with a call that the client has sent again, with its user's answers."""
        rounds, _, task_id = state.partition(" ")
        if not (len(rounds) == 1 and rounds.isdecimal() and task_id.isprintable() and task_id):
            raise ConfigError("requestState is not one that this server gave.")
        return await self._answer(task_id, filled, int(rounds))

    async def _answer(
        self, task_id: str, filled: Mapping[str, object], rounds: int
    ) -> Task | types.InputRequiredResult:
        # While the form was open, the question may have been answered at another door.
        task = await self._network.get_for_reply(task_id)
        known = len(task.progress)
        replies = [forms.reply_in(filled.get(each.id), each) for each in forms.askable(task)]
        for reply in filter(None, replies):
            task = await self._network.reply(
                task_id, reply.text, question=reply.question, approve=reply.approve, data=None
            )
        # A user who has put a form aside is not shown it again in this call.
        return await self.follow(task, rounds if all(replies) else _MAX_ROUNDS, known=known)

    async def _wait(self, task: Task, known: int) -> Task:
        if not self._seconds:
            return task
        if task.ended or task.waiting:
            for missed in task.progress[known:]:
                await self._report(missed)
            return task
        with suppress(TimeoutError):
            async with asyncio.timeout(self._seconds):
                async with aclosing(self._network.events(task.id)) as events:
                    async for event in events:
                        if isinstance(event, Task):
                            return event
                        if (known := known - 1) < 0:
                            await self._report(event)
        return await self._network.get(task.id)

    async def _report(self, event: Progress) -> None:
        await self._session.report_progress(next(self._progress), message=str(event))
