"""An agent that does what the first word of its message says."""

import asyncio
from pathlib import Path

from deputize import Agent, File
from deputize.errors import TaskError
from deputize.schemas.progress import Loading

HOSTILE = "[bold red]x[/] \x1b]0;title\x07\x1b[2J"


@Agent(name="desk", description="Asks, waits, fails and makes files on request.")
async def agent(task):
    verb, _, rest = task.text.split("\n\n")[0].partition(" ")
    match verb:
        case "ask":
            reply = await task.ask(rest)
            return f"You said {reply.text or reply.data}"
        case "confirm":
            reply = await task.ask(rest, kind="approval", data=[{"amount": 40}])
            return "approved" if reply.approve else f"denied: {reply.text}"
        case "hold":
            await task.progress("Holding")
            while not Path(rest).exists():
                await asyncio.sleep(0.02)
            await task.progress("Let go")
            return "released"
        case "load":
            for done in range(0, 501, 10):
                await task.progress(Loading(text="Fetching", done=done * 10**6, total=10**9))
            while not Path(rest).exists():
                await asyncio.sleep(0.02)
            return "loaded"
        case "need":
            if not Path(rest).exists():
                raise TaskError("The cupboard is bare.")
            return "found"
        case "file":
            return File(rest, b"\x00\xffreport")
        case "read":
            return " ".join(f"{file.name}={file.content.decode()}" for file in task.files)
        case "hostile":
            await task.progress(HOSTILE)
            return HOSTILE
        case "budget":
            return f"{task.budget.tokens} tokens, and the data {task.data}"
        case "earlier":
            return " | ".join(result.output for result in await task.earlier())
    return task.text
