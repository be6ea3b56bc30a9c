"""Asking for an approval outside an agent's function, as a run and a delegation do."""

from collections.abc import Sequence
from typing import Any

from deputize.runtime.relay import announce, question_id
from deputize.runtime.turn import Turn
from deputize.schemas.questions import Question, Reply, deadline


async def ask_approval(
    turn: Turn,
    key: str,
    step: str | None,
    text: str,
    data: Sequence[Any] = (),
    *,
    approver: str | None = None,
    timeout: float | None = None,
    revisable: bool = False,
) -> Reply:
    """An `approver` sees `text` and nothing else. After `timeout` seconds the reply is no."""
    question = Question(
        id=question_id(key),
        text=text,
        kind="approval",
        step=step,
        data=list(data),
        revisable=revisable,
        approver=approver,
        expires=deadline(timeout),
    )
    reply = turn.pose(question)
    try:
        announce(turn, key, step, "waiting", text)
        await turn.wait_for([reply])
        return reply.result()
    finally:
        reply.cancel()
