"""Every release's databases must open, and their tasks finish. Fix the code, never a fixture."""

import json
import sqlite3
from contextlib import closing, nullcontext
from pathlib import Path

import psycopg
import pytest
import sqlalchemy as sa
from a2a.types import a2a_pb2 as pb

import deputize
from deputize.errors import ConfigError
from deputize.settings import Settings
from deputize.storage import Database
from deputize.tasks import migrate, reading
from support.archive import (
    FOLDER,
    SECRET_KEY,
    archive,
    deliver,
    post,
    rpc_for,
    stand_in,
    start,
    token_for,
)
from support.pgbouncer import pgbouncer
from support.postgres import Postgres
from support.team import read
from support.wire import Rpc, questions, state, text

pytestmark = pytest.mark.own_database

FIXTURES = sorted({path.parent.name for path in FOLDER.glob("*/*.sql")})


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as server:
        yield server


def database_url(fixture, request, home):
    if fixture.endswith(("-postgres", "-pgbouncer")):
        return request.getfixturevalue("postgres").settings(home)["DEPUTIZE_DATABASE_URL"]
    return None


def unpack(fixture, home, url, services):
    for path in (FOLDER / fixture).iterdir():
        content = path.read_text()
        for name, service in services.items():
            content = content.replace(stand_in(name), service.url)
        if url:
            with psycopg.connect(url, options="-c check_function_bodies=off") as database:
                database.execute(content)
        elif path.suffix == ".sql":
            with closing(sqlite3.connect(home / f"{path.stem}.db")) as database:
                database.executescript(content)
        else:
            (home / path.name).write_text(content)


def open_archivist(home, url):
    settings = Settings(home=home, database_url=url, secret_key=SECRET_KEY)
    return closing(Database(settings, "archivist"))


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_each_release_is_among_them(release):
    assert {f"{release}-sqlite", f"{release}-postgres"} <= set(FIXTURES)


@pytest.mark.parametrize("fixture", FIXTURES)
async def test_its_tasks_open_and_finish(fixture, request, tmp_path):
    url = database_url(fixture, request, tmp_path)
    # That one was made behind PgBouncer with these settings, and has one table of tasks for all.
    pooled = fixture.endswith("-pgbouncer")
    settings = {"ignore_startup_parameters": "options", "default_pool_size": 50}
    with (
        pgbouncer(url, **settings) if pooled else nullcontext(url) as reached,
        archive(tmp_path, "now", reached) as services,
    ):
        unpack(fixture, tmp_path, url, services)
        start(services)
        rpc, archivist = (rpc_for(services[name]) for name in ("orchestrator", "archivist"))
        running, waiting, *ended = (await rpc.call("ListTasks"))["tasks"]

        # What was finished then is not done again, on either service.
        task = await rpc.until(running["id"])
        assert text(task) == "done then; begun then, finished now; ended now"

        [question] = questions(await rpc.get(waiting["id"]))
        assert question["text"] == "And now?"
        assert text(await rpc.send("replied", taskId=waiting["id"])) == "asked then, replied"

        expected = ["completed"] * 4
        if fixture != "0.1.0":  # That one holds no task that had ended.
            failed, finished = ended
            assert text(await rpc.get(finished["id"])) == "finished then"
            retried = await rpc.send({"data": {"retry": failed["id"]}})
            assert text(retried) == "kept then; failed now; retried now"
            expected += ["completed"] * 4 + ["failed"]
        delegated = await archivist.call("ListTasks")
        assert sorted(map(state, delegated["tasks"])) == expected
        assert delegated["totalSize"] == len(expected)

        # They can be searched, and they count in the usage.
        found = await read(rpc, "/api/me/tasks", q="THEN, repl")
        assert [row["id"] for row in found["tasks"]] == [waiting["id"]]
        for old in ended:
            [row] = (await read(rpc, "/api/tasks", q=old["id"][:8], state=state(old)))["tasks"]
            assert (row["id"], bool(row["reason"])) == (old["id"], state(old) == "failed")
        total = (await read(rpc, "/api/usage"))["total"]
        hooked = not fixture.startswith("0.1.0")
        assert (total["runs"], total["failed"]) == ((5 + hooked, 1) if ended else (2, 0))
        if hooked:
            await decide_what_a_webhook_started(services["orchestrator"])


async def decide_what_a_webhook_started(orchestrator):
    clerk = Rpc(orchestrator.url, token=token_for(orchestrator, sub="clerk"))
    [waiting] = (await clerk.call("ListTasks"))["tasks"]
    assert deliver(orchestrator) == waiting["id"]
    [question] = questions(waiting)
    manager = token_for(orchestrator, sub="manager", roles=["managers"])
    path = f"/api/approvals/{waiting['id']}/{question['id']}"
    post(orchestrator, path, manager, json={"approve": True})
    assert text(await clerk.until(waiting["id"])) == "signed now"


@pytest.mark.parametrize("fixture", ["0.1.0-sqlite", "0.1.0-postgres"])
def test_checkpoints_are_copied_in_order_for_the_tasks_that_can_use_them(
    fixture, request, tmp_path
):
    url = database_url(fixture, request, tmp_path)
    unpack(fixture, tmp_path, url, {})
    with open_archivist(tmp_path, url) as database:
        with database.transaction() as connection:
            run = connection.exec_driver_sql
            ids = run("SELECT id FROM tasks ORDER BY created_at").scalars().all()
            waiting = ids[3]
            for turn, position, value in ((10, 10, "last"), (10, 9, "ninth"), (9, 11, "older")):
                run(
                    "INSERT INTO operation_outputs (workflow_uuid, function_id, output) "
                    f"""VALUES ('{waiting}/{turn}', {position}, '{{"key": "{value}"}}')"""
                )
        migrate(database)
        with database.transaction() as connection:
            copied = [list(reading.step_results(connection, each).values()) for each in ids]
    assert copied == [[], [], ["failed then"], ["asked then", "last"], [], ["begun then"]]


@pytest.mark.parametrize(
    ("fixture", "schema"), [("0.1.0-postgres", "deputize_archivist"), ("0.1.0-pgbouncer", "public")]
)
def test_nothing_is_moved_from_under_a_replica_of_the_older_release(
    fixture, schema, request, tmp_path
):
    url = database_url(fixture, request, tmp_path)
    unpack(fixture, tmp_path, url, {})
    with open_archivist(tmp_path, url) as database:
        with database.transaction() as connection:
            replica = connection.exec_driver_sql(f"SELECT id FROM {schema}.replicas").scalar()
        with psycopg.connect(url, application_name=replica, autocommit=True) as older:
            with pytest.raises(ConfigError, match=r"older release .*running"):
                migrate(database)
            older.execute("SET application_name = 'gone'")
            migrate(database)


def test_keys_audit_and_memory_are_copied_out_of_shared_tables(request, tmp_path):
    url = database_url("0.1.0-pgbouncer", request, tmp_path)
    unpack("0.1.0-pgbouncer", tmp_path, url, {})
    settings = Settings(home=tmp_path, database_url=url, secret_key=SECRET_KEY)
    package = Path(deputize.__file__).parent
    with psycopg.connect(url, autocommit=True) as connection:
        run = connection.execute
        # The fixture's agent has no memory, so its tables are made elsewhere and moved.
        with closing(Database(settings, "spare")) as database:
            database.migrate(package / "tools/memory/migrations")
            database.migrate(package / "reasoning/migrations")
        for table in ("memory_variables", "memory_version", "lessons", "reasoning_version"):
            run(f"ALTER TABLE deputize_spare.{table} SET SCHEMA public")
        run("INSERT INTO memory_variables VALUES ('me', 'colour', 'red')")
        run("INSERT INTO lessons VALUES ('me', 'archivist', '1', 'Look first.', 0)")
        copied = {
            "auth": ("issuer_records", "audit_log"),
            "tools/memory": ("memory_variables",),
            "reasoning": ("lessons",),
        }
        with closing(Database(settings, "copy")) as database:
            for folder, tables in copied.items():
                database.migrate(package / folder / "migrations")
                for table in tables:
                    old, new = (
                        run(f"SELECT * FROM {schema}.{table} ORDER BY 1").fetchall()
                        for schema in ("public", "deputize_copy")
                    )
                    assert old and new == old


@pytest.mark.parametrize("fixture", ["0.1.0-sqlite", "0.1.0-postgres"])
def test_large_parts_that_were_stored_inside_events_and_results_open_whole(
    fixture, request, tmp_path
):
    url = database_url(fixture, request, tmp_path)
    unpack(fixture, tmp_path, url, {})
    lookalike = f"deputize-large-part:raw:1:{'0' * 64}"
    parts = [pb.Part(raw=b"x" * 200_000), pb.Part(url=lookalike)]
    results = {"large": "x" * 200_000, "lookalike": lookalike}
    first = sa.text("SELECT payload FROM events WHERE task_id = :id AND seq = 1")
    grow = sa.text("UPDATE events SET payload = :payload WHERE task_id = :id AND seq = 1")
    step = sa.text(
        "INSERT INTO operation_outputs (workflow_uuid, function_id, output) "
        "VALUES (:id, 99, :output)"
    )
    with open_archivist(tmp_path, url) as database:
        with database.transaction() as connection:
            task_id = connection.scalar(sa.text("SELECT id FROM tasks WHERE pending"))
            event = pb.StreamResponse.FromString(connection.scalar(first, {"id": task_id}))
            event.task.history[0].parts.extend(parts)
            connection.execute(grow, {"id": task_id, "payload": event.SerializeToString()})
            connection.execute(step, {"id": f"{task_id}/1", "output": json.dumps(results)})
        migrate(database)
        with database.transaction() as connection:
            assert reading.latest(connection, task_id)[0].task.history[0] == event.task.history[0]
            assert results.items() <= reading.step_results(connection, task_id).items()
