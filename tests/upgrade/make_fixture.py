"""Keep this release's databases, caught mid-task, in a folder named for its version.

    PYTHONPATH=tests .venv/bin/python tests/upgrade/make_fixture.py

Run it for each release that changes what is stored. Never remake a released version's folder.
"""

import asyncio
import json
import sqlite3
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from support.archive import FOLDER, archive, rpc_for, stand_in, start
from support.stage import plan, step
from support.wire import eventually, state


async def leave_two_tasks(orchestrator):
    rpc = rpc_for(orchestrator)
    waiting = await rpc.send("", plan(step("a", "asked", "archivist")))
    assert state(waiting) == "input-required"
    steps = (
        step("a", "done", "archivist"),
        step("b", "begun", "archivist", needs=["a"]),
        step("c", "{{ steps.a.text }}; {{ steps.b.text }}; ended", "archivist"),
    )
    running = await rpc.start("", plan(*steps))

    async def lingers():
        return "Lingering." in json.dumps(await rpc.get(running))

    await eventually(lingers)
    await asyncio.sleep(1)  # For the checkpoints that nothing waits for.


def main():
    target = FOLDER / version("deputize")
    target.mkdir()
    with tempfile.TemporaryDirectory() as home, archive(home, "then") as services:
        start(services)
        asyncio.run(leave_two_tasks(services["orchestrator"]))
        files = {"issuer.json": Path(home, "issuer.json").read_text()}
        for name in ("orchestrator", "archivist"):
            services[name].kill()
            with closing(sqlite3.connect(Path(home, f"{name}.db"))) as database:
                files[f"{name}.sql"] = "\n".join(database.iterdump())
        for file, text in files.items():
            for name, service in services.items():
                text = text.replace(service.url, stand_in(name))
            (target / file).write_text(text + "\n")


if __name__ == "__main__":
    main()
