"""The tasks' summaries, and usage by the day. They are filled from the tasks that are stored."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_TEXTS = ("owner", "caller", "title", "reason", "words", "ids", "counted")
_COUNTS = ("runs", "failed", "canceled", "model_calls")
_AMOUNTS = ("input_tokens", "cached_tokens", "output_tokens", "cost")


def upgrade() -> None:
    op.create_table(
        "summaries",
        sa.Column(
            "task_id", sa.Text, sa.ForeignKey("tasks.id", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.Column("denied", sa.Boolean, nullable=False),
        sa.Column("tokens", sa.BigInteger, nullable=False),
        sa.Column("cost", sa.Double, nullable=False),
        *(sa.Column(name, sa.Text, nullable=False) for name in _TEXTS),
    )
    op.create_index("summaries_by_time", "summaries", ["created_at", "task_id"])
    op.create_index("summaries_by_owner", "summaries", ["owner", "created_at", "task_id"])
    op.create_table(
        "usage",
        *(sa.Column(name, sa.Text, primary_key=True) for name in ("owner", "day", "agent")),
        sa.Column("caller", sa.Text, nullable=False),
        *(sa.Column(name, sa.BigInteger, nullable=False) for name in (*_COUNTS, *_AMOUNTS)),
    )
    op.create_index("usage_by_day", "usage", ["day"])
