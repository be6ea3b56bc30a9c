"""The orchestrator as an agent: each of its tasks is a run."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Protocol

from a2a.types import a2a_pb2 as pb
from a2a.utils.errors import InvalidParamsError

from deputize.auth.caller import Caller
from deputize.protocol import state_name
from deputize.runtime import Host, TaskContext, Turn
from deputize.schemas.planning import Candidate

from . import retry
from .advisers import check_agents
from .brief import Brief
from .conversation import Conversation
from .delegating import DelegatingDriver, check_depth, time_limit
from .desk import Desk
from .directory import Directory
from .reuse import Shelf
from .run import Run
from .scope import bind_inputs
from .slots import Slots


class Network(Directory, Protocol):
    async def shortlist(self, goal: str) -> list[Candidate]: ...

    def check_started(self, names: Iterable[str]) -> None: ...


class RunDriver(DelegatingDriver):
    def open(self, host: Host, network: Callable[[Caller], Network]) -> None:
        """Called once, before any task runs."""
        self._host = host
        self._network = network
        self._slots = Slots(host.settings)

    def directory(self, caller: Caller) -> Network:
        return self._network(caller)

    async def admit(self, request: pb.SendMessageRequest, caller: Caller) -> None:
        settings, network = self._host.settings, self.directory(caller)
        try:
            brief = Brief.read(request, settings.max_plan_steps)
            check_depth(brief, settings)
            if brief.options.retry is not None:
                await self._admit_retry(brief.options.retry, request.message, caller)
            elif (plan := brief.given_plan) is not None:
                bind_inputs(plan, brief.options.inputs, brief.goal)
                network.check_started(agent for step in plan.steps for agent in step.agents)
                await check_agents(plan, network)
            elif brief.options.inputs:
                raise ValueError("it gives inputs, and no plan that takes them")
            else:
                network.check_started([settings.planner])
        except ValueError as error:
            raise InvalidParamsError(f"Cannot run this message: {error}.") from None

    async def work(self, turn: Turn) -> None:
        task, network = TaskContext(turn), self.directory(turn.caller)
        brief = Brief.read(turn.received[0].request)
        plan, shelf, conversation = brief.given_plan, Shelf(), Conversation()
        if brief.options.retry is not None:
            inheritance = await retry.inherit(turn, brief.options.retry)
            brief = _retried(Brief.read(inheritance.original), brief)
            plan, shelf = brief.given_plan or inheritance.plan, Shelf(inheritance.finished)
            conversation.clarifications += inheritance.clarifications
        desk = Desk(turn, network, self._slots, budget=brief.options.budget, depth=brief.depth)
        await conversation.read(desk, task, brief)
        run = Run(desk, brief, conversation, network.shortlist, shelf)
        try:
            async with time_limit(turn, desk.meter.budget):
                await run.finish(plan)
        except Exception:
            run.announce_stop()
            raise

    async def _admit_retry(self, task_id: str, message: pb.Message, caller: Caller) -> None:
        old = await self._host.log.record(task_id, caller.owner)
        if not old.ended or old.state == pb.TASK_STATE_COMPLETED:
            raise ValueError(f"the task to retry is {state_name(old.state)}, and has not failed")
        if message.context_id not in ("", old.context_id):
            raise ValueError("a retry belongs in the context of the task that it retries")
        message.context_id = old.context_id
        if task_id not in message.reference_task_ids:
            message.reference_task_ids.append(task_id)


def _retried(original: Brief, again: Brief) -> Brief:
    """A retry asks for what the first message did, and may bring a new budget."""
    budget = again.options.budget or original.options.budget
    options = original.options.model_copy(update={"budget": budget})
    return replace(original, options=options, retried=True)
