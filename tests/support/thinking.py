"""Real tasks in the test's own process, on a SQLite database in its home, with no server.

Tests that use them import the fixture `close_tasks`, themselves or in their `conftest.py`.
"""

import asyncio
import os
import sqlite3
import uuid
from contextlib import closing

import pytest
from a2a.types import a2a_pb2 as pb

from deputize import TaskContext, Toolbox, solve
from deputize.auth.caller import Caller
from deputize.auth.vault import Vault
from deputize.client.task import Task
from deputize.protocol import progress_of, to_part
from deputize.remote.outbound import Outbound
from deputize.runtime import Host, Turn
from deputize.settings import Settings
from deputize.storage import Database
from deputize.tasks import Incoming, TaskLog, TaskRecord, migrate, reading

_logs = {}
_turns = []
_empty = []


@pytest.fixture(autouse=True)
async def close_tasks():
    yield
    await close()


async def close():
    while _turns:
        turn = _turns.pop()
        turn.stop()
        await turn.writer.flush()
        await turn.host.outbound.aclose()
    while _logs:
        _logs.popitem()[1].database.close()


def new_task(*contents, metadata=None, context="", owner="al", agent="agent", **settings):
    """The `TaskContext` of a task that was just sent `contents`. Other names are settings."""
    settings = Settings.load(**settings)
    log = _log_in(settings)
    host = Host(
        settings=settings,
        name=agent,
        url="http://127.0.0.1",
        database=log.database,
        log=log,
        outbound=Outbound(settings),
        vault=Vault(settings),
    )
    caller = Caller(issuer="urn:test", subject=owner)
    change = _send(host, caller, contents, metadata, context_id=context)
    return _begin(Turn(host, change.record, [change.received], recovered=False))


async def resumed(task):
    """The same task as a restarted service takes it up, with only what its database holds."""
    old = task._turn
    old.stop()
    await old.writer.flush()
    database = old.host.database
    record = await database.read(lambda db: TaskRecord.load(db, task.id))
    turn = Turn(old.host, record, await old.host.log.received(task.id), recovered=True)
    await turn.resume()
    return _begin(turn)


async def answering(task, function, reply):
    """Await `function(task)`, giving `reply` to each question. Returns its result and them."""
    questions = []
    while True:
        try:
            return await function(task), questions
        except asyncio.CancelledError:
            if not (waiting := await stored(task)).waiting:
                raise
        questions += [each.text for each in waiting.questions]
        _send(task._turn.host, task.caller, [reply], None, task_id=task.id)
        task = await resumed(task)


async def complete(task, answer):
    """End a task, so that the next one in its context sees it."""
    await task.attach("answer", answer)
    await task._turn.end(task._turn.events.status(pb.TASK_STATE_COMPLETED))


async def stored(task):
    """The task as its caller would read it now."""
    await task._turn.writer.flush()
    return Task((await task._turn.host.log.get(task.id, task.caller.owner))[1])


async def reported(task):
    """The text of each progress event so far."""
    await task._turn.writer.flush()
    payloads = await task._turn.host.database.read(lambda db: reading.page(db, task.id, 0))
    messages = (
        pb.StreamResponse.FromString(each).status_update.status.message for _, each in payloads
    )
    return [str(event) for each in messages if (event := progress_of(each))]


async def think(task, model=None, *, tools=(), **options):
    task = new_task(task) if isinstance(task, str) else task
    options.setdefault("instructions", "Be brief.")
    return await solve(task, model=model, toolbox=Toolbox(task, tools), **options)


def _log_in(settings):
    if settings.home not in _logs:
        database = Database(settings, f"agent-{os.getpid()}")
        # Migrating takes longer than most tests, so it is done once and the result is copied.
        if _empty:
            database.path.write_bytes(_empty[0])
        else:
            migrate(database)
            with closing(sqlite3.connect(database.path)) as connection:
                _empty.append(connection.serialize())
        _logs[settings.home] = TaskLog(database)
    return _logs[settings.home]


def _send(host, caller, contents, metadata, **ids):
    parts = [to_part(each) for each in contents]
    message = pb.Message(message_id=uuid.uuid4().hex, role=pb.ROLE_USER, parts=parts, **ids)
    incoming = Incoming(
        pb.SendMessageRequest(message=message, metadata=metadata), caller, frozenset()
    )
    with host.database.transaction() as connection:
        return incoming.store(connection, must_answer=True)


def _begin(turn):
    _turns.append(turn)
    return TaskContext(turn)
