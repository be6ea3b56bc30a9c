"""A task's questions as MCP elicitations, which a client puts to its user and not to its model."""

from typing import Any

import mcp_types as types

from deputize.client.task import Task
from deputize.schemas.questions import Question, Reply

_APPROVAL: dict[str, Any] = {
    "type": "object",
    "properties": {
        "approve": {"type": "boolean", "title": "Approve"},
        "text": {"type": "string", "title": "Comment"},
    },
    "required": ["approve"],
}
_ANSWER: dict[str, Any] = {
    "type": "object",
    "properties": {"text": {"type": "string", "title": "Answer"}},
    "required": ["text"],
}


def shows_forms(capabilities: types.ClientCapabilities | None) -> bool:
    elicitation = capabilities.elicitation if capabilities else None
    # Before there were modes, an empty capability meant forms.
    return elicitation is not None and (elicitation.form is not None or elicitation.url is None)


def askable(task: Task) -> list[Question]:
    """MCP forbids asking for credentials in a form. What a role decides is not for this user."""
    own = [each for each in task.questions if each.kind != "auth" and not each.approver]
    return own if task.waiting else []


def form_of(question: Question) -> types.ElicitRequestFormParams:
    schema = _APPROVAL if question.kind == "approval" else _ANSWER
    return types.ElicitRequestFormParams(message=question.text, requested_schema=schema)


def reply_in(filled: object, question: Question) -> Reply | None:
    """None leaves the question open. Only a plain yes approves."""
    if not isinstance(filled, types.ElicitResult) or filled.action == "cancel":
        return None
    content = (filled.content or {}) if filled.action == "accept" else {}
    text = str(content.get("text") or "")
    if question.kind == "approval":
        return Reply(question=question.id, text=text, approve=content.get("approve") is True)
    return Reply(question=question.id, text=text) if text else None
