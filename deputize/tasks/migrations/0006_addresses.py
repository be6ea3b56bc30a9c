"""Note which agent's address a task was sent to. Those already stored were sent to none."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("tasks", sa.Column("address", sa.Text))
    named = sa.column("address").is_not(None)
    columns = ["address", "owner", "direct", "updated_at", "id"]
    op.create_index(
        "tasks_by_address", "tasks", columns, sqlite_where=named, postgresql_where=named
    )
