"""Listing and searching tasks by their summaries, one row a task or one a conversation."""

import base64
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any

import sqlalchemy as sa
from a2a.types import a2a_pb2 as pb
from pydantic import AfterValidator, BeforeValidator, Field

from deputize.auth.caller import subject_of
from deputize.files import suggest
from deputize.protocol import state_name
from deputize.schemas.base import Schema
from deputize.search import fold
from deputize.tasks import QUESTIONS, tasks

from .tables import of_caller, summaries

_STATES = {state_name(state): state for state in pb.TaskState.values() if state}
_MOST_WORDS = 32
# Ids are random, so a short word would be found in many by chance.
_START_OF_ID = 4
_PART_OF_ID = 6
_EPOCH = datetime.fromtimestamp(0, UTC)

_SHOWN = sa.select(
    *(tasks.c[name] for name in ("id", "context_id", "owner", "state", "created_at", "updated_at")),
    tasks.c.address,
    # Questions may be large, and a row needs them only for the roles that they name.
    sa.case((tasks.c.questions.contains('"approver":'), tasks.c.questions), else_="[]").label(
        "questions"
    ),
    *(summaries.c[name] for name in ("title", "reason", "denied", "caller", "tokens", "cost")),
).join_from(summaries, tasks, summaries.c.task_id == tasks.c.id)


def split_at_commas(text: str) -> list[str]:
    return list(dict.fromkeys(text.replace(",", " ").split()))


def _read_states(text: str) -> list[int]:
    names = split_at_commas(text.lower().replace("task_state_", "").replace("_", "-"))
    for name in names:
        if name not in _STATES:
            hint = suggest(name, _STATES) or f" (the states are {', '.join(_STATES)})"
            raise ValueError(f"there is no state {name[:50]!r}{hint}")
    return [_STATES[name] for name in names]


def _read_cursor(text: str) -> tuple[int, str] | None:
    try:
        created_at, task_id = base64.urlsafe_b64decode(text).decode().split(" ")
        if len(created_at) <= 15 and task_id.isprintable():
            return int(created_at), task_id
    except ValueError:
        if not text:
            return None
    raise ValueError("expected the `next` of an earlier page")


def _check_words(text: str) -> str:
    if len(fold(text).split()) > _MOST_WORDS:
        raise ValueError(f"expected {_MOST_WORDS} words at most")
    return text


Text = Annotated[str, Field(max_length=1000), AfterValidator(lambda text: text.replace("\0", " "))]


class TaskQuery(Schema):
    """Tasks come in the order of their acceptance, which no change to one can disturb."""

    q: Annotated[Text, AfterValidator(_check_words)] = ""
    state: Annotated[tuple[int, ...], BeforeValidator(_read_states)] = ()
    denied: bool | None = None
    caller: Text = ""
    context: Text = ""
    limit: int = Field(50, ge=1, le=200)
    cursor: Annotated[tuple[int, str] | None, BeforeValidator(_read_cursor)] = None

    def tasks(self, connection: sa.Connection, owner: str | None) -> dict[str, Any]:
        """A page of one caller's tasks, or of everyone's."""
        rows, cursor = self._page(connection, _SHOWN, owner)
        return {"tasks": [_shown(row) for row in rows], "next": cursor}

    def conversations(self, connection: sa.Connection, owner: str) -> dict[str, Any]:
        """A page of the contexts in which a task matches, each with the latest that does."""
        other, its = tasks.alias(), summaries.alias()
        later = sa.exists().where(
            other.c.context_id == tasks.c.context_id,
            # These two follow from the rest, and let the index skip the context's older tasks.
            other.c.owner == tasks.c.owner,
            other.c.updated_at >= tasks.c.created_at,
            its.c.task_id == other.c.id,
            sa.tuple_(other.c.created_at, other.c.id) > sa.tuple_(tasks.c.created_at, tasks.c.id),
            *self._conditions(other, its),
        )
        rows, cursor = self._page(connection, _SHOWN.where(~later), owner)
        starts = _starts(connection, [row.context_id for row in rows])
        shown = [
            {"context_id": row.context_id, "title": title, "tasks": count, "task": _shown(row)}
            for row in rows
            for title, count in [starts.get(row.context_id, (row.title, 1))]
        ]
        return {"conversations": shown, "next": cursor}

    def _page(
        self, connection: sa.Connection, query: sa.Select[Any], owner: str | None
    ) -> tuple[list[sa.Row[Any]], str | None]:
        query = query.where(*self._conditions(tasks, summaries))
        # Both tables have these columns. The choice between them is a choice of index.
        indexed = tasks if self.context else summaries
        order = (indexed.c.created_at, tasks.c.id if self.context else summaries.c.task_id)
        if owner is not None:
            query = query.where(indexed.c.owner == owner)
        if self.caller:
            query = query.where(of_caller(summaries, self.caller))
        if self.context:
            query = query.where(tasks.c.context_id == self.context)
        if self.cursor:
            query = query.where(sa.tuple_(*order) < self.cursor)
        query = query.order_by(*(column.desc() for column in order))
        rows = list(connection.execute(query.limit(self.limit + 1)))
        if len(rows) <= self.limit:
            return rows, None
        last = rows[-2]
        return rows[:-1], base64.urlsafe_b64encode(f"{last.created_at} {last.id}".encode()).decode()

    def _conditions(self, task: sa.FromClause, its: sa.FromClause) -> list[sa.ColumnElement[bool]]:
        words = [
            its.c.words.contains(word, autoescape=True)
            | its.c.ids.contains(_as_id(word), autoescape=True)
            for word in fold(self.q).split()
        ]
        # One that was answered with a bare Message is no task to its caller.
        states = [task.c.state.in_(self.state)] if self.state else []
        denied = [] if self.denied is None else [its.c.denied == self.denied]
        return [task.c.direct == sa.false(), *states, *denied, *words]


def _as_id(word: str) -> str:
    """What to look for among ids that have a space on each side."""
    if len(word) >= _PART_OF_ID:
        return word
    return f" {word}" if len(word) >= _START_OF_ID else f" {word} "


def _starts(connection: sa.Connection, contexts: list[str]) -> dict[str, tuple[str, int]]:
    """For each context, the title of its first task and the number of its tasks."""
    context = tasks.c.context_id
    in_order = (tasks.c.created_at, tasks.c.id)
    numbered = (
        sa.select(
            context,
            tasks.c.id,
            sa.func.row_number().over(partition_by=context, order_by=in_order).label("number"),
            sa.func.count().over(partition_by=context).label("tasks"),
        )
        .where(context.in_(contexts), ~tasks.c.direct)
        .subquery()
    )
    query = sa.select(numbered.c.context_id, summaries.c.title, numbered.c.tasks)
    query = query.where(numbered.c.number == 1, summaries.c.task_id == numbered.c.id)
    return {row.context_id: (row.title, row.tasks) for row in connection.execute(query)}


def _shown(row: sa.Row[Any]) -> dict[str, Any]:
    shown = row._asdict()
    for name in ("created_at", "updated_at"):
        shown[name] = time_of(shown[name])
    subject = subject_of(shown.pop("owner"))
    roles = dict.fromkeys(each.approver for each in QUESTIONS.validate_json(shown.pop("questions")))
    waits_for = [] if None in roles else list(roles)
    return shown | {"state": state_name(row.state), "waits_for": waits_for, "caller_id": subject}


def time_of(milliseconds: int) -> str:
    moment = _EPOCH + timedelta(milliseconds=milliseconds)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
