"""Create the task log."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    def task_id(*, primary_key: bool) -> sa.Column[str]:
        reference = sa.ForeignKey("tasks.id", ondelete="CASCADE")
        return sa.Column("task_id", sa.Text, reference, primary_key=primary_key, nullable=False)

    op.create_table(
        "tasks",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("context_id", sa.Text, nullable=False),
        sa.Column("owner", sa.Text, nullable=False),
        sa.Column("caller", sa.Text, nullable=False),
        sa.Column("state", sa.SmallInteger, nullable=False),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.Column("updated_at", sa.BigInteger, nullable=False),
        sa.Column("waited", sa.BigInteger, nullable=False),
        sa.Column("seq", sa.Integer, nullable=False),
        sa.Column("turn", sa.Integer, nullable=False),
        sa.Column("pending", sa.Boolean, nullable=False),
        sa.Column("epoch", sa.Integer, nullable=False),
        sa.Column("received", sa.Integer, nullable=False),
        sa.Column("handled", sa.Integer, nullable=False),
        sa.Column("questions", sa.Text, nullable=False),
        sa.Column("direct", sa.Boolean, nullable=False),
        sa.Column("pushes", sa.Boolean, nullable=False),
        sa.Column("trace", sa.Text, nullable=False),
        sa.Column("stamp", sa.BigInteger, nullable=False),
    )
    listed = ["owner", "direct", "updated_at", "id"]
    op.create_index("tasks_by_owner", "tasks", listed)
    op.create_index("tasks_by_state", "tasks", ["state", *listed])
    op.create_index("tasks_by_context", "tasks", ["context_id", *listed])
    op.create_index("tasks_pending", "tasks", ["pending"])
    op.create_table(
        "events",
        task_id(primary_key=True),
        sa.Column("seq", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("key", sa.Text),
        sa.Column("artifact", sa.Boolean, nullable=False),
        sa.Column("size", sa.Integer, nullable=False),
        sa.Column("payload", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "messages",
        sa.Column("digest", sa.Text, primary_key=True),
        task_id(primary_key=False),
        sa.Column("seq", sa.Integer, nullable=False),
        sa.Column("envelope", sa.LargeBinary, nullable=False),
        sa.Column("extensions", sa.Text, nullable=False),
        sa.Column("replies", sa.Text, nullable=False),
    )
    op.create_index("messages_by_task", "messages", ["task_id", "seq"])
    op.create_table(
        "webhooks",
        task_id(primary_key=True),
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("config", sa.LargeBinary, nullable=False),
        sa.Column("legacy", sa.Boolean, nullable=False),
        sa.Column("delivered", sa.Integer, nullable=False),
        sa.Column("courier", sa.Text),
    )
    op.create_table(
        "tallies",
        sa.Column("owner", sa.Text, primary_key=True),
        sa.Column("state", sa.SmallInteger, primary_key=True),
        sa.Column("shard", sa.SmallInteger, primary_key=True),
        sa.Column("tasks", sa.BigInteger, nullable=False),
    )
