"""The orchestrator as an agent: each of its tasks is a run."""

from a2a.types import a2a_pb2 as pb
from a2a.utils.errors import InvalidParamsError

from deputize.auth.caller import Caller
from deputize.protocol import state_name
from deputize.remote.peer import Peer
from deputize.runtime import FunctionDriver, Host, TaskContext, current_turn

from ..registry import Registry
from .context import RunContext, Slots
from .conversation import Conversation
from .request import RunRequest
from .reuse import FinishedCalls, inherit
from .run import Run, check_agents
from .values import bind_inputs


class RunDriver(FunctionDriver):
    def __init__(self) -> None:
        super().__init__(self._run, connect=self._peer)

    def open(self, host: Host, registry: Registry) -> None:
        """Called once, before any task runs."""
        self._host, self._registry, self._slots = host, registry, Slots(host.settings)

    async def admit(self, request: pb.SendMessageRequest, caller: Caller) -> None:
        settings, registry = self._host.settings, self._registry
        try:
            asked = RunRequest.read(request, settings.max_plan_steps)
            asked.check_depth(settings.max_depth)
            if asked.options.retry is not None:
                await self._admit_retry(asked.options.retry, request.message, caller)
            elif (plan := asked.given_plan) is not None:
                bind_inputs(plan, asked.options.inputs, asked.goal)
                registry.check_started(agent for step in plan.steps for agent in step.agents)
                await check_agents(plan, registry, caller)
            elif asked.options.inputs:
                raise ValueError("it gives inputs, and no plan that takes them")
            else:
                registry.check_started([settings.planner])
        except ValueError as error:
            raise InvalidParamsError(f"Cannot run this message: {error}.") from None

    async def _admit_retry(self, task_id: str, message: pb.Message, caller: Caller) -> None:
        old = await self._host.log.record(task_id, caller.owner)
        if not old.ended or old.state == pb.TASK_STATE_COMPLETED:
            raise ValueError(f"the task to retry is {state_name(old.state)}, and has not failed")
        if message.context_id not in ("", old.context_id):
            raise ValueError("a retry belongs in the context of the task that it retries")
        message.context_id = old.context_id
        if task_id not in message.reference_task_ids:
            message.reference_task_ids.append(task_id)

    async def _run(self, task: TaskContext) -> None:
        turn = current_turn(task)
        request = RunRequest.read(turn.received[0].request)
        plan, finished, conversation = request.given_plan, FinishedCalls(), Conversation()
        if request.options.retry is not None:
            inheritance = await inherit(turn, request.options.retry)
            request = request.retrying(RunRequest.read(inheritance.original))
            plan = request.given_plan or inheritance.plan
            finished.add(inheritance.finished)
            conversation.clarifications += inheritance.clarifications
        context = RunContext(turn, request, self._registry, self._slots)
        await conversation.read(context, task)
        run = Run(context, conversation, finished)
        try:
            async with context.time_limit():
                await run.finish(plan)
        except Exception:
            run.announce_stop()
            raise

    async def _peer(self, task: TaskContext, agent: str) -> Peer:
        return await self._registry.peer(agent, task.caller)
