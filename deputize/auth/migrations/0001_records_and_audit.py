"""The issuer's records and the audit log."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    records = op.create_table(
        "issuer_records",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("document", sa.LargeBinary),
    )
    # The one row is there from the start, so that the first writers have something to lock.
    op.bulk_insert(records, [{"id": 1, "document": None}])
    op.create_table(
        "audit_log",
        sa.Column("id", sa.BigInteger, primary_key=True),
        sa.Column("time", sa.DateTime(timezone=True), nullable=False),
        sa.Column("entry", sa.JSON, nullable=False),
    )
    op.create_index("audit_log_time", "audit_log", ["time", "id"])
