"""kill -9 at random moments, of the orchestrator and of its workers.

CHAOS_KILLS and CHAOS_SEED make a longer or another run: see docs/durability.md.
"""

import asyncio
import os
import random
import runpy
import sqlite3
from collections import Counter
from contextlib import closing, suppress

import httpx
import pytest

from support.stage import RUNS, open_stage, plan, step
from support.wire import message, questions, state, text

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


async def insist(call):
    """A caller that sends the same request again until the orchestrator answers."""
    while True:
        with suppress(httpx.TransportError):
            return await call()
        await asyncio.sleep(0.2)


async def caller(rpc, number, stop, effects):
    dice, runs = random.Random(f"{SEED} {number}"), 0

    async def send(sent):
        return (await insist(lambda: rpc.call("SendMessage", message=sent)))["task"]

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


async def killer(services, stop):
    dice = random.Random(SEED)
    for _ in range(KILLS):
        await asyncio.sleep(dice.uniform(0, 2.5))
        victim = dice.choice(services)
        victim.kill()
        victim.start(wait=False)
        # Now and then the next kill comes while this one is still starting.
        if dice.random() < 0.8:
            await asyncio.to_thread(victim.wait_ready)
    stop.set()


@pytest.mark.timeout(240 + 20 * KILLS)
async def test_every_accepted_task_completes_and_no_effect_is_missing_or_doubled(tmp_path):
    world = tmp_path / "world.db"
    with closing(sqlite3.connect(world)) as connection:
        connection.executescript(runpy.run_path(RUNS / "ledger_worker.py")["SCHEMA"])

    with open_stage(tmp_path, DEPUTIZE_PATIENCE_SECONDS=300) as stage:
        stage.puppet.kill()
        workers = {
            name: stage.serve("ledger_worker:agent", env={"WORLD": world, "WORKER_NAME": name})
            for name in WORKERS
        }
        for name, worker in workers.items():
            stage.register(name, worker.wait_ready().url)
        stop, expected = asyncio.Event(), []
        _, *runs = await asyncio.gather(
            killer([stage.orchestrator, stage.orchestrator, *workers.values()], stop),
            *(caller(stage.rpc, number, stop, expected) for number in range(CALLERS)),
        )
        stage.orchestrator.wait_ready()
        stored = await stage.rpc.call("ListTasks", pageSize=1)

    with closing(sqlite3.connect(world)) as connection:
        effects = Counter(name for (name,) in connection.execute("SELECT name FROM effects"))
        calls, late = connection.execute("SELECT count(*), sum(after_finish) FROM calls").fetchone()
    print(f"{KILLS} kills, {sum(runs)} runs, {len(expected)} effects, {calls} calls")
    assert stored["totalSize"] == sum(runs)
    assert effects == Counter(expected)
    assert late == 0
