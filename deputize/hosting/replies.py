"""Which of a task's open questions a caller's message answers."""

from collections.abc import Sequence

from a2a.types import a2a_pb2 as pb
from a2a.utils.errors import InvalidParamsError, UnsupportedOperationError
from pydantic import ValidationError

from deputize.errors import explain
from deputize.parts import data_of, text_of
from deputize.schemas.questions import Question, Reply


def match_replies(message: pb.Message, questions: Sequence[Question]) -> list[Reply]:
    """A data part names its question. Anything else answers the oldest, and approves nothing."""
    if not questions:
        raise UnsupportedOperationError("The task has no open question to answer.")
    data = data_of(message.parts)
    named = [each for each in data if isinstance(each, dict) and _is_reply(each)]
    if not named:
        question = next((each for each in questions if each.kind != "approval"), None)
        if question is None:
            raise InvalidParamsError(_needs_approval(questions[0]))
        structure = data[0] if len(data) == 1 else data or None
        return [Reply(question=question.id, text=text_of(message.parts), data=structure)]

    unanswered = {question.id: question for question in questions}
    replies = []
    for fields in named:
        try:
            reply = Reply.model_validate(fields, strict=True)
        except ValidationError as error:
            raise InvalidParamsError(f"The reply is not valid: {explain(error)}.") from None
        question = unanswered.pop(reply.question, None)
        if question is None:
            open_ids = ", ".join(each.id for each in questions[:20])
            raise InvalidParamsError(f"{reply.question!r} is not an open question: {open_ids}.")
        if question.kind == "approval" and reply.approve is None:
            raise InvalidParamsError(_needs_approval(question))
        replies.append(reply)
    return replies


def _is_reply(data: dict[str, object]) -> bool:
    return "question" in data and data.keys() <= Reply.model_fields.keys()


def _needs_approval(question: Question) -> str:
    return (
        f"Question {question.id} asks for approval, which text cannot give. Send the data part "
        f'{{"question": "{question.id}", "approve": true}}, or false.'
    )
