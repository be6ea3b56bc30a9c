"""PostgreSQL behind PgBouncer. `tests/upgrade` runs whole services through it."""

import asyncio
from contextlib import closing

import psycopg
import pytest
import sqlalchemy as sa

from deputize.errors import StorageError
from deputize.settings import Settings
from deputize.storage import Database, Membership
from deputize.tasks import migrate
from support.pgbouncer import pgbouncer
from support.postgres import Postgres


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def url(postgres, tmp_path):
    return postgres.settings(tmp_path)["DEPUTIZE_DATABASE_URL"]


def opened(url, name="one"):
    return closing(Database(Settings(database_url=url), name))


def schemas_with(url, table):
    with psycopg.connect(url) as connection:
        query = "SELECT schemaname FROM pg_tables WHERE tablename = %s ORDER BY 1"
        return [name for (name,) in connection.execute(query, [table])]


@pytest.mark.parametrize("ignored", ["", "options"])
async def test_in_session_mode_each_service_has_its_own_tables(url, ignored):
    with pgbouncer(url, ignore_startup_parameters=ignored) as pooled:
        for name in ("one", "two"):  # The second gets the server's sessions that the first had.
            with opened(pooled, name) as database:
                migrate(database)
                schema = await database.read(lambda db: db.scalar(sa.func.current_schema()))
                assert schema == f"deputize_{name}"
    assert schemas_with(url, "tasks") == ["deputize_one", "deputize_two"]


async def test_a_replica_hears_the_others_through_it(url):
    with pgbouncer(url) as pooled, opened(pooled) as database, Membership(database) as membership:
        with psycopg.connect(pooled) as other:
            other.execute("NOTIFY deputize_one, 'another news'")
        await asyncio.wait_for(membership.news.wait(), 60)
        assert membership.heard == {"news"}


@pytest.mark.parametrize(
    "settings",
    [
        {"pool_mode": "transaction"},
        {"pool_mode": "transaction", "server_round_robin": 1, "min_pool_size": 4},
        {"pool_mode": "transaction", "default_pool_size": 1},
        {"pool_mode": "statement"},
    ],
)
def test_other_modes_are_refused_before_anything_is_set_or_stored(url, settings):
    with pgbouncer(url, **settings) as pooled, opened(pooled) as database:
        with pytest.raises(StorageError, match=f"{settings['pool_mode']} (pooling )?mode"):
            migrate(database)
        with psycopg.connect(pooled, autocommit=True) as other:
            assert other.execute("SELECT current_schema()").fetchone() == ("public",)
    assert schemas_with(url, "tasks") == []


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("-cwork_mem%3D7MB%20-csearch_path%3Dpublic", ["7MB", "1min", "deputize_one"]),
        ("-cidle_in_transaction_session_timeout%3D9s", ["4MB", "9s", "deputize_one"]),
    ],
)
async def test_a_users_own_options_are_kept(url, options, expected):
    names = ("work_mem", "idle_in_transaction_session_timeout", "search_path")
    query = sa.select(*map(sa.func.current_setting, names))
    with opened(f"{url}?options={options}") as database:
        assert await database.read(lambda db: list(db.execute(query).one())) == expected


def test_another_programs_table_of_the_same_name_is_left_alone(url):
    with psycopg.connect(url) as connection:
        connection.execute("CREATE TABLE log_version AS SELECT '0001' AS version_num")
        connection.execute("CREATE TABLE tasks AS SELECT 'theirs' AS chore")
    with opened(url) as database:
        migrate(database)
        with database.transaction() as connection:
            assert connection.scalar(sa.text("SELECT count(*) FROM tasks")) == 0
