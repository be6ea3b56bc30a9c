"""The finished steps of a task, kept as DBOS checkpoints and found again by key."""

from typing import Any

from dbos import DBOS

from deputize.storage.retry import until_stored
from deputize.storage.workflows import detached, workflow_id

_GAP = ""


class Journal:
    """Used inside a turn's workflow.

    DBOS replays by position, so concurrent branches that finish in another order would silently
    swap results, and a new workflow would know nothing of the last. The journal therefore reads
    the checkpoints of all the task's turns once, and from then on looks them up by key.
    """

    def __init__(self) -> None:
        self.results: dict[str, Any] = {}

    async def resume(self, task_id: str, turn: int) -> None:
        taken: dict[int, str] = {}
        for number in range(1, turn + 1):
            steps = await _checkpoints(workflow_id(task_id, number))
            self.results.update((step["function_name"], step["output"]) for step in steps)
            taken = {step["function_id"]: step["function_name"] for step in steps}
        # Move this workflow past the positions that it filled before the crash.
        for position in range(1, max(taken, default=0) + 1):
            await DBOS.run_step_async({"name": taken.get(position, _GAP)}, _identity, None)
        self.results.pop(_GAP, None)

    async def record(self, key: str, result: Any) -> None:
        await until_stored(lambda: DBOS.run_step_async({"name": key}, _identity, result))
        self.results[key] = result


async def _checkpoints(workflow: str) -> list[Any]:
    return await until_stored(lambda: detached(DBOS.list_workflow_steps_async(workflow)))


def _identity(result: Any) -> Any:
    return result
