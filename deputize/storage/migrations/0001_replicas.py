"""Create the roster of replicas, which only PostgreSQL has."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "replicas",
        sa.Column("id", sa.Text, primary_key=True),
        # Its last heartbeat, by the database's clock. Null once it has left.
        sa.Column("seen_at", sa.DateTime(timezone=True)),
        # How many turns it runs. Null while it takes no more.
        sa.Column("load", sa.Integer),
    )
