"""Which task each request of a chat client went to, and what it was told."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "chat_turns",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("at", sa.BigInteger, nullable=False, index=True),
        sa.Column("request", sa.Text, nullable=False, index=True),
        sa.Column("system", sa.Text, nullable=False),
        sa.Column("action", sa.Text, nullable=False),
        sa.Column("transcript", sa.Text, index=True),
        sa.Column("ending", sa.Text),
        sa.Column("continued", sa.Boolean, nullable=False),
        sa.Column("task_id", sa.Text, nullable=False, index=True),
    )
