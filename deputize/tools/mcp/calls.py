"""One call of a server's tool. It takes several rounds if the server has questions.

Each round that ends in questions is saved, so a resumed task sends none of them again.
"""

from __future__ import annotations

import asyncio
import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from mcp import Client, types
from mcp.shared.exceptions import MCPError

from deputize.remote.errors import OutcomeUnknownError
from deputize.runtime import current_turn
from deputize.schemas.base import Schema
from deputize.tools.mcp.connection import Connection, pages
from deputize.tools.mcp.forms import Form, fill_in
from deputize.tools.mcp.open_calls import Held, LostError

if TYPE_CHECKING:
    from deputize.runtime import TaskContext

_MAX_ROUNDS = 30
_POLL_SECONDS = 0.25

_Answers = dict[str, types.ElicitResult]


class _Round(Schema):
    """What a server said in place of a result."""

    forms: dict[str, Form] = {}
    state: str | None = None
    """To send back with the answers."""
    held: bool = False
    """The server keeps the call open. The only form's key is the call's id."""
    lost: str = ""
    """Why the call cannot go on from the round before."""


def has_asked(task: TaskContext) -> bool:
    return _key(task, 0) in current_turn(task).journal.results


def _key(task: TaskContext, number: int) -> str:
    return f"mcp {task.step_key} {number}"


@dataclass(frozen=True, kw_only=True)
class Call:
    connection: Connection
    name: str
    shown_as: str
    arguments: dict[str, Any]
    task: TaskContext
    approver: str | None = None
    repeatable: bool

    async def run(self) -> types.CallToolResult:
        journal = current_turn(self.task).journal
        last = _Round()
        answers: _Answers = {}
        given: list[tuple[Form, types.ElicitResult]] = []
        reusable: list[tuple[Form, types.ElicitResult]] = []
        for number in range(_MAX_ROUNDS):
            key = _key(self.task, number)
            if key not in journal.results:
                outcome = await self._play(key if number else None, last, answers)
                if isinstance(outcome, types.CallToolResult):
                    return outcome
                await journal.record(key, outcome.model_dump(mode="json", exclude_defaults=True))
            last, answers = _Round.model_validate(journal.results[key]), {}
            if last.lost:
                await self._may_start_again(last.lost)
                given, reusable = [], given
            for name, form in last.forms.items():
                # A person is slower than a server's patience, so the second try has the answers.
                if reusable and reusable[0][0] == form:
                    answers[name] = reusable.pop(0)[1]
                else:
                    answers[name] = await fill_in(form, self.task, self.shown_as)
                given.append((form, answers[name]))
        raise OutcomeUnknownError(f"{self.shown_as} gave no result in {_MAX_ROUNDS} rounds.")

    async def _may_start_again(self, why: str) -> None:
        if self.repeatable:
            return
        problem = f"{self.shown_as} could not go on after its question ({why})"
        text = f"{problem}, and may have taken effect. Run it again, with the same answers?"
        if self.approver:  # An approver is shown only the text.
            text += f"\n{json.dumps(self.arguments, ensure_ascii=False, sort_keys=True)}"
        reply = await self.task.ask(
            text,
            approver=self.approver,
            data=[{"tool": self.shown_as, "arguments": self.arguments}],
            kind="approval",
        )
        if reply.approve is not True:
            raise OutcomeUnknownError(f"{problem}. The caller chose not to repeat it.")

    async def _play(
        self, key: str | None, last: _Round, answers: _Answers
    ) -> types.CallToolResult | _Round:
        """The toolbox sees to it that an action's first round is sent once, and this the rest."""
        if key and not self.repeatable:
            journal = current_turn(self.task).journal
            if f"{key} sent" in journal.results:
                return _Round(lost="a restart cut it off")
            await journal.record(f"{key} sent", True)
        if last.state is not None and not last.forms:
            await asyncio.sleep(_POLL_SECONDS)
        try:
            async with asyncio.timeout(self.connection.server.timeout):
                result = await self._exchange(last, answers)
        except LostError as error:
            return _Round(lost=str(error))
        match result:
            case Held():
                return _Round(forms={result.id: result.form}, held=True)
            case types.InputRequiredResult():
                forms = {name: _form(each) for name, each in (result.input_requests or {}).items()}
                return _Round(forms=forms, state=result.request_state)
        assert isinstance(result, types.CallToolResult)
        return result

    async def _exchange(self, last: _Round, answers: _Answers) -> Any:
        if last.held:
            [(call_id, answer)] = answers.items()
            return await self.connection.calls.resume(call_id, answer)

        async def send(client: Client) -> Any:
            return await client.session.call_tool(
                self.name,
                self.arguments,
                input_responses=dict(answers) or None,
                request_state=last.state,
                allow_input_required=True,
            )

        async def request(client: Client) -> Any:
            try:
                return await send(client)
            except MCPError as error:
                if error.code == types.INVALID_PARAMS and last.state is not None:
                    raise LostError(error.message.rstrip(".")) from error
                if error.code != types.HEADER_MISMATCH:
                    raise
            await pages(client.list_tools, "tools")  # A new session learns the headers from it.
            return await send(client)

        using = self.connection.use(request, repeatable=self.repeatable)
        return await self.connection.calls.start(using)


def _form(request: types.InputRequest) -> Form:
    if not isinstance(request.params, types.ElicitRequestFormParams):
        raise OutcomeUnknownError(f"The server asks for {request.method}, which is not offered.")
    return Form.of(request.params)
