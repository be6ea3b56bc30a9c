"""The orchestrator as an agent: each task is a run, unless it was sent to an agent's address."""

from a2a.types import a2a_pb2 as pb
from a2a.utils.errors import InvalidParamsError
from cachetools import LRUCache

from deputize.auth.caller import Caller
from deputize.protocol import state_name
from deputize.remote.peer import Peer
from deputize.runtime import FunctionDriver, Host, OpenDelegation, TaskContext, Turn, current_turn

from ..registry import Registry
from .byte_limit import SMALL_BYTES
from .context import RunContext, Slots
from .conversation import Conversation
from .forward import admit_forward, forward
from .request import RunRequest
from .retries import has_failed, line_of, restate, retry_id
from .reuse import FinishedCalls, inherit
from .rows import check_inputs, with_rows
from .run import Run, check_agents

_RECENT_REQUESTS = 64


class RunDriver(FunctionDriver):
    def __init__(self) -> None:
        super().__init__(self._run, connect=self._peer)
        self._recent: LRUCache[bytes, RunRequest] = LRUCache(_RECENT_REQUESTS)

    def open(self, host: Host, registry: Registry) -> None:
        """Called once, before any task runs."""
        self._host, self._registry, self._slots = host, registry, Slots(host.settings)

    async def admit(self, request: pb.SendMessageRequest, caller: Caller) -> str | None:
        settings, registry = self._host.settings, self._registry
        try:
            asked = self._read(request, settings.max_plan_steps)
            asked.check_depth(settings.max_depth)
            if asked.options.retry is not None:
                return await self._admit_retry(asked.options.retry, request.message, caller)
            if (plan := asked.given_plan) is not None:
                await check_inputs(plan, asked, settings.max_plan_steps)
                registry.check_started(agent for step in plan.steps for agent in step.agents)
                await check_agents(plan, registry, caller)
            elif asked.options.inputs:
                raise ValueError("it gives inputs, and no plan that takes them")
            else:
                registry.check_started([settings.planner])
        except ValueError as error:
            raise InvalidParamsError(f"Cannot run this message: {error}.") from None
        return None

    async def admit_at(self, address: str, request: pb.SendMessageRequest, caller: Caller) -> None:
        await admit_forward(address, request, caller, self._registry, self._host.settings.max_depth)

    async def drive(self, turn: Turn) -> None:
        if turn.record.address:
            await forward(turn, self._registry, self._slots)
        else:
            await super().drive(turn)

    def _read(self, request: pb.SendMessageRequest, max_steps: int | None = None) -> RunRequest:
        """A request is read when it comes, when its run starts, and again at each reply."""
        if request.ByteSize() > SMALL_BYTES:
            return RunRequest.read(request, max_steps)
        key = request.SerializeToString(deterministic=True)
        if max_steps or key not in self._recent:
            self._recent[key] = RunRequest.read(request, max_steps)
        return self._recent[key]

    async def _admit_retry(self, task_id: str, message: pb.Message, caller: Caller) -> str:
        """The id of the task that goes on with the work: a new one, or a retry that exists."""
        old = await self._host.log.record(task_id, caller.owner)
        if old.address:
            raise ValueError(
                f"that task went to /agents/{old.address}/; send its message there again"
            )
        if not has_failed(old):
            raise ValueError(f"the task to retry is {state_name(old.state)}, and has not failed")
        if message.context_id not in ("", old.context_id):
            raise ValueError("a retry belongs in the context of the task that it retries")
        message.context_id = old.context_id
        if task_id not in message.reference_task_ids:
            message.reference_task_ids.append(task_id)
        await restate(self._host, task_id, message)
        last = (await line_of(self._host, old))[-1]
        return retry_id(last.id) if has_failed(last) else last.id

    async def _run(self, task: TaskContext) -> None:
        turn = current_turn(task)
        request = self._read(turn.received[0].request)
        plan, finished, conversation = request.given_plan, FinishedCalls(), Conversation()
        actions = []
        if request.options.retry is not None:
            inheritance = await inherit(turn, request.options.retry)
            request = request.retrying(RunRequest.read(inheritance.original))
            plan = request.given_plan or inheritance.plan
            finished.add(inheritance.finished)
            actions = inheritance.actions
            conversation.clarifications += inheritance.clarifications
        context = RunContext(turn, request, self._registry, self._slots)
        context.actions.all += actions
        # A time limit would go on running while the task waits.
        turn.may_stay = context.budget.seconds is None
        await conversation.read(context, task)
        context.request = await with_rows(turn, request)
        run = Run(context, conversation, finished)
        try:
            async with context.time_limit():
                await run.finish(plan)
        except Exception:
            run.announce_stop()
            raise

    async def _peer(self, task: TaskContext, left: OpenDelegation) -> Peer:
        return await self._registry.holder(left.agent, task.caller, left.registration, left.task_id)
