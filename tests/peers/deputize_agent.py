"""The agent that the other peers are, on Deputize."""

import asyncio

from deputize import Agent, Skill
from deputize.errors import TaskError


@Agent(name="Ours", skills=[Skill(id="echo-ours", description="Echoes.")])
async def echo(task):
    """Does what its message says: `ask`, `wait`, `fail`, or echo."""
    await task.progress("on it")
    words = (await task.ask("Which?")).text if task.text == "ask" else task.text
    if words == "fail":
        raise TaskError("out of coffee")
    await asyncio.sleep({"wait": 600, "slow": 1}.get(words, 0))
    if task.files:
        await task.attach("answer", f"ours({words})", *task.files, *task.data)
        return None
    return f"ours({words})"
