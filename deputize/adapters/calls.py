"""The tool calls that a framework makes: recorded, so that each is evidence and is made once.

A `Toolbox` cannot do this, since it runs each call itself and keeps only the result's text. A
framework runs its own tools, tells of them through hooks, and needs its own form of a result back.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal

from pydantic import JsonValue

from deputize.adapters.questions import Ask, as_text, ask, denial, named
from deputize.runtime import TaskContext, current_turn
from deputize.runtime.steps import digest
from deputize.schemas.base import Schema
from deputize.schemas.evidence import Evidence
from deputize.schemas.progress import ToolCalled, ToolReturned
from deputize.schemas.questions import Reply
from deputize.tools.calls import GIVEN_UP, MAYBE, question_after_crash

_CALL = "framework call "
_RESULT_CHARACTERS = 100_000


class Call(Schema):
    id: str
    tool: str
    arguments: dict[str, JsonValue]
    state: Literal["due", "running", "ended", "given up"] = "due"
    """One that is `running` when a turn starts was cut off. The caller may then give it up."""
    tries: int = 0
    saved: JsonValue = None
    """Its result, in the adapter's own form."""
    evidence: Evidence | None = None


class Calls:
    """One task's."""

    def __init__(self, task: TaskContext) -> None:
        self._task, self._turn = task, current_turn(task)
        stored = (each for key, each in self._turn.journal.results.items() if key.startswith(_CALL))
        self._calls = {call.id: call for call in map(Call.model_validate, stored)}

    def find(self, place: object, tool: str, arguments: Any) -> Call:
        """The call at a place in the framework's work, as far as it has come."""
        given = named(arguments)
        call_id = digest(place, tool, given)[:16]
        return self._calls.get(call_id) or Call(id=call_id, tool=tool, arguments=given)

    async def begin(self, call: Call) -> None:
        """Commit that the tool is about to run."""
        await self._turn.confirm()
        self._store(call, state="running", tries=call.tries + 1)
        self._announce(call)
        await self._turn.journal.flush()

    @contextmanager
    def running(self, call: Call, *, asks_with: tuple[type[Exception], ...] = ()) -> Iterator[None]:
        """A tool that raises was not cut off. `asks_with` are the errors that put a question."""
        try:
            with self._turn.activity.busy():
                yield
        except asks_with:
            self._store(call, state="due")
            raise
        except Exception as error:
            self.observe_error(call, error)
            raise

    async def end(self, call: Call, saved: Any, result: Any, *, failed: bool = False) -> None:
        """Commit its result. `result` is what the model reads."""
        self._store(call, saved=saved)
        self.observe(call, result, failed=failed)
        await self._turn.journal.flush()

    async def end_unmade(self, call: Call, saved: Any) -> None:
        """Commit that the tool asked for an approval in place of acting. That is no evidence."""
        self._store(call, state="ended", saved=saved)
        await self._turn.journal.flush()

    def observe(self, call: Call, result: Any, *, failed: bool = False) -> None:
        """Make evidence of a call that has been made."""
        # A framework does not say which of its tools only read.
        self._report(call, "ended", result=as_text(result), failed=failed, acted=True)

    def observe_error(self, call: Call, error: BaseException) -> None:
        """Make evidence of a call that raised. The error's text is for the log, not for callers."""
        result = f"The tool raised {type(error).__name__}. {MAYBE}"
        self._report(call, "due", result=result, failed=True, acted=True)

    def close(self) -> None:
        """The framework has stopped by itself, so no call that it left open was cut off."""
        for call in self._open():
            self._store(call, state="due")

    async def ask(self, place: object, asks: Sequence[Ask]) -> dict[str, Reply]:
        """Ask the caller. A call that they deny is evidence too."""
        replies = await ask(self._turn, place, asks)
        for each in asks:
            if each.tool and not replies[each.key].approve:
                call = self.find(("denied", place, each.key), each.tool, each.arguments)
                if call.evidence is None:
                    result = denial(replies[each.key])
                    self._report(call, "ended", result=result, failed=True, refused=True)
        return replies

    async def settle_cut_off(self) -> None:
        """Have the caller decide whether the calls that a crash cut off are made again."""
        cut_off = [] if self._task.settings.safe_to_rerun else self._open()
        asks = [
            Ask(
                key=f"{call.id} {call.tries}",
                text=question_after_crash(call.tool, call.arguments),
                approval=True,
                data={"tool": call.tool, "arguments": call.arguments},
            )
            for call in cut_off
        ]
        replies = await ask(self._turn, "cut off", asks)
        for call, reply in zip(cut_off, replies.values(), strict=True):
            if not reply.approve:
                self._report(
                    call, "given up", result=GIVEN_UP, failed=True, refused=True, acted=True
                )
        self.close()

    async def attach_evidence(self) -> None:
        for call in self._open():
            self._report(call, "running", result=MAYBE, failed=True, acted=True)
        # To a reviewer an empty list says that nothing was looked up, but not all is seen here.
        if evidence := [call.evidence for call in self._calls.values() if call.evidence]:
            await self._task.attach("evidence", {"evidence": evidence})

    def _open(self) -> list[Call]:
        return [call for call in self._calls.values() if call.state == "running"]

    def _announce(self, call: Call) -> None:
        called = ToolCalled(call=call.id, tool=call.tool, arguments=call.arguments)
        self._turn.report(called, f"called {call.id}")

    def _report(self, call: Call, state: str, *, result: str, **flags: bool) -> None:
        result = result[:_RESULT_CHARACTERS]
        evidence = Evidence(tool=call.tool, arguments=call.arguments, result=result, **flags)
        self._store(call, state=state, evidence=evidence)
        self._announce(call)
        returned = ToolReturned(call=call.id, evidence=evidence)
        self._turn.report(returned, f"returned {call.id} {state}")

    def _store(self, call: Call, **changes: Any) -> None:
        call = self._calls[call.id] = self._calls.get(call.id, call).model_copy(update=changes)
        self._turn.journal.put(_CALL + call.id, call.model_dump(mode="json", exclude_defaults=True))
