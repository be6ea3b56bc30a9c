"""The tables of summaries and of usage. `migrations/` creates them."""

import sqlalchemy as sa

WHOLE_RUN = ""
"""In place of an agent's name, it marks the rows that count each run once."""
COST_UNITS = 10**9
"""To the US dollar. Whole numbers can be added and taken away with no error of rounding."""
AMOUNTS = (
    *("runs", "failed", "canceled"),
    *("model_calls", "input_tokens", "cached_tokens", "output_tokens", "cost"),
)

_metadata = sa.MetaData()

# What a list shows of a task, and what a search looks in. It is deleted with its task.
summaries = sa.Table(
    "summaries",
    _metadata,
    sa.Column("task_id", sa.Text, primary_key=True),
    sa.Column("owner", sa.Text, nullable=False),
    sa.Column("created_at", sa.BigInteger, nullable=False),
    # A client's name is kept here, since the client may be removed.
    sa.Column("caller", sa.Text, nullable=False),
    sa.Column("title", sa.Text, nullable=False),
    sa.Column("reason", sa.Text, nullable=False),
    sa.Column("denied", sa.Boolean, nullable=False),
    sa.Column("tokens", sa.BigInteger, nullable=False),
    sa.Column("cost", sa.Double, nullable=False),
    # Its text and its two ids, without case or accents.
    sa.Column("words", sa.Text, nullable=False),
    sa.Column("ids", sa.Text, nullable=False),
    # What it has added to `usage` so far, as JSON: for each agent, the `AMOUNTS`.
    sa.Column("counted", sa.Text, nullable=False),
)

# Sums over the runs that were accepted on one day, in UTC. They are never deleted.
usage = sa.Table(
    "usage",
    _metadata,
    sa.Column("owner", sa.Text, primary_key=True),
    sa.Column("day", sa.Text, primary_key=True),
    sa.Column("agent", sa.Text, primary_key=True),
    sa.Column("caller", sa.Text, nullable=False),
    *(sa.Column(name, sa.BigInteger, nullable=False) for name in AMOUNTS),
)


def of_caller(table: sa.Table, name_or_id: str) -> sa.ColumnElement[bool]:
    subject = f"#{name_or_id}"
    end = sa.func.substr(table.c.owner, sa.func.length(table.c.owner) - (len(subject) - 1))
    return (table.c.caller == name_or_id) | (end == subject)
