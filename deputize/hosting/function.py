"""Driving an agent that is an async function."""

from a2a.types import a2a_pb2 as pb

from deputize.hosting.context import TaskContext
from deputize.hosting.loose_ends import LooseEnds
from deputize.hosting.service import AgentFunction, Driver
from deputize.hosting.turn import Turn


class FunctionDriver(Driver):
    """`tidy` is given a task that has ended with loose ends."""

    def __init__(
        self, function: AgentFunction, *, direct: bool, tidy: AgentFunction | None = None
    ) -> None:
        self._function = function
        self._direct = direct
        self._tidy = tidy
        self.delegates = self.cleans_up = tidy is not None

    async def drive(self, turn: Turn) -> None:
        events = turn.events
        if not self._direct:
            turn.set_status(events.status(pb.TASK_STATE_WORKING), "started")
        try:
            answer = await self._function(TaskContext(turn))
        finally:
            turn.needs_clean_up = self.cleans_up and bool(LooseEnds(turn).held())
        if self._direct and answer is not None and turn.writer.unused:
            await turn.end_with_message(events.message([answer]))
            return
        if answer is not None:
            turn.writer.add(events.artifact("answer", [answer]))
        await turn.end(events.status(pb.TASK_STATE_COMPLETED))

    async def clean_up(self, turn: Turn) -> None:
        if self._tidy is not None:
            await self._tidy(TaskContext(turn))
