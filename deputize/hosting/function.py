"""Driving an agent that is an async function."""

from a2a.types import a2a_pb2 as pb

from deputize.hosting.context import TaskContext
from deputize.hosting.service import AgentFunction, Driver
from deputize.hosting.turn import Turn


class FunctionDriver(Driver):
    def __init__(self, function: AgentFunction, *, direct: bool) -> None:
        self._function = function
        self._direct = direct

    async def drive(self, turn: Turn) -> None:
        events = turn.events
        if not self._direct:
            turn.set_status(events.status(pb.TASK_STATE_WORKING), "started")
        answer = await self._function(TaskContext(turn))
        if self._direct and answer is not None and turn.writer.unused:
            await turn.end_with_message(events.message([answer]))
            return
        if answer is not None:
            turn.writer.add(events.artifact("answer", [answer]))
        await turn.end(events.status(pb.TASK_STATE_COMPLETED))
