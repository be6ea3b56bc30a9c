"""The tables of the task log. `migrations/` creates them."""

from pathlib import Path

import sqlalchemy as sa

from deputize.storage import Database

metadata = sa.MetaData()


def migrate(database: Database) -> None:
    database.migrate(Path(__file__).parent / "migrations", name="log")


def _task_id(*, primary_key: bool = True) -> sa.Column[str]:
    reference = sa.ForeignKey("tasks.id", ondelete="CASCADE")
    return sa.Column("task_id", sa.Text, reference, primary_key=primary_key, nullable=False)


# One small row a task: what listing, fencing and resuming need. The content is in `events`.
tasks = sa.Table(
    "tasks",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("context_id", sa.Text, nullable=False),
    sa.Column("owner", sa.Text, nullable=False),
    sa.Column("caller", sa.Text, nullable=False),
    sa.Column("state", sa.SmallInteger, nullable=False),
    sa.Column("created_at", sa.BigInteger, nullable=False),
    sa.Column("updated_at", sa.BigInteger, nullable=False),
    # Milliseconds spent waiting for a person, which no time budget counts.
    sa.Column("waited", sa.BigInteger, nullable=False),
    # The number of its last event.
    sa.Column("seq", sa.Integer, nullable=False),
    # A turn is one DBOS workflow. `pending` says that the current one has yet to end. It does not
    # say that the task is at work, since a long run's turn stays for a while as it waits.
    sa.Column("turn", sa.Integer, nullable=False),
    sa.Column("pending", sa.Boolean, nullable=False),
    # Raised whenever the right to write changes hands, which shuts the last writer out.
    sa.Column("epoch", sa.Integer, nullable=False),
    # How many messages the caller has sent, and how many of them finished turns have seen.
    sa.Column("received", sa.Integer, nullable=False),
    sa.Column("handled", sa.Integer, nullable=False),
    # The open questions, as JSON.
    sa.Column("questions", sa.Text, nullable=False),
    # It was answered with a bare Message, so to its caller it is no task at all.
    sa.Column("direct", sa.Boolean, nullable=False),
    sa.Column("pushes", sa.Boolean, nullable=False),
    # The span that accepted it, which its turns are traced under. Empty if tracing was off.
    sa.Column("trace", sa.Text, nullable=False),
    # Marks the last group that a turn wrote, in case it never heard that the commit was made.
    sa.Column("stamp", sa.BigInteger, nullable=False),
    # Set by a service that keeps summaries, and cleared by any change. An index has the cleared.
    sa.Column("summarized", sa.Boolean, nullable=False),
    # The NAME of a task that was sent to `/agents/NAME/`. An index has those that have one.
    sa.Column("address", sa.Text),
    sa.Index("tasks_by_owner", "owner", "direct", "updated_at", "id"),
    sa.Index("tasks_by_state", "state", "owner", "direct", "updated_at", "id"),
    sa.Index("tasks_by_context", "context_id", "owner", "direct", "updated_at", "id"),
    sa.Index("tasks_pending", "pending"),
    sa.Index("tasks_to_summarize", "owner"),
    sa.Index("tasks_by_address", "address", "owner", "direct", "updated_at", "id"),
)

events = sa.Table(
    "events",
    metadata,
    _task_id(),
    sa.Column("seq", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("key", sa.Text),
    sa.Column("artifact", sa.Boolean, nullable=False),
    # With its large parts, which the payload only refers to.
    sa.Column("size", sa.Integer, nullable=False),
    sa.Column("payload", sa.LargeBinary, nullable=False),
)

# The results of a task's finished steps. A row holds those of one commit, as a JSON object, and
# overrides earlier rows where it has the same key.
results = sa.Table(
    "results",
    metadata,
    _task_id(),
    sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("by_key", sa.Text, nullable=False),
)

# The contents that events and results refer to, by their SHA-256, and which tasks have them.
large_parts = sa.Table(
    "large_parts",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),
    sa.Column("content", sa.LargeBinary, nullable=False),
)
large_part_uses = sa.Table(
    "large_part_uses",
    metadata,
    _task_id(),
    sa.Column("digest", sa.Text, sa.ForeignKey("large_parts.digest"), primary_key=True),
    sa.Index("large_part_uses_by_digest", "digest"),
)

# The caller's messages. The digest covers owner, id and content, and so recognises a repeat.
messages = sa.Table(
    "messages",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),
    _task_id(primary_key=False),
    # The event that holds the message, and the rest of the request that it came in.
    sa.Column("seq", sa.Integer, nullable=False),
    sa.Column("envelope", sa.LargeBinary, nullable=False),
    sa.Column("extensions", sa.Text, nullable=False),
    # The questions that it answered, as JSON.
    sa.Column("replies", sa.Text, nullable=False),
    sa.Index("messages_by_task", "task_id", "seq"),
)

# The log is the outbox: a webhook is owed the events after its `delivered`.
webhooks = sa.Table(
    "webhooks",
    metadata,
    _task_id(),
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("config", sa.LargeBinary, nullable=False),
    sa.Column("legacy", sa.Boolean, nullable=False),
    sa.Column("delivered", sa.Integer, nullable=False),
    # The replica that is delivering to it, if one is. 0.1.0 gave the column its name.
    sa.Column("courier", sa.Text, key="sender"),
)

# How many of a caller's tasks have ended in each state, so that a listing need not count them.
tallies = sa.Table(
    "tallies",
    metadata,
    sa.Column("owner", sa.Text, primary_key=True),
    sa.Column("state", sa.SmallInteger, primary_key=True),
    sa.Column("shard", sa.SmallInteger, primary_key=True),
    sa.Column("tasks", sa.BigInteger, nullable=False),
)

# The open questions that have an approver or that expire. It follows `tasks.questions`.
approvals = sa.Table(
    "approvals",
    metadata,
    # It gives the order in which they were asked.
    sa.Column("number", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
    _task_id(primary_key=False),
    sa.Column("question", sa.Text, nullable=False),
    sa.Column("digest", sa.Text, nullable=False),
    # The role, if its holders can decide at this service.
    sa.Column("role", sa.Text),
    # The question as JSON, without its data.
    sa.Column("shown", sa.Text, nullable=False),
    sa.Column("asker", sa.Text, nullable=False),
    sa.Column("asked_at", sa.BigInteger, nullable=False),
    # When to deny it, to tell the webhook of it, and to look for a decision made at another agent.
    sa.Column("expire_at", sa.BigInteger),
    sa.Column("notify_at", sa.BigInteger),
    sa.Column("look_at", sa.BigInteger),
    sa.Index("approvals_by_task", "task_id", "question", unique=True),
    sa.Index("approvals_by_digest", "digest"),
    sa.Index("approvals_by_role", "role", "number"),
    sa.Index("approvals_by_expire_at", "expire_at"),
    sa.Index("approvals_by_notify_at", "notify_at"),
    sa.Index("approvals_by_look_at", "look_at"),
)
