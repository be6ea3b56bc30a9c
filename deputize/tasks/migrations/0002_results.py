"""Keep step results in a table of our own, and copy those that 0.1.0 kept as DBOS's steps."""

import sqlalchemy as sa
from alembic import op

from deputize.errors import ConfigError

revision = "0002"
down_revision = "0001"

# This runs before DBOS starts, so its table is still as DBOS 3.9 left it. A workflow's id is a
# task's UUID, a slash and a turn's number. A completed task (state 3) cannot be retried, so it
# needs its results only while a turn is pending.
_COPY = """
INSERT INTO results (task_id, number, by_key)
SELECT tasks.id,
    row_number() OVER (
        PARTITION BY tasks.id ORDER BY CAST(substr(workflow_uuid, 38) AS INTEGER), function_id
    ),
    operation_outputs.output
FROM operation_outputs JOIN tasks ON tasks.id = substr(workflow_uuid, 1, 36)
WHERE operation_outputs.output <> '{}' AND (tasks.state <> 3 OR tasks.pending)
"""
_LIVE_REPLICAS = """
SELECT count(DISTINCT id) FROM replicas JOIN pg_stat_activity ON application_name = id
WHERE datname = current_database()
"""


def upgrade() -> None:
    connection = op.get_bind()
    tables = sa.inspect(connection).get_table_names()
    # The two formats cannot see each other's results, so a task that moved would repeat its steps.
    if "replicas" in tables and (live := connection.scalar(sa.text(_LIVE_REPLICAS))):
        raise ConfigError(
            f"An older release of this service is running on the database ({live} of its "
            "replicas). Stop them all, and then start this one. Their tasks will be resumed."
        )
    op.create_table(
        "results",
        sa.Column(
            "task_id", sa.Text, sa.ForeignKey("tasks.id", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("by_key", sa.Text, nullable=False),
    )
    if "operation_outputs" in tables:
        op.execute(_COPY)
