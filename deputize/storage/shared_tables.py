"""Copying a service's rows out of the tables that 0.1.0 shared among all services.

That release named its schema in the start-up options. Behind a PgBouncer that was told to ignore
them, its own tables went to the default schema, and only DBOS's went to the service's.
"""

import logging

import sqlalchemy as sa

from deputize.errors import ConfigError

logger = logging.getLogger(__name__)

REVISION = "0001"
"""Where each of that release's folders of migrations ended."""

_OF_OUR_TASKS = "INSERT INTO {0} SELECT * FROM {{old}}.{0} WHERE task_id IN (SELECT id FROM tasks)"
# By the table that holds the folder's version. The log's `tasks` are copied before these run.
_COPIES = {
    "log_version": [
        *map(_OF_OUR_TASKS.format, ("events", "messages", "webhooks")),
        # A tally counts the tasks that have completed, failed, been cancelled or been rejected.
        "INSERT INTO tallies SELECT owner, state, 0, count(*) FROM tasks "
        "WHERE state IN (3, 4, 5, 7) AND NOT direct GROUP BY owner, state",
    ],
    "auth_version": [
        "UPDATE issuer_records SET document = (SELECT document FROM {old}.issuer_records)",
        "INSERT INTO audit_log (time, entry) SELECT time, entry FROM {old}.audit_log ORDER BY id",
    ],
    "registry_version": [
        "INSERT INTO agents SELECT * FROM {old}.agents",
        "UPDATE agents_revision SET value = (SELECT value FROM {old}.agents_revision)",
    ],
    "memory_version": ["INSERT INTO memory_variables SELECT * FROM {old}.memory_variables"],
    "reasoning_version": ["INSERT INTO lessons SELECT * FROM {old}.lessons"],
}
_LIVE_REPLICAS = """
SELECT count(DISTINCT id) FROM {old}.replicas JOIN pg_stat_activity ON application_name = id
WHERE datname = current_database()
"""
_SERVICES = """
SELECT quote_ident(schemaname), quote_literal(schemaname) FROM pg_tables
WHERE tablename = 'workflow_status' AND starts_with(schemaname, 'deputize_')
    AND pg_has_role(tableowner, 'USAGE')
"""
# A service took the others' running tasks for its own, so a task is the first's that ran it.
_OWNERS = """
SELECT DISTINCT ON (id) split_part(workflow_uuid, '/', 1) AS id, service
FROM ({workflows}) AS workflows ORDER BY id, created_at
"""


def find_shared(connection: sa.Connection, version_table: str) -> str | None:
    """The quoted name of the schema to copy from, if a folder's tables are there and not here."""
    if version_table not in _COPIES or _exists(connection, version_table):
        return None
    with connection.begin_nested() as trial:
        connection.exec_driver_sql("SET LOCAL search_path TO DEFAULT")
        old: str | None = connection.scalar(sa.text("SELECT quote_ident(current_schema())"))
        trial.rollback()
    # Another program may have a table by the same name as one of ours.
    ours = old and any(_exists(connection, f"{old}.{t}") for t in ("tallies", "issuer_records"))
    if not (ours and _exists(connection, f"{old}.{version_table}")):
        return None
    if connection.scalar(sa.text(f"SELECT version_num FROM {old}.{version_table}")) != REVISION:
        return None
    if _exists(connection, f"{old}.replicas") and connection.scalar(
        sa.text(_LIVE_REPLICAS.format(old=old))
    ):
        raise ConfigError(
            f"Services of an older release are running on the tables that they share in {old}. "
            "Stop them all, and then start this one. Their tasks will be resumed."
        )
    return old


def copy_shared(connection: sa.Connection, version_table: str, old: str) -> None:
    """Fill a folder's new tables, which are at `REVISION`. The old ones are left as they are."""
    if version_table == "log_version":
        _copy_tasks(connection, old)
    for statement in _COPIES[version_table]:
        connection.execute(sa.text(statement.format(old=old)))
    kind = version_table.removesuffix("_version")
    logger.warning("Copied the %s tables that an older release left in the schema %s.", kind, old)


def _copy_tasks(connection: sa.Connection, old: str) -> None:
    services = connection.execute(sa.text(_SERVICES)).all()
    if not services:
        return
    workflows = " UNION ALL ".join(
        f"SELECT workflow_uuid, created_at, {name} AS service FROM {schema}.workflow_status"
        for schema, name in services
    )
    tasks = f"{old}.tasks AS shared LEFT JOIN ({_OWNERS.format(workflows=workflows)}) o USING (id)"
    # A crash may have come between storing a task and starting it.
    service = f"coalesce(service, {services[0][1]})" if len(services) == 1 else "service"
    ours = f"SELECT shared.* FROM {tasks} WHERE {service} = current_schema()"
    connection.execute(sa.text(f"INSERT INTO tasks {ours}"))
    if left := connection.scalars(sa.text(f"SELECT id FROM {tasks} WHERE {service} IS NULL")).all():
        logger.warning("No service began these tasks, so they stay in %s: %s", old, " ".join(left))


def _exists(connection: sa.Connection, table: str) -> bool:
    return connection.scalar(sa.select(sa.func.to_regclass(table))) is not None
