"""Every release's databases must open, and their tasks finish. Fix the code, never a fixture."""

import sqlite3
from contextlib import closing

import pytest

from support.archive import FOLDER, archive, rpc_for, stand_in, start
from support.wire import questions, state, text

RELEASES = sorted(path.parent.name for path in FOLDER.glob("*/issuer.json"))


def unpack(release, home, services):
    for path in (FOLDER / release).iterdir():
        content = path.read_text()
        for name, service in services.items():
            content = content.replace(stand_in(name), service.url)
        if path.suffix == ".sql":
            with closing(sqlite3.connect(home / f"{path.stem}.db")) as database:
                database.executescript(content)
        else:
            (home / path.name).write_text(content)


def test_the_first_release_is_among_them():
    assert "0.1.0" in RELEASES


@pytest.mark.parametrize("release", RELEASES)
async def test_a_running_and_a_waiting_task_finish(release, tmp_path):
    with archive(tmp_path, "now") as services:
        unpack(release, tmp_path, services)
        start(services)
        rpc = rpc_for(services["orchestrator"])
        running, waiting = (await rpc.call("ListTasks"))["tasks"]

        # What was finished then is not done again, on either service.
        task = await rpc.until(running["id"])
        assert text(task) == "done then; begun then, finished now; ended now"

        [question] = questions(await rpc.get(waiting["id"]))
        assert question["text"] == "And now?"
        assert text(await rpc.send("replied", taskId=waiting["id"])) == "asked then, replied"

        delegated = (await rpc_for(services["archivist"]).call("ListTasks"))["tasks"]
        assert [state(each) for each in delegated] == ["completed"] * 4
