"""Grouped writes and migrations."""

import asyncio

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from deputize.errors import StorageError
from deputize.settings import Settings
from deputize.storage.database import Database
from deputize.tasks import migrate, tables


@pytest.fixture
def database(tmp_path):
    opened = Database(Settings(home=tmp_path), "test")
    yield opened
    opened.close()


async def test_a_write_that_fails_takes_none_of_its_group_with_it(database):
    await database.write(lambda db: db.exec_driver_sql("CREATE TABLE numbers (n INTEGER)"))

    def insert(number):
        def work(connection):
            connection.execute(sa.text("INSERT INTO numbers VALUES (:n)"), {"n": number})
            return 1 / number

        return database.write(work)

    one, zero, two = await asyncio.gather(*map(insert, (1, 0, 2)), return_exceptions=True)
    assert (one, type(zero), two) == (1, ZeroDivisionError, 0.5)
    stored = await database.read(lambda db: db.scalars(sa.text("SELECT n FROM numbers")).all())
    assert stored == [1, 2]


async def test_a_closed_database_refuses_as_one_that_is_away_does(database):
    database.close()
    for use in (database.read, database.write):
        with pytest.raises(StorageError, match="stopping"):
            await use(lambda db: db.scalar(sa.select(1)))


def test_the_migrations_make_the_tables_that_the_code_uses(database):
    migrate(database)
    with database.engine.connect() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": "log_version"})
        assert compare_metadata(context, tables.metadata) == []


def test_a_database_from_a_later_release_is_refused(database):
    migrate(database)
    with database.transaction() as connection:
        connection.exec_driver_sql("UPDATE log_version SET version_num = '9999'")
    with pytest.raises(StorageError, match="newer Deputize"):
        migrate(database)
