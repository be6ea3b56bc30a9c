"""The DBOS runtime, which starts a task's turns and starts them again after a crash."""

import asyncio
import contextvars
import json
import logging
import threading
from collections.abc import Awaitable, Callable, Collection, Coroutine, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import datetime
from typing import Any, TypeVar

from dbos import DBOS, DBOSConfig, Serializer, SetWorkflowID, WorkflowStatus
from dbos import error as dbos_errors

from deputize.retry import backoff, until_stored
from deputize.storage import Database, storage_errors, this_process

T = TypeVar("T")
logger = logging.getLogger(__name__)

# DBOS resumes only the workflows of its own version, which by default is a hash of the source.
# A turn keeps its results in the task log, so any release can resume an earlier one's.
_VERSION = "1"
_MAX_RECOVERIES = 1000
_APPLICATION = "deputize"
_QUEUE = "turns"
_ENDING_SECONDS = 0.25
_CLOSE_SECONDS = 2
# DBOS checks a replayed step's name, and the steps in workflows begun by 0.1.0 have this one.
_PROBE: Any = {"name": "results"}

# DBOS gives each call a thread. Hundreds of them, fighting over the interpreter and one SQLite
# connection, would starve the task log's writer; so all but a few wait here.
_few_at_once = asyncio.Semaphore(3)


class _Json(Serializer):
    """In place of pickle, with which whoever can write to the database could run code."""

    def serialize(self, data: Any) -> str:
        return json.dumps(data, default=_as_text, separators=(",", ":"))

    def deserialize(self, serialized_data: str) -> Any:
        return json.loads(serialized_data)

    def name(self) -> str:
        return "json"


def _as_text(value: object) -> str:
    return value.isoformat() if isinstance(value, datetime) else repr(value)


def workflow_id(task_id: str, turn: int) -> str:
    return f"{task_id}/{turn}"


def detached(work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
    """Run outside the current workflow, where DBOS would count the call as one of its steps."""
    return asyncio.create_task(work, context=contextvars.Context())


async def _hold_place_for_ending() -> None:
    """Hold a place in `_few_at_once` for DBOS to write the current workflow's end.

    Only briefly: if the workflow has been taken away, DBOS waits instead until its new owner ends
    it. That may be this same process, which needs a place to do so.
    """
    if workflow := asyncio.current_task():
        await _few_at_once.acquire()
        place = ExitStack()
        place.callback(_few_at_once.release)
        workflow.add_done_callback(lambda _: place.close())
        asyncio.get_running_loop().call_later(_ENDING_SECONDS, place.close)


class Workflows:
    """One per process.

    DBOS knows each process by a name of its own, so it resumes nothing as it starts. It would try
    only once, and `recover` can be repeated without disturbing the turns that run here.
    """

    def __init__(self, database: Database, run: Callable[[str, int, int], Awaitable[None]]) -> None:
        # DBOS doubles its pause after each failure, up to a minute and a half. While its engine
        # waits it sees no failure, so it goes on as soon as the database does.
        self._impatient = threading.Event()
        self._impatient.set()
        self._running: dict[object, str] = {}
        config: DBOSConfig = {
            "name": _APPLICATION,
            "application_version": _VERSION,
            "system_database_url": database.write_engine.url.render_as_string(),
            "system_database_engine": database.waiting_engine(self._impatient),
            "executor_id": this_process(),
            "serializer": _Json(),
            "log_level": "ERROR",
            "max_executor_threads": 64,
            # This thread has nothing to poll for, but a stop waits for it to wake.
            "notification_listener_polling_interval_sec": 0.1,
        }
        if database.schema:
            config["dbos_system_schema"] = database.schema
            config["use_listen_notify"] = False
        DBOS(config=config)

        @DBOS.workflow(name="turn", max_recovery_attempts=_MAX_RECOVERIES)
        async def turn(task_id: str, number: int, queued_at: int = 0) -> None:
            self._running[this := object()] = workflow_id(task_id, number)
            try:
                await run(task_id, number, queued_at)
            finally:
                del self._running[this]
            await _hold_place_for_ending()

        self._turn = turn
        self._database = database
        with storage_errors():
            DBOS.launch()
            if database.shared:
                with ThreadPoolExecutor(1) as thread:  # DBOS refuses this call on an event loop.
                    thread.submit(DBOS.register_queue, _QUEUE).result()
        self._impatient.clear()

    async def start(self, task_id: str, turn: int) -> None:
        """Start a turn in this process, unless it was started before."""
        async with _few_at_once:
            with storage_errors(), SetWorkflowID(workflow_id(task_id, turn)):
                await DBOS.start_workflow_async(self._turn, task_id, turn)

    async def enqueue(self, task_id: str, turn: int, epoch: int, replica: str) -> None:
        """Queue a turn, unless it was started before, and wake a replica to take it.

        Should that one not, another does within a second.
        """
        async with _few_at_once:
            with storage_errors(), SetWorkflowID(workflow_id(task_id, turn)):
                await DBOS.enqueue_workflow_async(_QUEUE, self._turn, task_id, turn, epoch)
        if replica == this_process():
            self.wake()
        else:
            await self._database.write(lambda _: self._database.announce(replica))

    def wake(self) -> None:
        DBOS.wake_queue(_QUEUE)

    async def is_ours(self) -> bool:
        """Whether the calling workflow is still this execution's to run.

        DBOS refuses to record a step for any other. It replays the steps that it has without
        asking, so empty steps are tried until one runs.
        """

        async def probe() -> bool:
            ran: list[bool] = []
            async with _few_at_once:
                with storage_errors():
                    await DBOS.run_step_async(_PROBE, lambda: ran.append(True))
            return bool(ran)

        try:
            while not await until_stored(probe):
                pass
        except dbos_errors.DBOSWorkflowConflictIDError:
            return False
        return True

    async def holders(self) -> set[str]:
        """The processes, alive or dead, that have unfinished workflows."""
        with storage_errors():
            found = await DBOS.list_workflows_async(
                status="PENDING", load_input=False, load_output=False
            )
        return {each.executor_id for each in found if each.executor_id}

    async def recover(self, processes: Collection[str]) -> None:
        """Queue the turns of dead processes again. DBOS only logs those that it fails to queue."""
        with storage_errors():
            recovered = await DBOS.recover_workflows_async(list(processes))
        if recovered:
            logger.info("Taking over %d tasks from processes that have gone.", len(recovered))

    async def find(self, ids: Sequence[str]) -> dict[str, WorkflowStatus]:
        with storage_errors():
            found = await DBOS.list_workflows_async(
                workflow_ids=list(ids), load_input=False, load_output=False
            )
        return {each.workflow_id: each for each in found}

    async def until_ended(self, workflow: str) -> None:
        """Return once nobody runs a workflow."""
        pauses = backoff(0.04, 1)
        while found := await until_stored(lambda: self.find([workflow])):
            # On a full disk DBOS fails to record a workflow's end, and does not try again.
            ours = found[workflow].executor_id == this_process()
            if found[workflow].status != "PENDING" or (
                ours and workflow not in self._running.values()
            ):
                return
            await asyncio.sleep(next(pauses))

    async def delete(self, turns: Mapping[str, int]) -> None:
        """Delete the workflows of tasks, given how many turns each has had."""
        ids = [workflow_id(task, turn + 1) for task in turns for turn in range(turns[task])]
        with storage_errors():
            await DBOS.delete_workflows_async(ids)

    async def close(self) -> None:
        self._impatient.set()
        # DBOS has made its threads the loop's own, and `to_thread` must outlive them.
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor())
        # `destroy` joins threads that do not end while the database is away.
        destroying = asyncio.create_task(asyncio.to_thread(DBOS.destroy, destroy_registry=True))
        await asyncio.wait([destroying], timeout=_CLOSE_SECONDS)
