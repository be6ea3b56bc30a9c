"""The finished steps of a task, kept as DBOS checkpoints and found again by key."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from dbos import DBOS
from dbos import error as dbos_errors

from deputize.storage.database import Database, storage_errors
from deputize.storage.retry import until_stored
from deputize.storage.workflows import checkpoint, detached, few_at_once, workflow_id

T = TypeVar("T")

_CHECKPOINT: Any = {"name": "results"}


class Journal:
    """Used inside a turn's workflow.

    DBOS replays by position, so concurrent branches that finish in another order would silently
    swap results, and a new workflow would know nothing of the last. Each checkpoint is therefore
    a map of results by key, and a resumed task reads those of all its turns at once.

    Results are stored in the order given. Those that wait for one checkpoint share the next.
    Once the workflow is another replica's, `on_lost` is called and whoever waits is cancelled.
    """

    def __init__(self, database: Database, workflow: str, on_lost: Callable[[], None]) -> None:
        self.lost = False
        self._database, self._workflow = database, workflow
        self._on_lost = on_lost
        self.results: dict[str, Any] = {}
        self._unsaved: dict[str, Any] = {}
        self._next: asyncio.Task[None] | None = None
        self._last: asyncio.Task[None] | None = None

    async def resume(self, task_id: str, turn: int) -> None:
        self.results, filled = await _read(task_id, turn)
        if not self._database.shared:
            return
        # Move this workflow past the positions that it filled before the crash.
        for _ in range(filled):
            async with few_at_once:
                await self._checkpoint({})

    async def confirm(self) -> None:
        """Return only if the workflow is still this one's to run."""
        await self._save(self._last)

    def put(self, key: str, result: Any) -> None:
        """Store a result soon."""
        self.results[key] = self._unsaved[key] = result
        if self._next is None:
            self._next = self._last = asyncio.create_task(self._save(self._last))

    async def flush(self) -> None:
        """Wait until every result given so far is stored."""
        if self._last is not None:
            await asyncio.shield(self._last)

    async def record(self, key: str, result: Any) -> None:
        self.put(key, result)
        await self.flush()

    async def _save(self, previous: asyncio.Task[None] | None) -> None:
        if previous is not None:
            await previous
        if not self._database.shared:
            work = checkpoint(self._workflow, _CHECKPOINT["name"], self._take())
            await until_stored(lambda: self._database.write(work))
            return
        async with few_at_once:
            results = self._take()
            # DBOS notices that a successor has the workflow only past what that one has filled.
            while not await self._checkpoint(results):
                pass

    def _take(self) -> dict[str, Any]:
        results, self._unsaved, self._next = self._unsaved, {}, None
        return results

    async def _checkpoint(self, results: dict[str, Any]) -> bool:
        """False if this position was filled already: DBOS then stores nothing, and says nothing."""
        stored = False

        def give() -> dict[str, Any]:
            nonlocal stored
            stored = True
            return results

        try:
            await _insist(lambda: DBOS.run_step_async(_CHECKPOINT, give))
        except dbos_errors.DBOSWorkflowConflictIDError:
            self.lost = True
            self._on_lost()
            raise asyncio.CancelledError from None
        return stored


async def results_of(task_id: str, turns: int) -> dict[str, Any]:
    """Another task's results."""
    return (await _read(task_id, turns))[0]


async def _read(task_id: str, turns: int) -> tuple[dict[str, Any], int]:
    results: dict[str, Any] = {}
    steps = []
    for turn in range(1, turns + 1):
        steps = await _checkpoints(workflow_id(task_id, turn))
        for step in steps:
            results.update(step["output"] or {})
    return results, max((step["function_id"] for step in steps), default=0)


async def _checkpoints(workflow: str) -> list[Any]:
    async with few_at_once:
        return await _insist(lambda: detached(DBOS.list_workflow_steps_async(workflow)))


async def _insist(call: Callable[[], Awaitable[T]]) -> T:
    async def attempt() -> T:
        with storage_errors():
            return await call()

    return await until_stored(attempt)
