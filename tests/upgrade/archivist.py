"""The agent whose tasks are in the fixtures. Its steps and its question must stay as they are."""

import asyncio
import os

from deputize import Agent, TaskContext
from deputize.errors import TaskError

ERA = os.environ["ARCHIVIST_ERA"]


async def stamp(word: str) -> str:
    return f"{word} {ERA}"


async def linger() -> str:
    if ERA == "then":
        await asyncio.Event().wait()
    return f"finished {ERA}"


@Agent
async def archivist(task: TaskContext) -> str:
    """Says which release did each part of its work."""
    word = task.parts[0].content
    begun = await task.step("stamp", stamp, word)
    match word:
        case "asked":
            return f"{begun}, {(await task.ask('And now?')).text}"
        case "failed" if ERA == "then":
            raise TaskError("Not yet.")
        case "begun":
            await task.progress("Lingering.")
            return f"{begun}, {await task.step('linger', linger)}"
    return begun
