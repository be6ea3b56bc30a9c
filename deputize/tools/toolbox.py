"""Calling tools for one task: checked, allowed, durable and recorded."""

from __future__ import annotations

import asyncio
import hashlib
import itertools
import json
import logging
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pydantic_core import to_jsonable_python

from deputize.errors import BudgetError, ConfigError, DeputizeError, StorageError
from deputize.files import suggest
from deputize.models.model import counting_calls
from deputize.protocol import valid_text
from deputize.remote.errors import OutcomeUnknownError
from deputize.schemas.base import Schema
from deputize.schemas.evidence import Evidence
from deputize.schemas.progress import ToolCalled, ToolReturned
from deputize.schemas.usage import Usage
from deputize.telemetry.calls import tool_call, tool_returned
from deputize.tools.policy import Policy
from deputize.tools.tool import Arguments, Invocation, Tool

if TYPE_CHECKING:
    from deputize.runtime import TaskContext

log = logging.getLogger(__name__)


class _Outcome(Schema):
    """What one try of a call came to. It is the recorded result of a step."""

    text: str
    failed: bool = True
    unsettled: bool = False
    """The tool began and gave no answer, so it may have acted."""
    crashed: bool = False
    refused: bool = False
    usage: Usage = Usage()
    model_usage: Usage | None = None
    """Of the tool's own model calls. They count themselves, unless a replay skips the tool."""


@dataclass(frozen=True, kw_only=True)
class _Order:
    """What is decided of a call before any of its turn starts, since a replay may end them in
    another order."""

    id: str
    name: str
    arguments: Arguments
    refusal: _Outcome | None
    key: str
    in_doubt: bool
    """An earlier call of this tool has an unknown outcome."""
    place: int


class Toolbox:
    """The tools of one task. A call is a durable step, and leaves its evidence."""

    def __init__(
        self, task: TaskContext, tools: Iterable[Tool], *, policy: Policy | None = None
    ) -> None:
        self._task = task
        self._policy = policy or Policy()
        self._all: dict[str, Tool] = {}
        for each in tools:
            if self._all.setdefault(each.name, each) is not each:
                raise ConfigError(f"Two tools are named {each.name}. Rename one.")
        self.tools = {name: t for name, t in self._all.items() if not self._policy.hides(name)}
        """The tools to offer a model, by name."""
        self._evidence: list[Evidence | None] = []
        # All of this is rebuilt from the recorded steps when the task is replayed.
        self._made: Counter[str] = Counter()
        self._open_keys: dict[str, str] = {}
        self._in_doubt: set[str] = set()
        self._owed = 0.0  # For the calls that are running.

    @property
    def evidence(self) -> list[Evidence]:
        """The calls that have ended, in the order in which they were made."""
        return [each for each in self._evidence if each is not None]

    async def call(self, name: str, arguments: Mapping[str, Any] | None = None) -> Evidence:
        """Call a tool. A call that is wrong, refused or broken gives evidence that is `failed`."""
        return await self._make(self._order(name, {} if arguments is None else arguments))

    async def call_all(self, calls: Iterable[tuple[str, Mapping[str, Any]]]) -> list[Evidence]:
        """Make calls in parallel. One that has to wait for a person lets the others end first."""
        orders = [self._order(name, arguments) for name, arguments in calls]
        evidence = []
        for result in await asyncio.gather(*map(self._make, orders), return_exceptions=True):
            if isinstance(result, BaseException):
                raise result
            evidence.append(result)
        return evidence

    def _order(self, name: str, arguments: Any) -> _Order:
        checked, refusal = self._check(name, arguments)
        digest = _digest(name, checked)
        self._made[digest] += 1
        call_id = f"{digest[:12]}-{self._made[digest]}"
        self._evidence.append(None)
        return _Order(
            id=call_id,
            name=name,
            arguments=checked,
            refusal=refusal,
            key=self._open_keys.pop(digest, _digest(self._task.id, call_id)),
            in_doubt=name in self._in_doubt,
            place=len(self._evidence) - 1,
        )

    async def _make(self, order: _Order) -> Evidence:
        name, arguments = order.name, order.arguments
        await self._task.progress(ToolCalled(call=order.id, tool=name, arguments=arguments))
        outcome = order.refusal or await self._perform(self._all[name], order)
        began = order.refusal is None and (outcome.unsettled or not outcome.refused)
        evidence = self._evidence[order.place] = Evidence(
            tool=name,
            arguments=arguments,
            result=outcome.text,
            failed=outcome.failed,
            refused=outcome.refused,
            acted=began and self._all[name].effect != "read-only",
        )
        await self._task.progress(ToolReturned(call=order.id, evidence=evidence))
        return evidence

    def _check(self, name: str, arguments: Any) -> tuple[Arguments, _Outcome | None]:
        if not isinstance(arguments, Mapping):
            return {}, _Outcome(text="Bad arguments: expected an object with named values.")
        given = to_jsonable_python(dict(arguments), inf_nan_mode="strings", fallback=str)
        if name not in self._all:
            known = ", ".join(self.tools) or "none"
            text = f"There is no tool {name!r}{suggest(name, self.tools)}. The tools are: {known}."
            return given, _Outcome(text=text)
        tool = self._all[name]
        try:
            checked = tool.checked(given)
        except ValueError as error:
            return given, _Outcome(text=f"Bad arguments: {str(error).rstrip('.')}.")
        if self._decide(tool, checked) == "deny":
            text = f"This agent's policy does not allow this {name} call."
            return checked, _Outcome(text=text, refused=True)
        return checked, None

    def _decide(self, tool: Tool, arguments: Arguments) -> str:
        # Leaving an argument out must not get round a rule on its default value.
        fields = tool.parameters.get("properties", {}).items()
        defaults = {n: f["default"] for n, f in fields if isinstance(f, dict) and "default" in f}
        return self._policy.decide(tool.name, defaults | arguments)

    async def _perform(self, tool: Tool, order: _Order) -> _Outcome:
        arguments = order.arguments
        shown = f"{tool.name} {json.dumps(arguments, ensure_ascii=False, sort_keys=True)}"
        question = None
        if order.in_doubt:
            question = f"An earlier {tool.name} call may have taken effect. Run {shown}?"
        elif tool.needs_approval or self._decide(tool, arguments) == "ask":
            question = f"Run {shown}?"

        ran: set[int] = set()

        async def run(_id: str, attempt: int) -> _Outcome:
            ran.add(attempt)
            with tool_call(tool.name, order.id, arguments) as observed, counting_calls() as calls:
                outcome = await self._try(tool, Invocation(arguments, self._task, order.key))
                tool_returned(observed, outcome.text, failed=outcome.failed)
            model_usage = sum(calls, Usage()) if calls else None
            return outcome.model_copy(update={"model_usage": model_usage})

        for attempt in itertools.count():
            if question:
                # The data ties the reply to this try of this call, and so to these arguments.
                about = {"tool": tool.name, "arguments": arguments, "call": f"{order.id}.{attempt}"}
                reply = await self._task.ask(question, data=[about], kind="approval")
                if reply.approve is not True:
                    outcome = _declined(reply.text, after_crash=attempt > 0)
                    break
                if order.in_doubt:
                    self._in_doubt.discard(tool.name)
            recorded = await self._task.step(f"tool:{tool.name}", run, order.id, attempt)
            outcome = _Outcome.model_validate(recorded)
            await self._task.spend(outcome.usage)
            if outcome.model_usage and attempt not in ran:
                await self._task.spend(outcome.model_usage)
            if not outcome.crashed:
                break
            question = f"{shown} was cut off by a restart and may have taken effect. Run it again?"
        if outcome.unsettled:
            self._open_keys[_digest(tool.name, arguments)] = order.key
            if tool.effect == "neither":
                self._in_doubt.add(tool.name)
        return outcome

    async def _try(self, tool: Tool, call: Invocation) -> _Outcome:
        limit = self._task.budget.cost if tool.cost else None
        if limit is not None and round(self._task.usage.cost + self._owed + tool.cost, 9) > limit:
            raise BudgetError(f"The budget of {limit:g} US dollars leaves no room for {tool.name}.")
        self._owed += tool.cost
        try:
            cut_off = tool.effect == "neither" and not await self._task.first_try()
            if cut_off and not tool._can_resume(self._task):
                outcome = _Outcome(text="", crashed=True)
            else:
                outcome = await _run(tool, call)
        finally:
            self._owed -= tool.cost
        return outcome.model_copy(update={"usage": sum(call.spent, Usage(cost=tool.cost))})


async def _run(tool: Tool, call: Invocation) -> _Outcome:
    try:
        async with asyncio.timeout(tool.timeout):
            result = await tool.run(call)
        text = _as_text(result)
        if len(text) > tool.max_output:
            await call.task.progress(
                f"The result of {tool.name} was cut from {len(text)} characters to "
                f"{tool.max_output}. To keep it whole, raise the tool's max_output."
            )
        return _Outcome(text=_cap(text, tool), failed=False)
    except (BudgetError, StorageError):
        raise
    except OutcomeUnknownError as error:
        text = str(error)
    except (DeputizeError, ValueError, LookupError) as error:
        # It may be a bug as well as a refusal, and then its author needs the line.
        log.debug("The tool %s refused a call.", tool.name, exc_info=True)
        reason = f"Not found: {error}" if isinstance(error, KeyError) else str(error)
        return _Outcome(text=_cap(reason or type(error).__name__, tool))
    except TimeoutError:
        text = f"{tool.name} timed out."
    except Exception as error:
        # Its text was not written for a reader, and may hold an address or a secret.
        log.exception("The tool %s failed.", tool.name)
        text = f"{tool.name} failed with {type(error).__name__}."
    if tool.effect == "read-only":
        return _Outcome(text=text)
    return _Outcome(text=f"{text} It may or may not have taken effect.", unsettled=True)


def _declined(reason: str, *, after_crash: bool) -> _Outcome:
    text = "The caller did not approve this call."
    if after_crash:
        text = "This call was cut off and may have taken effect. The caller chose not to repeat it."
    said = f" They said: {reason}" if reason else ""
    return _Outcome(text=text + said, refused=True, unsettled=after_crash)


def _as_text(result: Any) -> str:
    if result is None:
        return "Done."
    if isinstance(result, str):
        return result
    data = to_jsonable_python(result, by_alias=True, bytes_mode="base64", fallback=str)
    return data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)


def _cap(text: str, tool: Tool) -> str:
    """Keep both ends, since a command's verdict is in its last lines."""
    if len(text) > (limit := tool.max_output):
        head = limit // 2
        # A model must not repeat an action only to see more of its result.
        rest = (
            "ask for less at a time" if tool.effect == "read-only" else "look them up another way"
        )
        gap = f"\n[... {len(text) - limit} characters left out. To see them, {rest} ...]\n"
        text = text[:head] + gap + text[head - limit :]
    return valid_text(text)


def _digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:32]
