"""Keep this release's databases, caught mid-task, in two folders named for its version.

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

from support.archive import (
    FOLDER,
    HOOK_SECRET,
    archive,
    deliver,
    post,
    rpc_for,
    stand_in,
    start,
    token_for,
)
from support.postgres import Postgres
from support.stage import plan, step
from support.wire import Rpc, eventually, state


async def leave_approval(orchestrator):
    """Another caller's webhook, whose run waits for a manager."""
    token = token_for(orchestrator, sub="clerk")
    steps = [step("a", "signed", "archivist", approver="managers")]
    hook = {"name": "signed", "webhook": "standard", "secret": HOOK_SECRET}
    post(orchestrator, "/api/triggers", token, json=hook | {"plan": {"steps": steps}})
    await Rpc(orchestrator.url, token=token).until(deliver(orchestrator), "input-required")


async def leave_tasks(orchestrator):
    rpc = rpc_for(orchestrator)
    finished = await rpc.send("", plan(step("a", "finished", "archivist")))
    assert state(finished) == "completed"
    await leave_approval(orchestrator)
    steps = (
        step("a", "kept", "archivist"),
        step("b", "failed", "archivist", needs=["a"]),
        step("c", "{{ steps.a.text }}; {{ steps.b.text }}; retried", "archivist"),
    )
    assert state(await rpc.send("", plan(*steps))) == "failed"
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
    await asyncio.sleep(1)  # For the results that nothing waits for.


def dump_sqlite(home):
    files = {"issuer.json": Path(home, "issuer.json").read_text()}
    for name in ("orchestrator", "archivist"):
        with closing(sqlite3.connect(Path(home, f"{name}.db"))) as database:
            files[f"{name}.sql"] = "\n".join(database.iterdump())
    return files


def make(kind, postgres=None):
    target = FOLDER / f"{version('deputize')}-{kind}"
    target.mkdir()
    with tempfile.TemporaryDirectory() as home:
        url = postgres and postgres.settings(home)["DEPUTIZE_DATABASE_URL"]
        with archive(home, "then", url) as services:
            start(services)
            asyncio.run(leave_tasks(services["orchestrator"]))
            for name in ("orchestrator", "archivist"):
                services[name].kill()
        files = {"postgres.sql": postgres.dump(url)} if postgres else dump_sqlite(home)
    for file, text in files.items():
        for name, service in services.items():
            text = text.replace(service.url, stand_in(name))
        (target / file).write_text(text + "\n")


if __name__ == "__main__":
    make("sqlite")
    with Postgres() as server:
        make("postgres", server)
