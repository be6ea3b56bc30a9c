"""The DBOS runtime, which starts a task's turns and starts them again after a crash."""

import asyncio
import contextvars
import json
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from typing import Any, TypeVar

from dbos import DBOS, DBOSConfig, Serializer, SetWorkflowID

from deputize.storage.database import Database, storage_errors

T = TypeVar("T")

# DBOS resumes only the workflows of its own version, which by default is a hash of the source.
# Steps are found by name (see `Journal`), so any release can resume any other's.
_VERSION = "1"
_MAX_RECOVERIES = 1000

# DBOS gives each call a thread. Hundreds of them, fighting over the interpreter and one SQLite
# connection, would starve the task log's writer; so all but a few wait here.
few_at_once = asyncio.Semaphore(3)


class _Json(Serializer):
    """In place of pickle, with which whoever can write to the database could run code."""

    def serialize(self, data: Any) -> str:
        return json.dumps(data, default=repr, separators=(",", ":"))

    def deserialize(self, serialized_data: str) -> Any:
        return json.loads(serialized_data)

    def name(self) -> str:
        return "json"


def workflow_id(task_id: str, turn: int) -> str:
    return f"{task_id}/{turn}"


def detached(work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
    """Run outside the current workflow, where DBOS would count the call as one of its steps."""
    return asyncio.create_task(work, context=contextvars.Context())


class Workflows:
    """One per process. Making it resumes the turns that were running when the process died."""

    def __init__(self, database: Database, run: Callable[[str, int], Awaitable[None]]) -> None:
        config: DBOSConfig = {
            "name": "deputize",
            "application_version": _VERSION,
            "system_database_url": database.write_engine.url.render_as_string(),
            "system_database_engine": database.write_engine,
            "serializer": _Json(),
            "log_level": "ERROR",
            "max_executor_threads": 64,
        }
        if database.schema:
            config["dbos_system_schema"] = database.schema
        DBOS(config=config)

        @DBOS.workflow(name="turn", max_recovery_attempts=_MAX_RECOVERIES)
        async def turn(task_id: str, number: int) -> None:
            await run(task_id, number)
            if workflow := asyncio.current_task():
                # DBOS writes the workflow's end once this returns.
                await few_at_once.acquire()
                workflow.add_done_callback(lambda _: few_at_once.release())

        self._turn = turn
        with storage_errors():
            DBOS.launch()

    async def start(self, task_id: str, turn: int) -> None:
        """Start a turn, unless it was started before."""
        async with few_at_once:
            with storage_errors(), SetWorkflowID(workflow_id(task_id, turn)):
                await DBOS.start_workflow_async(self._turn, task_id, turn)

    async def statuses(self, ids: Sequence[str]) -> dict[str, str]:
        with storage_errors():
            found = await DBOS.list_workflows_async(
                workflow_ids=list(ids), load_input=False, load_output=False
            )
        return {each.workflow_id: each.status for each in found}

    async def delete(self, ids: Sequence[str]) -> None:
        with storage_errors():
            await DBOS.delete_workflows_async(list(ids))

    def close(self) -> None:
        DBOS.destroy(destroy_registry=True)
