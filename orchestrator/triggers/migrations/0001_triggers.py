"""Triggers, and what came of their ticks and deliveries."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "triggers",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, nullable=False, unique=True),
        sa.Column("definition", sa.Text, nullable=False),
        sa.Column("secret", sa.LargeBinary),
        sa.Column("owner", sa.Text, nullable=False, index=True),
        sa.Column("caller", sa.Text, nullable=False),
        sa.Column("seen_at", sa.BigInteger, nullable=False),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.Column("active_since", sa.BigInteger),
        sa.Column("holder", sa.Text),
        sa.Column("held_at", sa.BigInteger),
    )
    trigger = sa.ForeignKey("triggers.id", ondelete="CASCADE")
    op.create_table(
        "trigger_firings",
        sa.Column("trigger_id", sa.Text, trigger, primary_key=True),
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("at", sa.BigInteger, nullable=False),
        sa.Column("outcome", sa.Text, nullable=False),
        sa.Column("task_id", sa.Text),
        sa.Column("reason", sa.Text),
    )
    op.create_index("trigger_firings_by_time", "trigger_firings", ["trigger_id", "at"])
