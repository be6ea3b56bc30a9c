"""Send, reply, cancel, subscribe and restart, in seeded random orders, on a real process."""

import asyncio
import contextlib
import random

import httpx
import pytest
from a2a.types import a2a_pb2 as pb
from google.protobuf.json_format import ParseDict

from deputize.protocol import TERMINAL, Fold
from support.subject import Subject
from support.wire import RpcError, text

ACTIONS = {"send": 25, "reply": 25, "open": 12, "cancel": 8, "subscribe": 28}


class World:
    def __init__(self, subject, seed):
        self.subject, self.rpc, self.random = subject, subject.rpc, random.Random(seed)
        self.seed = seed
        self.gates, self.ended, self.subscribers = {}, {}, []

    async def act(self, action):
        if action == "send" or not self.gates:
            gate = f"{self.seed}-{len(self.gates)}"
            verb = self.random.choice(["hold", "ask", "draft", "ask-while"])
            self.gates[await self.rpc.start(f"{verb} {gate}")] = gate
            return
        task_id = self.random.choice(list(self.gates)[-6:])
        with contextlib.suppress(RpcError):
            match action:
                case "reply":
                    await self.rpc.start("word", taskId=task_id)
                case "open":
                    self.subject.open(self.gates[task_id])
                case "cancel":
                    await self.rpc.call("CancelTask", id=task_id)
                case "subscribe":
                    self.subscribers.append(asyncio.create_task(self.subscribe(task_id)))
        await self.look(task_id)

    async def look(self, task_id):
        task = ParseDict(await self.rpc.get(task_id), pb.Task())
        if task.status.state in TERMINAL:
            self.ended.setdefault(task_id, task)
        assert self.ended.get(task_id, task) == task
        return task

    async def subscribe(self, task_id):
        fold = Fold()
        with contextlib.suppress(RpcError, httpx.TransportError):
            async for event in self.rpc.stream("SubscribeToTask", id=task_id):
                fold.apply(ParseDict(event, pb.StreamResponse()))
        return fold.task

    async def finish(self, task_id):
        self.subject.open(self.gates[task_id])
        while "REQUIRED" in (task := await self.rpc.until(task_id))["status"]["state"]:
            await self.rpc.send("word", taskId=task_id)
        if "COMPLETED" in task["status"]["state"]:
            tries = self.subject.count(self.gates[task_id])
            answers = ("word", f"word word {tries}", f"first ran {tries}x", f"try {tries} done")
            assert text(task) in answers
        else:
            assert "CANCELED" in task["status"]["state"]


@pytest.fixture(scope="module")
def subject(tmp_path_factory):
    with Subject(tmp_path_factory.mktemp("random")) as served:
        yield served


@pytest.mark.parametrize("seed", [1, 2])
async def test_terminal_states_never_change_and_streams_add_up_to_the_task(subject, seed):
    world = World(subject, seed)
    actions = world.random.choices(list(ACTIONS), list(ACTIONS.values()), k=200)
    restarts = world.random.sample(range(len(actions)), 2)
    for number, action in enumerate(actions):
        await world.act(action)
        if number in restarts:
            subject.restart()
    for task_id in world.gates:
        await world.finish(task_id)
        await world.look(task_id)

    seen = [task for task in await asyncio.gather(*world.subscribers) if task.id]
    whole = [task for task in seen if task.status.state in TERMINAL]
    assert len(whole) >= 10
    for task in whole:
        assert task == world.ended[task.id]
    for task in seen:
        # One that a restart cut off saw the beginning of the same history.
        assert list(task.history) == list(world.ended[task.id].history)[: len(task.history)]
