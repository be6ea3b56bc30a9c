"""Calling tools for one task: checked, allowed, durable and recorded."""

from __future__ import annotations

import asyncio
import hashlib
import itertools
import json
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from pydantic_core import to_jsonable_python

from deputize.errors import BudgetError, ConfigError
from deputize.files import suggest
from deputize.models.model import counting_calls
from deputize.protocol import File
from deputize.schemas.evidence import Evidence
from deputize.schemas.progress import ToolCalled, ToolReturned
from deputize.schemas.questions import Reply
from deputize.schemas.usage import Usage
from deputize.telemetry.calls import tool_call, tool_returned
from deputize.tools.calls import (
    GIVEN_UP,
    MAYBE,
    Order,
    Outcome,
    SavedFile,
    evidence_of,
    question_after_crash,
    recorded_actions,
    recorded_orders,
    shown,
)
from deputize.tools.policy import Policy
from deputize.tools.running import run_tool
from deputize.tools.tool import Arguments, Effect, Invocation, Tool

if TYPE_CHECKING:
    from deputize.runtime import TaskContext


@dataclass(kw_only=True)
class _Call:
    """It is settled before any call of its turn starts, since a replay may end them in another
    order."""

    order: Order
    place: str
    resumed: bool
    """An earlier run of the agent's function made it, and may have begun it."""
    key: str
    in_doubt: bool
    """An earlier call of this tool has an unknown outcome."""
    position: int


class Toolbox:
    """The tools of one task. A call is a durable step, and leaves its evidence."""

    def __init__(
        self, task: TaskContext, tools: Iterable[Tool], *, policy: Policy | None = None
    ) -> None:
        from deputize.runtime import steps_of

        self._task, self._steps = task, steps_of(task)
        self._policy = policy or Policy()
        self._all: dict[str, Tool] = {}
        for each in tools:
            if self._all.setdefault(each.name, each) is not each:
                raise ConfigError(f"Two tools are named {each.name}. Rename one.")
        self.tools = {name: t for name, t in self._all.items() if not self._policy.hides(name)}
        """The tools to offer a model, by name."""
        self._evidence: list[Evidence | None] = []
        self._files: dict[int, list[SavedFile]] = {}
        self._recorded_ids = {order.id for order in recorded_orders(self._steps)}
        self._recorded_actions = recorded_actions(self._steps, self._all)
        # All of this is rebuilt from the recorded steps when the task is replayed.
        self._made: Counter[str] = Counter()
        self._open_keys: dict[str, str] = {}
        self._in_doubt: set[str] = set()
        self._done: list[Evidence] = []
        self._done_is_final = False
        self._approved: set[str] = set()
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
        ordered = [self._order(name, arguments) for name, arguments in calls]
        evidence = []
        for result in await asyncio.gather(*map(self._make, ordered), return_exceptions=True):
            if isinstance(result, BaseException):
                raise result
            evidence.append(result)
        return evidence

    def _try_again(self, done: Iterable[Evidence], *, ask: bool) -> None:
        """Begin another try at the same work. The tool loop shows the actions in `done` as made.

        With `ask`, if there are any, a tool that acts needs the caller's approval.
        """
        self._done += [each for each in done if each.acted and each not in self._done]
        if ask and self._done:
            self._done_is_final, self._approved = True, set()

    def _show_after_actions(self, check: Evidence) -> None:
        """A model that read its own actions last would think that they came after the check."""
        if self._done:
            self._done.append(check)

    def _files_of(self, evidence: Evidence) -> list[File]:
        """The pictures and PDFs that came with a call's result."""
        return [each.read() for each in self._files.get(id(evidence), ())]

    def _missed(self) -> list[Evidence]:
        """The actions of this task that were made before it was resumed, and not met since."""
        results = self._steps.journal.results
        return [
            evidence_of(order, Outcome(**results[order.step]) if order.step in results else None)
            for order in self._recorded_actions
            if order.step not in self._steps.reached
        ]

    def _order(self, name: str, arguments: Any) -> _Call:
        place = self._steps.place("tool", name, _plain(arguments))
        stored = self._steps.journal.results.get(place)
        order = Order.model_validate(stored) if stored else self._new_order(name, arguments)
        self._steps.reached.add(order.step)
        self._evidence.append(None)
        # The same call of an idempotent tool has the same key, and so settles the doubt.
        key = self._open_keys.pop(_digest(name, order.arguments), None)
        if key and order.effect == "idempotent":
            self._in_doubt.discard(name)
        call = _Call(
            order=order,
            place=place,
            resumed=bool(stored),
            key=key or _digest(self._task.id, order.id),
            in_doubt=name in self._in_doubt,
            position=len(self._evidence) - 1,
        )
        if not stored:
            self._record(call, **self._doubt(call), **self._terms(order))
        return call

    def _new_order(self, name: str, arguments: Any) -> Order:
        checked, refusal = self._check(name, arguments)
        digest = _digest(name, checked)
        while True:
            self._made[digest] += 1
            if (call_id := f"{digest[:12]}-{self._made[digest]}") not in self._recorded_ids:
                break
        step = self._steps.key(f"tool:{name}", call_id, 0)
        return Order(
            id=call_id,
            tool=name,
            arguments=checked,
            step=step,
            effect=self._all[name].effect if name in self._all else "neither",
            # Release 0.1.0 recorded no orders, so a new one may be for a call that has finished.
            refusal=None if step in self._steps.journal.results else refusal,
            sequence=self._steps.sequence,
        )

    def _record(self, call: _Call, **changes: Any) -> None:
        call.order = call.order.model_copy(update=changes)
        self._steps.journal.put(
            call.place, call.order.model_dump(mode="json", exclude_defaults=True)
        )

    def _doubt(self, call: _Call) -> dict[str, Any]:
        """The order's question, if the call may repeat an action under other words."""
        order, run = call.order, f"Run {shown(call.order.tool, call.order.arguments)}"
        if call.in_doubt:
            return {"question": f"An earlier {order.tool} call may have taken effect. {run}?"}
        if order.effect == "read-only" or order.tool in self._approved:
            return {}
        earlier = [each.tool for each in self._done if each.acted and self._done_is_final]
        if order.sequence is not None:
            # The function has taken another path than before it was resumed.
            earlier += [
                each.tool
                for each in self._recorded_actions
                if each.sequence == order.sequence and each.step not in self._steps.reached
            ]
        if not earlier or order.step in self._steps.journal.results:
            return {}
        tools = ", ".join(dict.fromkeys(earlier))
        said = f"An earlier try at this work has already called {tools}."
        return {"question": f"{said} {run}, and later {order.tool} calls?", "may_repeat": True}

    async def _make(self, call: _Call) -> Evidence:
        order = call.order
        called = ToolCalled(call=order.id, tool=order.tool, arguments=order.arguments)
        await self._task.progress(called)
        outcome = order.refusal or await self._perform(call)
        evidence = self._evidence[call.position] = evidence_of(order, outcome)
        self._files[id(evidence)] = outcome.files
        await self._task.progress(ToolReturned(call=order.id, evidence=evidence))
        return evidence

    def _check(self, name: str, arguments: Any) -> tuple[Arguments, Outcome | None]:
        if not isinstance(arguments, Mapping):
            return {}, Outcome(text="Bad arguments: expected an object with named values.")
        given = _plain(arguments)
        if name not in self._all:
            known = ", ".join(self.tools) or "none"
            text = f"There is no tool {name!r}{suggest(name, self.tools)}. The tools are: {known}."
            return given, Outcome(text=text)
        tool = self._all[name]
        try:
            checked = tool.checked(given)
        except ValueError as error:
            return given, Outcome(text=f"Bad arguments: {str(error).rstrip('.')}.")
        if self._decide(tool, checked) == "deny":
            text = f"This agent's policy does not allow this {name} call."
            return checked, Outcome(text=text, refused=True)
        return checked, None

    def _decide(self, tool: Tool, arguments: Arguments) -> str:
        return self._policy.decide(tool.name, _with_defaults(tool, arguments))

    def _terms(self, order: Order) -> dict[str, Any]:
        """Who decides any question about a call, and how long they have."""
        tool = self._all.get(order.tool)
        rule = tool and self._policy.asking(tool.name, _with_defaults(tool, order.arguments))
        return rule.model_dump(include={"approver", "approval_timeout"}) if rule else {}

    def _needs_approval(self, order: Order) -> bool:
        tool = self._all.get(order.tool)
        return tool is not None and (
            tool.needs_approval or self._decide(tool, order.arguments) == "ask"
        )

    async def _perform(self, call: _Call) -> Outcome:
        order, results = call.order, self._steps.journal.results
        if not (order.question or order.step in results) and self._needs_approval(order):
            question = f"Run {shown(order.tool, order.arguments)}?"
            self._record(call, question=question, **self._terms(order))
        question, step = call.order.question, order.step
        for attempt in itertools.count():
            finished = step in results
            if question and not finished:
                # The data ties the reply to this try of this call, and so to these arguments.
                about = {
                    "tool": order.tool,
                    "arguments": order.arguments,
                    "call": f"{order.id}.{attempt}",
                }
                reply = await self._task.ask(
                    question,
                    data=[about],
                    kind="approval",
                    approver=call.order.approver,
                    approval_timeout=call.order.approval_timeout,
                )
                if reply.approve is not True:
                    outcome = _declined(reply, after_crash=attempt > 0)
                    break
            if order.may_repeat:
                self._approved.add(order.tool)
            if question and call.in_doubt:
                self._in_doubt.discard(order.tool)
            outcome = Outcome(**await self._steps.run(step, partial(self._observe, call)))
            await self._task.spend(outcome.usage)
            if outcome.model_usage and finished:
                await self._task.spend(outcome.model_usage)
            if not outcome.crashed:
                break
            step = self._steps.key(f"tool:{order.tool}", order.id, attempt + 1)
            question = question_after_crash(order.tool, order.arguments)
        if outcome.unsettled:
            self._open_keys[_digest(order.tool, order.arguments)] = call.key
            self._in_doubt.add(order.tool)
        return outcome

    async def _observe(self, call: _Call) -> Outcome:
        order = call.order
        with (
            tool_call(order.tool, order.id, order.arguments) as observed,
            counting_calls() as calls,
        ):
            if call.resumed and (refusal := self._check(order.tool, order.arguments)[1]):
                outcome = await self._withdrawn(order, refusal)
            else:
                invocation = Invocation(
                    order.arguments, self._task, call.key, approver=order.approver
                )
                outcome = await self._try(self._all[order.tool], invocation, order.effect)
            tool_returned(observed, outcome.text, failed=outcome.failed)
        return outcome.model_copy(update={"model_usage": sum(calls, Usage()) if calls else None})

    async def _withdrawn(self, order: Order, refusal: Outcome) -> Outcome:
        """The outcome of an unfinished call that a new version of the agent cannot make."""
        begun = order.effect == "idempotent" or not await self._task.first_try()
        text = f"{refusal.text} {MAYBE}" if begun else refusal.text
        return Outcome(text=text, refused=True, unsettled=begun)

    async def _try(self, tool: Tool, call: Invocation, ordered_as: Effect) -> Outcome:
        limit = self._task.budget.cost if tool.cost else None
        if limit is not None and round(self._task.usage.cost + self._owed + tool.cost, 9) > limit:
            raise BudgetError(f"The budget of {limit:g} US dollars leaves no room for {tool.name}.")
        self._owed += tool.cost
        try:
            cut_off = "neither" in (tool.effect, ordered_as) and not await self._task.first_try()
            if cut_off and not tool._can_resume(self._task):
                outcome = Outcome(text="", crashed=True)
            else:
                outcome = await run_tool(tool, call)
        finally:
            self._owed -= tool.cost
        return outcome.model_copy(update={"usage": sum(call.spent, Usage(cost=tool.cost))})


def _with_defaults(tool: Tool, arguments: Arguments) -> Arguments:
    """Leaving an argument out must not get round a rule on its default value."""
    fields = tool.parameters.get("properties", {}).items()
    return {
        n: f["default"] for n, f in fields if isinstance(f, dict) and "default" in f
    } | arguments


def _declined(reply: Reply, *, after_crash: bool) -> Outcome:
    text = GIVEN_UP if after_crash else "The caller did not approve this call."
    said = f" They said: {reply.text}" if reply.text else ""
    if reply.decision:
        text = f"This call was cut off. {MAYBE} " if after_crash else ""
        said = reply.describe("repeating it" if after_crash else "this call")
    return Outcome(text=text + said, refused=True, unsettled=after_crash)


def _plain(arguments: Any) -> Any:
    given = dict(arguments) if isinstance(arguments, Mapping) else arguments
    return to_jsonable_python(given, inf_nan_mode="strings", fallback=str)


def _digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:32]
