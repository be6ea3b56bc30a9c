"""GetTask and ListTasks with 100,000 stored tasks, beside the same with 1,000.

python benchmarks/stored.py
"""

import asyncio
import random
import statistics
import time
import uuid
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from a2a.types import a2a_pb2 as pb
from five_calls import FiveCalls, five_calls
from harness import Server, client, judge, new_home

from deputize.settings import Settings
from deputize.storage.database import Database
from deputize.tasks import reading
from deputize.tasks.record import Change, LogEntry, TaskRecord
from deputize.tasks.tables import tasks

FEW, MANY = 1_000, 100_000
SAMPLES = 100
_BATCH = 1_000
_AS_SUMMARIZED = tasks.update().where(tasks.c.summarized == sa.false()).values(summarized=True)

# Each gives a request's method and parameters, for one of the stored tasks.
REQUESTS: dict[str, Callable[[TaskRecord], tuple[str, dict[str, Any]]]] = {
    "Get": lambda task: ("GetTask", {"id": task.id}),
    "List": lambda _: ("ListTasks", {}),
    "List by state": lambda _: ("ListTasks", {"status": "TASK_STATE_COMPLETED"}),
    "List by context": lambda task: ("ListTasks", {"contextId": task.context_id}),
}


async def fill(five: FiveCalls, server: Server, home: Path, size: int) -> list[TaskRecord]:
    """Make one five-call run, and copy it through the task log until there are `size`."""
    async with client() as http:
        task_id = await five.run(server, http)
    with closing(Database(Settings(home=home), "orchestrator")) as database:
        with database.transaction() as connection:
            original = TaskRecord.load(connection, task_id)
            payloads = reading.page(connection, task_id, 0)
        assert original is not None
        entries = [LogEntry.of(pb.StreamResponse.FromString(payload)) for _, payload in payloads]
        records = [original]
        while left := size - len(records):
            with database.transaction() as connection:
                for _ in range(min(left, _BATCH)):
                    change = _copy(original, entries, age=size - len(records))
                    records.append(change.save(connection).record)
                # Else the orchestrator would be summarizing the copies while it is timed.
                connection.execute(_AS_SUMMARIZED)
    return records


def _copy(original: TaskRecord, entries: list[LogEntry], age: int) -> Change:
    task_id, context_id, at = str(uuid.uuid4()), str(uuid.uuid4()), original.created_at - age
    record = replace(original, id=task_id, context_id=context_id, created_at=at, updated_at=at)
    copies = []
    for entry in entries:
        # Ids are of one length, so the bytes are still protobuf.
        payload = entry.payload.replace(original.id.encode(), task_id.encode())
        payload = payload.replace(original.context_id.encode(), context_id.encode())
        copies.append(entry._replace(payload=payload))
    return Change(record, copies, new=True)


async def compare(stores: dict[int, tuple[Server, list[TaskRecord]]]) -> None:
    dice, times = random.Random(0), defaultdict(list)
    async with client() as http:
        for _ in range(SAMPLES):
            for name, request in REQUESTS.items():
                for size, (server, records) in stores.items():
                    method, params = request(dice.choice(records))
                    began = time.perf_counter()
                    found = await server.call(http, method, **params)
                    times[name, size].append((time.perf_counter() - began) * 1000)
                    listed = found.get("tasks", [found])
                    if len(listed) != (1 if params.keys() & {"id", "contextId"} else 50):
                        raise RuntimeError(f"{name} found {len(listed)} tasks.")
    for name in REQUESTS:
        few, many = (statistics.median(times[name, size]) for size in (FEW, MANY))
        judge(f"{name}, {few:.1f} ms with {FEW:,} and {many:.1f} with {MANY:,}", many / few, 2)


def main() -> None:
    with new_home() as folder, five_calls(folder) as five, ExitStack() as stack:
        stores = {}
        for size in (FEW, MANY):
            (home := folder / str(size)).mkdir()
            server = stack.enter_context(five.orchestrator(home))
            stores[size] = server, asyncio.run(fill(five, server, home, size))
        asyncio.run(compare(stores))


if __name__ == "__main__":
    main()
