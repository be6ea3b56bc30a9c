"""Mark the tasks that have changed since they were summarized, as all that are stored have."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column(
        "tasks", sa.Column("summarized", sa.Boolean, nullable=False, server_default=sa.false())
    )
    due = sa.column("summarized") == sa.false()
    op.create_index(
        "tasks_to_summarize", "tasks", ["owner"], sqlite_where=due, postgresql_where=due
    )
