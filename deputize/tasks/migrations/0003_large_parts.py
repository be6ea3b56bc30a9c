"""Keep large parts apart from the events and results. Those already stored stay where they are."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "large_parts",
        sa.Column("digest", sa.Text, primary_key=True),
        sa.Column("content", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "large_part_uses",
        sa.Column(
            "task_id", sa.Text, sa.ForeignKey("tasks.id", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column("digest", sa.Text, sa.ForeignKey("large_parts.digest"), primary_key=True),
    )
    op.create_index("large_part_uses_by_digest", "large_part_uses", ["digest"])
