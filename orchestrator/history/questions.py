"""The open questions of one caller's tasks that the caller can answer."""

from typing import Any

import sqlalchemy as sa
from a2a.types import a2a_pb2 as pb
from pydantic import Field

from deputize.protocol import INTERRUPTED
from deputize.schemas.base import Schema
from deputize.schemas.questions import Question
from deputize.tasks import QUESTIONS, tasks

from .listing import Text, time_of
from .tables import summaries

_LISTED_CHARACTERS = 4 * 1024 * 1024
# A task may ask while its other steps still run.
_MAY_ASK = (pb.TASK_STATE_WORKING, *INTERRUPTED)


class QuestionQuery(Schema):
    task: Text = ""
    limit: int = Field(50, ge=1, le=200)

    def questions(self, connection: sa.Connection, owner: str) -> dict[str, Any]:
        """Those of the oldest task come first."""
        query = (
            sa.select(tasks.c.id, tasks.c.updated_at, tasks.c.questions, summaries.c.title)
            .outerjoin(summaries, summaries.c.task_id == tasks.c.id)
            .where(tasks.c.state.in_(_MAY_ASK), tasks.c.owner == owner, tasks.c.questions != "[]")
            .order_by(tasks.c.created_at, tasks.c.id)
        )
        if self.task:
            query = query.where(tasks.c.id == self.task)
        listed: list[dict[str, Any]] = []
        room = _LISTED_CHARACTERS
        with connection.execute(query) as rows:
            for row in rows:
                for question in QUESTIONS.validate_json(row.questions):
                    if question.approver:
                        continue
                    if len(listed) == self.limit or room <= 0:
                        return {"questions": listed, "more": True}
                    listed.append(_shown(row, question))
                    room -= len(question.model_dump_json())
        return {"questions": listed, "more": False}


def _shown(task: sa.Row[*tuple[Any, ...]], question: Question) -> dict[str, Any]:
    about = {"task": task.id, "title": task.title or "", "updated_at": time_of(task.updated_at)}
    return about | {"question": question.model_dump(mode="json")}
