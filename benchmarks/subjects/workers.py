"""Agents that are hosted on Deputize."""

import asyncio
import time

from deputize import Agent, TaskContext


@Agent
async def sleeper(task: TaskContext) -> str:
    """Sleeps for as many seconds as the message says."""
    await asyncio.sleep(float(task.parts[0].content))
    return "slept"


@Agent
async def clock(task: TaskContext) -> str:
    """Reports the time twenty times a second, as often as the message says."""
    for _ in range(int(task.text)):
        await asyncio.sleep(0.05)
        await task.progress(repr(time.time()))
    return "ticked"
