"""An answer that arrives in pieces: deputize serve examples/agents/streaming.py:countdown"""

import asyncio
from collections.abc import AsyncIterator

from deputize import Agent, Skill, TaskContext
from deputize.errors import RejectedError


@Agent(skills=[Skill(id="countdown", description="Counts down from a number.", examples=["3"])])
async def countdown(task: TaskContext) -> AsyncIterator[str]:
    """Counts down to lift-off."""
    if not task.text.strip().isdecimal():
        raise RejectedError("Send a whole number to count down from.")
    for number in range(int(task.text), 0, -1):
        yield f"{number}... "
        await asyncio.sleep(0.2)
    yield "lift-off!"
