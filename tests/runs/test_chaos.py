"""kill -9 at random moments, of orchestrators and their workers; and on PostgreSQL, pauses of a
replica and restarts of the database too. An agent with a model comes back as a new version.

CHAOS_KILLS and CHAOS_SEED make a longer or another run: see docs/durability.md.
"""

import asyncio
import itertools
import json
import math
import os
import random
import signal
import sqlite3
from collections import Counter
from contextlib import ExitStack, closing

import httpx
import pytest

from support import services
from support.postgres import Postgres
from support.services import Served
from support.stage import RUNS, Stage, plan, step
from support.wire import Rpc, message, questions, reason, state, text

KILLS = int(os.environ.get("CHAOS_KILLS", "9"))
SEED = int(os.environ.get("CHAOS_SEED", "1"))
CALLERS = 6
REST_SECONDS = 0.5


def random_sums(dice, run):
    """A plan of sums over earlier sums, its answer, and the names of its effects."""
    steps, sums, effects = [], {}, []
    for number in range(dice.randint(2, 5)):
        needs = [each for each in sums if dice.random() < 0.5]
        own, asks = dice.randint(1, 99), dice.random() < 0.15
        name = f"{run}.{number}{'.asks' if asks else ''}"
        quoted = " ".join(f"{{{{ steps.{need}.text }}}}" for need in needs)
        words = f"{name} {dice.choice([0, 0.05, 0.3, 1])} {own} {quoted}"
        steps.append(step(f"s{number}", words, "adder"))
        sums[f"s{number}"] = own + sum(sums[need] for need in needs) + (7 if asks else 0)
        effects += [f"{name}.first", f"{name}.second"]
    return steps, sums, effects


def random_jobs(dice, run):
    """Agents with their jobs, as `office.py` reads them, and the names of the effects."""
    jobs, effects = [], []
    for number in range(dice.randint(1, 3)):
        names = [f"{run}.{number}.{letter}" for letter in "abc"[: dice.randint(1, 3)]]
        agent = dice.choice(["mailer", "mailer", "deputy"])
        verbs = ["send", "post", "pay"] if agent == "mailer" else ["ask"]
        deeds = [f"{dice.choice(verbs)}:{name}" for name in names]
        if dice.random() < 0.4:
            deeds.insert(dice.randint(0, len(deeds)), f"fail:{run}.{number}")
        jobs.append((agent, " ".join(deeds)))
        effects += names
    return jobs, effects


class Network(Stage):
    def serve(self, target, **options):
        served = Served(target, home=self.home, cwd=RUNS, **options)
        self._stack.callback(served.close)
        return served.start(wait=False)

    def serve_puppet(self, name):
        return self.serve_office("advisor")

    def serve_office(self, name, **env):
        return self.serve(
            f"office:{name}",
            env={"WORLD": self.folder / "world.db", **env},
            args=["--no-auth"] * (name == "mailer"),
        )

    def effects(self):
        return Counter(name for (name,) in self.read("SELECT name FROM effects"))

    def read(self, query, *values):
        with closing(sqlite3.connect(self.folder / "world.db", timeout=60)) as world:
            return world.execute(query, values).fetchall()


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


class Callers:
    """People who submit work, answer its questions and retry it, and what they expect of it."""

    def __init__(self, doors, network):
        self._doors, self._network, self._dice = doors, network, random.Random(SEED)
        self.effects, self.tasks, self.seen = [], set(), Counter()

    async def call_until(self, stop, number):
        dice, kinds = random.Random(f"{SEED} {number}"), [self._add, self._goal, self._given_plan]
        for run in itertools.count():
            # Callers begin with different kinds, so that the shortest test has them all.
            effects = await kinds[(number + run) % len(kinds)](dice, f"{number}-{run}")
            self.effects += effects
            self.seen["runs"] += 1
            # The next run must not hide a fault, nor a long test end before it is told.
            marks = ", ".join("?" * len(effects))
            found = self._network.read(
                f"SELECT name FROM effects WHERE name IN ({marks})", *effects
            )
            assert sorted(name for (name,) in found) == sorted(effects)
            if stop.is_set():
                return
            await asyncio.sleep(dice.uniform(0, 2 * REST_SECONDS))

    async def _add(self, dice, run):
        """The adder gives no evidence, so its caller is asked before a rejected step runs again."""
        steps, sums, effects = random_sums(dice, run)
        goal = json.dumps({"name": run, "verdicts": ["revise"]})
        task = await self._see_through(goal, plan(*steps, review=dice.random() < 0.3))
        assert state(task) == "completed" or "It was not run again" in reason(task), reason(task)
        assert {name: int(text(task, name)) for name in sums} == sums
        assert int(text(task)) == list(sums.values())[-1]
        return effects

    async def _goal(self, dice, run):
        jobs, effects = random_jobs(dice, run)
        verdicts = dice.choices(["revise", "replan"], k=dice.randint(1, 2))
        task = await self._see_through(
            json.dumps({"name": run, "jobs": jobs, "verdicts": verdicts})
        )
        assert state(task) == "completed", reason(task)
        self.seen["rejections"] += len(verdicts)
        return effects

    async def _given_plan(self, dice, run):
        jobs, effects = random_jobs(dice, run)
        steps = [
            step(
                f"s{n}",
                job,
                agent,
                needs=[f"s{n - 1}"] if n else [],
                retries=dice.choice([0, 0, 1]),
            )
            for n, (agent, job) in enumerate(jobs)
        ]
        task = await self._see_through("go", plan(*steps))
        again = {"data": {"retry": task["id"]}}
        while state(task) != "completed":
            assert "broke down" in reason(task), reason(task)
            self.seen["retries"] += 3
            await asyncio.gather(*(self._send(message(again), wait=False) for _ in range(2)))
            task = await self._see_through(again)
        return effects

    async def _see_through(self, *parts):
        task = await self._send(message(*parts))
        while state(task) == "input-required":
            # Meanwhile the agent that asks may be killed, and come back as a new version.
            await asyncio.sleep(self._dice.uniform(0, 4 * REST_SECONDS))
            question = questions(task)[0]
            reply = {"question": question["id"], **self._answer(question)}
            task = await self._send(message({"data": reply}, taskId=task["id"]))
        return task

    def _answer(self, question):
        """Only a call that a kill cut off is looked up. Any other repeat would be approved."""
        if question["kind"] == "input":
            return {"text": "7"}
        if "adder may have done" in question["text"]:
            return {"approve": False}
        if "cut off by a restart" not in question["text"]:
            return {"approve": True}
        self.seen["calls cut off"] += 1
        name = question["data"][0]["arguments"]["text"].split()[0]
        return {"approve": not self._network.read("SELECT 1 FROM effects WHERE name = ?", name)}

    async def _send(self, sent, wait=True):
        options = {"returnImmediately": not wait, "historyLength": 0}
        task = (await self._doors.call("SendMessage", message=sent, configuration=options))["task"]
        self.tasks.add(task["id"])
        return task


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
            await asyncio.sleep(self._dice.uniform(0, 2.5 if self._postgres else 0.6))
            await fault()
        stop.set()

    async def _kill(self):
        self.done["kills"] += 1
        victim = self._dice.choice(
            self._orchestrators if self._dice.random() < 0.3 else self._workers
        )
        victim.kill()
        victim.env["VERSION"] = str(self.done["kills"])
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
    settings = {
        "DEPUTIZE_PATIENCE_SECONDS": 300,
        "DEPUTIZE_RATE_LIMIT": 0,
        "DEPUTIZE_MAX_ROUNDS": 9,
        "DEPUTIZE_PLANNER": "puppet",
        "DEPUTIZE_REVIEWER": "puppet",
    }
    with ExitStack() as stack:
        network = Network(tmp_path, stack, **settings)
        replica = settings | {"DEPUTIZE_PUBLIC_URL": network.url}
        more = [network.serve("orchestrator", env=replica) for _ in range(2 if postgres else 0)]
        mailer = network.serve_office("mailer")
        workers = {
            "adder": network.serve("ledger_worker:agent", env={"WORLD": tmp_path / "world.db"}),
            "mailer": mailer,
            "deputy": network.serve_office("deputy", MAILER=mailer.url),
        }
        for name, worker in workers.items():
            network.register(name, worker.wait_ready().url)
        orchestrators = [network.orchestrator, *more]
        havoc = Havoc(orchestrators, [*workers.values(), mailer, network.puppet], postgres)
        await havoc.settle()
        doors, stop = Doors(orchestrators, network.token), asyncio.Event()
        callers = Callers(doors, network)
        async with asyncio.TaskGroup() as group:
            group.create_task(havoc.wreak(stop))
            for number in range(CALLERS):
                group.create_task(callers.call_until(stop, number))
        stored = await doors.call("ListTasks", pageSize=1)
        logged = "".join(each.output() for each in (*orchestrators, *workers.values()))

    print(f"{dict(havoc.done + callers.seen)}, {len(callers.effects)} effects")
    assert stored["totalSize"] == len(callers.tasks)
    assert network.effects() == Counter(callers.effects)
    assert network.read("SELECT name FROM calls WHERE after_finish") == []
    if (at := logged.find("Traceback")) >= 0:
        pytest.fail(logged[max(at - 300, 0) : at + 8000])
