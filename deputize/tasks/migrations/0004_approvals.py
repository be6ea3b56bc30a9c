"""List the approvals that have an approver or that expire. No earlier task has one."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "approvals",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column(
            "task_id", sa.Text, sa.ForeignKey("tasks.id", ondelete="CASCADE"), nullable=False
        ),
        sa.Column("question", sa.Text, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("role", sa.Text),
        sa.Column("shown", sa.Text, nullable=False),
        sa.Column("asker", sa.Text, nullable=False),
        sa.Column("asked_at", sa.BigInteger, nullable=False),
        sa.Column("expire_at", sa.BigInteger),
        sa.Column("notify_at", sa.BigInteger),
        sa.Column("look_at", sa.BigInteger),
    )
    op.create_index("approvals_by_task", "approvals", ["task_id", "question"], unique=True)
    op.create_index("approvals_by_digest", "approvals", ["digest"])
    op.create_index("approvals_by_role", "approvals", ["role", "number"])
    for column in ("expire_at", "notify_at", "look_at"):
        op.create_index(f"approvals_by_{column}", "approvals", [column])
