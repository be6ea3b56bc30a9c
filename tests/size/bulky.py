"""An agent that takes large files and gives large answers."""

import asyncio
import os
from pathlib import Path

from deputize import Agent

FOLDER = Path(os.environ["BULKY_FOLDER"])
running = set()


@Agent
async def bulky(task):
    """Takes `BYTES GATE`. Once the gate is open, says how busy it was, padded to so many bytes."""
    size, gate = task.parts[0].content.split()[:2]
    running.add(task.id)
    busy = len(running)
    with (FOLDER / f"{gate}.reached").open("a") as file:
        file.write(".")
    while gate != "open" and not (FOLDER / gate).exists():
        await asyncio.sleep(0.02)
    running.remove(task.id)
    return f"{busy} {sum(len(file.content) for file in task.files)}".ljust(int(size), "!")
