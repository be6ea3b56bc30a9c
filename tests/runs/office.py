"""Agents whose scripted models never word anything the same way twice, and their planner.

A job is a list of deeds, such as `send:7.0.a pay:7.0.b`: a tool, and the name of its effect on the
world. `ask:NAME` has the mailer send it, and at `fail:NAME` the model breaks down, once. Each
value of VERSION is another version of the agents.
"""

import asyncio
import json
import os
import random
import re
import uuid

from ledger_worker import write

from deputize import Agent, AgentTool, Policy, calculator, tool
from deputize.errors import ModelError
from deputize.testing import ScriptedModel, ToolCall

VERSION = int(os.environ.get("VERSION", "0"))
DEED = re.compile(r"(send|post|pay|ask|fail):([\w.-]+)")


def words():
    return uuid.uuid4().hex[:8]


def times(name):
    """How often this has been counted before."""
    before = "SELECT count(*) FROM counted WHERE name = ?", name
    return write(before, ("INSERT INTO counted VALUES (?)", name))[0]


async def affect(text, key):
    await asyncio.sleep(pause := random.choice([0, 0.05, 0.4]))
    write(("INSERT OR IGNORE INTO effects VALUES (?, ?, '')", key, text.split()[0]))
    await asyncio.sleep(pause)
    return "Done."


@tool
async def send(text: str) -> str:
    """Send a mail."""
    return await affect(text, words())


@tool(needs_approval=True)
async def pay(text: str) -> str:
    """Pay a bill."""
    return await affect(text, words())


@tool(effect="idempotent")
async def post(text: str, idempotency_key: str) -> str:
    """Post a notice."""
    return await affect(text, idempotency_key)


def reply(request):
    """Do the deeds that no call so far has named, one or two at a time, and then answer."""
    at, job = next((i, m.text) for i, m in enumerate(request.messages) if DEED.search(m.text))
    calls = json.dumps([each.model_dump(mode="json") for each in request.messages[at + 1 :]])
    todo = []
    for verb, name in DEED.findall(job):
        if verb == "fail":
            if not todo and not times(name):
                raise ModelError("The model broke down.")
            continue
        if f"{name} " not in calls:
            ask = ToolCall(name="mailer", arguments={"task": f"send:{name} {words()}"})
            own = ToolCall(name=verb, arguments={"text": f"{name} {words()}"})
            todo.append(ask if verb == "ask" else own)
    if not request.json_schema:
        return todo[: random.randint(1, 2)] or f"Finished, {words()}."
    if todo:
        return {"tool": todo[0].name, "arguments": todo[0].arguments}
    return {"answer": f"Finished, {words()}."}


def instructed(name, *tools):
    dice, model = random.Random(VERSION), ScriptedModel(then=reply)
    model.context = dice.randrange(20_000, 200_000)
    loop = {"name": "react", "call_format": dice.choice(["native", "json"])}
    learning = {"name": "reflexion", "actor": loop, "evaluator": lambda *_: True}
    return Agent(
        name=name,
        instructions=f"Do the job. This is version {VERSION}.",
        model=model,
        strategy=dice.choice([loop, learning]) if VERSION else "react",
        tools=[*tools, *dice.choice([[], [calculator]])],
        policy=Policy(ask=["s*"] if VERSION % 5 == 4 else []),
    )


class Needed(AgentTool):
    async def tools(self, task):
        """An agent that is down would be left out, and the job could not be done."""
        while not (tools := await super().tools(task)):
            await asyncio.sleep(0.2)
        return tools


mailer = instructed("mailer", send, post, pay)
if "MAILER" in os.environ:
    deputy = instructed("deputy", Needed(os.environ["MAILER"], name="mailer"))


async def advise(request):
    """A goal is JSON: its name, the jobs of its steps by agent, and the verdicts to give first."""
    goal = json.loads(request["goal"])
    if "shortlist" in request:
        steps = [
            {"id": f"s{words()}", "agent": agent, "input": f"{job} ({words()})"}
            for agent, job in goal["jobs"]
        ]
        for step, last in zip(steps[1:], steps, strict=False):
            step["needs"] = [last["id"]] * random.randint(0, 1)
        return {"steps": steps}
    [decision, *_] = [*goal["verdicts"][times(goal["name"]) :], "approve"]
    rejected = random.choice(request["steps"])["id"]
    return {"decision": decision, "reason": words(), "feedback": {rejected: words()}}


@Agent
async def advisor(task):
    """Plans anew in other words and under other ids, and reviews."""
    return await task.step("advise", advise, task.data[0])
