"""An agent that makes the tool calls that it is sent, and a client for it.

Its folder, LAB, holds the workspace, the documents and `calls.log`, where tools note each start.
"""

import asyncio
import json
import os
from pathlib import Path

from deputize import Agent, Documents, Policy, Rule, WebSearch, Workspace, fetch_url, tool
from support.wire import Rpc, artifact


class Lab(Rpc):
    def __init__(self, served, folder):
        super().__init__(served.url)
        self.served, self.folder = served, folder

    async def run(self, *calls, parallel=False, **options):
        return await self.send(order(*calls, parallel=parallel), **options)

    async def one(self, tool, **arguments):
        [found] = evidence(await self.run((tool, arguments)))
        return found

    async def decide(self, task, question, approve, **more):
        reply = {"question": question["id"], "approve": approve, **more}
        return await self.send({"data": reply}, taskId=task["id"])

    def starts(self, mark):
        """The idempotency key of each start of a call with this mark."""
        log = self.folder / "calls.log"
        lines = map(json.loads, log.read_text().splitlines() if log.exists() else [])
        return [key for noted, key in lines if noted == mark]


def order(*calls, parallel=False):
    return {"data": {"calls": [list(call) for call in calls], "parallel": parallel}}


def evidence(task):
    return artifact(task, "evidence")[0]["data"]["evidence"]


async def obey(task, toolbox):
    given = task.data[0]
    if given["parallel"]:
        await toolbox.call_all(given["calls"])
    else:
        for name, arguments in given["calls"]:
            if name == "give up":
                raise RuntimeError("a bug")
            await toolbox.call(name, arguments)
    return "done"


def create():
    folder = Path(os.environ["LAB"])
    meeting = asyncio.Barrier(3)

    async def act(mark: str, idempotency_key: str, hold: bool = False):
        with (folder / "calls.log").open("a") as log:
            log.write(json.dumps([mark, idempotency_key]) + "\n")
        while hold and not (folder / mark).exists():
            await asyncio.sleep(0.02)
        return f"did {mark}"

    async def meet(n: int):
        await meeting.wait()
        return n

    def fail(kind: str):
        raise {"value": ValueError, "os": OSError}[kind]("the detail")

    def echo(text: str, times: int = 1):
        return text * times

    space = Workspace(folder / "workspace")
    hasty = Workspace(folder / "workspace", command_timeout=1).run_command
    return Agent(
        obey,
        name="lab",
        tools=[
            tool(act, name="look", effect="read-only"),
            tool(act, name="put", effect="idempotent"),
            tool(act, name="send"),
            tool(act, name="put_hastily", effect="idempotent", timeout=0.5),
            tool(act, name="send_hastily", timeout=0.5),
            tool(act, name="pay"),
            tool(act, name="buy", cost=0.4),
            tool(meet, effect="read-only"),
            tool(fail, effect="read-only"),
            tool(echo, effect="read-only", max_output=100),
            *(space.list_files, space.read_file, space.write_file, space.edit_file),
            space.run_command,
            type(hasty)(**vars(hasty) | {"name": "run_hastily"}),
            fetch_url,
            WebSearch("brave", url=os.environ["LAB_WEB"] + "/brave", api_key="brave-key"),
            Documents(folder / "docs"),
        ],
        policy=Policy(
            ask=["pay"],
            deny=[
                Rule(tool="pay", arguments={"mark": "never*"}),
                Rule(tool="read_file", arguments={"path": "private/*"}),
                Rule(tool="echo", arguments={"text": "quiet", "times": "1"}),
            ],
        ),
    )
