"""The agents of the size benchmark."""

import asyncio
import os
from pathlib import Path

from deputize import Agent, Documents, TaskContext

FOLDER = Path(os.environ["DEPUTIZE_HOME"])
_documents = Documents(FOLDER / "docs") if (FOLDER / "docs").exists() else Documents()


@Agent
async def bulky(task: TaskContext) -> str:
    """Takes `BYTES` or `BYTES GATE`, and gives the size of its files, padded to so many bytes."""
    size, *gates = task.parts[0].content.split()
    for gate in gates:
        (FOLDER / f"{gate}.reached").touch()
        while not (FOLDER / gate).exists():  # noqa: ASYNC110
            await asyncio.sleep(0.05)
    return str(sum(len(file.content or b"") for file in task.files)).ljust(int(size), "!")


@Agent
async def searcher(task: TaskContext) -> str:
    """Names the document or the attachment that best matches the message."""
    return (await _documents.open(task)).search(task.text, 1)[0].source
