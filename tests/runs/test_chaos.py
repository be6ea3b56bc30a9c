"""kill -9 at random moments, of orchestrators and their workers; and on PostgreSQL, pauses of a
replica and restarts of the database too.

CHAOS_KILLS and CHAOS_SEED make a longer or another run: see docs/durability.md.
"""

import asyncio
import math
import os
import random
import runpy
import signal
import sqlite3
from collections import Counter
from contextlib import closing

import httpx
import pytest

from support import services
from support.postgres import Postgres
from support.stage import RUNS, open_stage, plan, step
from support.wire import Rpc, message, questions, state, text

KILLS = int(os.environ.get("CHAOS_KILLS", "9"))
SEED = int(os.environ.get("CHAOS_SEED", "1"))
CALLERS = 6
WORKERS = ("left", "right")


def random_run(dice, run):
    """A plan of sums over earlier sums, its answer, and the names of its effects."""
    steps, sums, effects = [], {}, []
    for number in range(dice.randint(3, 7)):
        needs = [each for each in sums if dice.random() < 0.5]
        own, asks = dice.randint(1, 99), dice.random() < 0.15
        name = f"{run}.{number}{'.asks' if asks else ''}"
        quoted = " ".join(f"{{{{ steps.{need}.text }}}}" for need in needs)
        words = f"{name} {dice.choice([0, 0.05, 0.3, 1])} {own} {quoted}"
        steps.append(step(f"s{number}", words, dice.choice(WORKERS)))
        sums[f"s{number}"] = own + sum(sums[need] for need in needs) + (7 if asks else 0)
        effects += [f"{name}.first", f"{name}.second"]
    return plan(*steps), sums, effects


class Doors:
    """Sends a request to any of the orchestrators, and again to any, until one answers."""

    def __init__(self, orchestrators, token):
        self._rpcs = [Rpc(each.url, token=token) for each in orchestrators]
        self._dice = random.Random(SEED)

    async def call(self, method, **params):
        while True:
            try:
                return await self._dice.choice(self._rpcs).call(method, **params)
            except httpx.HTTPStatusError as error:
                assert error.response.status_code == 503, error.response.text
            except httpx.TransportError:
                pass
            await asyncio.sleep(0.2)


async def caller(doors, number, stop, effects):
    dice, runs = random.Random(f"{SEED} {number}"), 0

    async def send(sent):
        return (await doors.call("SendMessage", message=sent))["task"]

    while not stop.is_set():
        part, sums, expected = random_run(dice, f"{number}-{runs}")
        task = await send(message("go", part))
        while state(task) == "input-required":
            reply = {"data": {"question": questions(task)[0]["id"], "text": "7"}}
            task = await send(message(reply, taskId=task["id"]))
        assert state(task) == "completed", task["status"]
        assert {name: int(text(task, name)) for name in sums} == sums
        assert int(text(task)) == list(sums.values())[-1]
        effects += expected
        runs += 1
    return runs


class Havoc:
    def __init__(self, orchestrators, workers, postgres=None):
        self._orchestrators, self._workers, self._postgres = orchestrators, workers, postgres
        self._dice = random.Random(SEED)
        self.done = Counter()

    async def wreak(self, stop):
        faults = [self._kill] * KILLS
        if self._postgres:
            faults += [self._pause, self._restart_database] * math.ceil(KILLS / 5)
        self._dice.shuffle(faults)
        for fault in faults:
            await asyncio.sleep(self._dice.uniform(0, 2.5))
            await fault()
        stop.set()

    async def _kill(self):
        self.done["kills"] += 1
        victim = self._dice.choice(self._dice.choice([self._orchestrators, self._workers]))
        victim.kill()
        victim.start(wait=False)
        # Now and then the next fault comes while this one is still starting.
        if self._dice.random() < 0.8:
            await asyncio.to_thread(victim.wait_ready)

    async def _pause(self):
        """In turn, for long enough to be taken for dead, and for less."""
        self.done["pauses"] += 1
        victim = self._dice.choice(self._orchestrators)
        victim.process.send_signal(signal.SIGSTOP)
        await asyncio.sleep(self._dice.uniform(*(11, 14) if self.done["pauses"] % 2 else (1, 10)))
        victim.process.send_signal(signal.SIGCONT)

    async def _restart_database(self):
        self.done["database restarts"] += 1
        await self.settle()  # A service does not start without its database.
        await asyncio.to_thread(self._dice.choice([self._postgres.crash, self._postgres.stop]))
        await asyncio.sleep(self._dice.uniform(0, 3))
        await asyncio.to_thread(self._postgres.start)

    async def settle(self):
        for each in (*self._orchestrators, *self._workers):
            await asyncio.to_thread(each.wait_ready)


@pytest.fixture(params=["one orchestrator on SQLite", "three replicas on PostgreSQL"])
def postgres(request, monkeypatch):
    if "SQLite" in request.param:
        yield None
        return
    with Postgres() as server:
        monkeypatch.setattr(services, "postgres", server)
        yield server


@pytest.mark.own_database
@pytest.mark.timeout(300 + 30 * KILLS)
async def test_every_accepted_task_completes_and_no_effect_is_missing_or_doubled(
    tmp_path, postgres
):
    world = tmp_path / "world.db"
    with closing(sqlite3.connect(world)) as connection:
        connection.executescript(runpy.run_path(RUNS / "ledger_worker.py")["SCHEMA"])

    settings = {"DEPUTIZE_PATIENCE_SECONDS": 300, "DEPUTIZE_RATE_LIMIT": 0}
    with open_stage(tmp_path, **settings) as stage:
        stage.puppet.kill()
        replica = settings | {"DEPUTIZE_PUBLIC_URL": stage.url}
        more = [stage.serve("orchestrator", env=replica) for _ in range(2 if postgres else 0)]
        workers = {
            name: stage.serve("ledger_worker:agent", env={"WORLD": world, "WORKER_NAME": name})
            for name in WORKERS
        }
        for name, worker in workers.items():
            stage.register(name, worker.wait_ready().url)
        orchestrators = [stage.orchestrator, *more]
        havoc = Havoc(orchestrators, list(workers.values()), postgres)
        await havoc.settle()
        doors, stop, expected = Doors(orchestrators, stage.token), asyncio.Event(), []
        _, *runs = await asyncio.gather(
            havoc.wreak(stop), *(caller(doors, number, stop, expected) for number in range(CALLERS))
        )
        stored = await doors.call("ListTasks", pageSize=1)
        logged = "".join(each.output() for each in (*orchestrators, *workers.values()))

    with closing(sqlite3.connect(world)) as connection:
        effects = Counter(name for (name,) in connection.execute("SELECT name FROM effects"))
        calls, late = connection.execute("SELECT count(*), sum(after_finish) FROM calls").fetchone()
    print(f"{dict(havoc.done)}: {sum(runs)} runs, {len(expected)} effects, {calls} calls")
    assert stored["totalSize"] == sum(runs)
    assert effects == Counter(expected)
    assert late == 0
    if (at := logged.find("Traceback")) >= 0:
        pytest.fail(logged[max(at - 300, 0) : at + 8000])
