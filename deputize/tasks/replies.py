"""Which open questions a message answers, and whether its sender may answer them."""

from collections.abc import Sequence, Set
from datetime import UTC, datetime

import sqlalchemy as sa
from a2a.types import a2a_pb2 as pb
from a2a.utils.errors import InvalidParamsError, UnsupportedOperationError
from pydantic import ValidationError

from deputize.auth.decisions import person_of
from deputize.errors import RefusedError, explain
from deputize.protocol import data_of, text_of
from deputize.schemas.questions import Question, Reply
from deputize.tasks.record import REPLIES
from deputize.tasks.tables import messages

VERBATIM = "verbatim-"
"""Begins the id of an outside agent's question at its address. Any message is the reply to it."""
# The clock of a service that relays a question may be ahead of ours.
_SKEW_SECONDS = 60


def names_verbatim(message: pb.Message) -> bool:
    """Whether it replies to such a question in our form. If not, it is in the agent's own."""
    replies = (each for each in data_of(message.parts) if isinstance(each, dict))
    return any(str(each.get("question")).startswith(VERBATIM) for each in replies)


def named_replies(message: pb.Message) -> list[Reply]:
    """The message's data parts that are replies."""
    try:
        return [
            Reply.model_validate(each, strict=True)
            for each in data_of(message.parts)
            if isinstance(each, dict) and "question" in each
            if each.keys() <= Reply.model_fields.keys()
        ]
    except ValidationError as error:
        raise InvalidParamsError(f"The reply is not valid: {explain(error)}.") from None


def match_replies(
    message: pb.Message, named: list[Reply], questions: Sequence[Question]
) -> list[Reply]:
    """A data part names its question. Anything else answers the oldest, and approves nothing."""
    if not questions:
        raise UnsupportedOperationError("The task has no open question to answer.")
    if not named:
        takers = (q for q in questions if q.kind != "approval" or q.id.startswith(VERBATIM))
        question = next(takers, None)
        if question is None:
            if own := next((each for each in questions if not each.approver), None):
                raise InvalidParamsError(_needs_approval(own))
            raise _not_the_callers(questions[0])
        data = data_of(message.parts)
        structure = data[0] if len(data) == 1 else data or None
        return [Reply(question=question.id, text=text_of(message.parts), data=structure)]

    unanswered = {question.id: question for question in questions}
    for reply in named:
        question = unanswered.pop(reply.question, None)
        if question is None:
            open_ids = ", ".join(each.id for each in questions[:20])
            raise InvalidParamsError(f"{reply.question!r} is not an open question: {open_ids}.")
        if question.approver and not reply.decision:
            raise _not_the_callers(question)
        if reply.revise:
            _check_revision(question, reply)
        elif question.kind == "approval" and reply.approve is None:
            raise InvalidParamsError(_needs_approval(question))
    return named


def check_rights(
    replies: Sequence[Reply], questions: Sequence[Question], owner: str, *, proven: Set[str]
) -> None:
    """Refuse what a task's caller may not say. `proven` has the digests of good decisions."""
    asked, now = {question.id: question for question in questions}, datetime.now(UTC)
    for reply in replies:
        question, decision = asked[reply.question], reply.decision
        left = (question.expires - now).total_seconds() if question.expires else float("inf")
        if decision is None:
            if question.approver:
                raise _not_the_callers(question)
            if left <= 0 and reply.approve:
                raise InvalidParamsError(f"Question {question.id} has expired.")
        elif reply.digest not in proven:
            raise RefusedError("The decision was not signed by this network.", status=403)
        elif not (question.origin and decision.of == question.digest):
            raise RefusedError(f"That is not a decision on question {question.id}.", status=403)
        elif decision.by == person_of(owner):
            raise _not_the_callers(question)
        elif decision.expired and left > 0:
            message = f"Question {question.id} has not expired."
            if left < _SKEW_SECONDS:
                raise RefusedError(message, status=503, retry_after=left)
            raise RefusedError(message, status=403)


def decided(connection: sa.Connection, task_id: str) -> dict[str, Reply]:
    """The questions of a task that an approver or the clock has settled."""
    query = sa.select(messages.c.replies).where(
        messages.c.task_id == task_id, messages.c.replies.contains('"decision":')
    )
    replies = (each for row in connection.scalars(query) for each in REPLIES.validate_json(row))
    return {reply.question: reply for reply in replies if reply.decision}


def _check_revision(question: Question, reply: Reply) -> None:
    if not question.revisable:
        raise InvalidParamsError(
            f"Question {question.id} is not about a planner's plan, so it takes no changes. "
            "Approve or deny it."
        )
    if reply.approve or not reply.text.strip():
        raise InvalidParamsError("To ask for changes, say which in `text`, and do not approve.")


def _not_the_callers(question: Question) -> RefusedError:
    return RefusedError(
        f"Question {question.id} is for the role {question.approver} to decide, and never for "
        "whoever asked for the work. You can cancel the task.",
        status=403,
    )


def _needs_approval(question: Question) -> str:
    return (
        f"Question {question.id} asks for approval, which text cannot give. Send the data part "
        f'{{"question": "{question.id}", "approve": true}}, or false.'
    )
