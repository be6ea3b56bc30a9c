"""Getting a call done: attempts, retries, and the other agents of a pool."""

import asyncio
import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

from deputize.errors import DeputizeError
from deputize.schemas.progress import Note
from deputize.schemas.questions import Question, Reply
from deputize.schemas.usage import Usage

from .attempt import Attempt, leg_key
from .desk import Call, Desk
from .errors import StepError
from .ledger import Ended, GaveUp, Sent
from .output import Output

_FIRST_PAUSE_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 30


@dataclass(frozen=True)
class Done:
    output: Output
    agent: str
    usage: Usage
    replied: Sequence[tuple[Question, Reply]]


def may_send_again(ended: Ended, *, idempotent: bool) -> bool:
    """Only work that surely was not done, that the agent says failed, or that is safe to repeat."""
    return ended.state in ("undelivered", "failed") or (ended.state == "abandoned" and idempotent)


def next_agent(
    tried: Sequence[str], last: Ended | None, candidates: Sequence[str], retries: int
) -> str | None:
    """Retry the same agent, then try each other one once. One that is down is left at once."""
    untried = [name for name in candidates if name not in tried]
    may_retry = bool(tried) and len(tried) - len(set(tried)) < retries
    if untried and not (may_retry and last is not None and last.state != "undelivered"):
        return untried[0]
    return tried[-1] if may_retry else None


async def delegate(desk: Desk, call: Call) -> Done:
    """Raises StepError if the work cannot be done. A resumed run gets the same result."""
    if gave_up := desk.ledger.get(GaveUp, call.key):
        raise StepError(gave_up.reason, final=gave_up.final)
    with desk.turn.activity.busy():
        try:
            return await _attempts(desk, call)
        except StepError as error:
            await desk.ledger.record(call.key, GaveUp(reason=str(error), final=error.final))
            raise


async def _attempts(desk: Desk, call: Call) -> Done:
    tried: list[str] = []
    ended, usage = None, Usage()
    for number in count(1):
        key, patience = f"{call.key}/{number}", desk.settings.patience_seconds
        if sent := desk.ledger.get(Sent, leg_key(key, 0)):
            agent = sent.agent
        else:
            candidates = await _candidates(desk, call)
            if (chosen := next_agent(tried, ended, candidates, call.retries)) is None:
                break
            agent = chosen
            if set(candidates) - {*tried, agent}:
                patience = 0
            if ended is not None:
                text = f"{tried[-1]}: {ended.reason} Trying {'again' if agent in tried else agent}."
                desk.report(f"{key} retry", Note(step=call.label, text=text))
            if repeats := tried.count(agent):
                pause = min(_FIRST_PAUSE_SECONDS * 2 ** (repeats - 1), _LONGEST_PAUSE_SECONDS)
                await asyncio.sleep(pause * random.uniform(0.75, 1.25))
        tried.append(agent)
        attempt = Attempt(desk, call, key, agent, patience)
        ended = await attempt.run()
        usage += ended.usage
        if ended.state == "completed":
            return Done(ended.output, agent, usage, attempt.replied)
        if not may_send_again(ended, idempotent=call.idempotent):
            raise StepError(ended.reason, final=ended.state == "abandoned")
    raise StepError(ended.reason if ended else "No agent can take it.")


async def _candidates(desk: Desk, call: Call) -> list[str]:
    try:
        return await desk.directory.candidates(call.agent, call.skill, adviser=call.label is None)
    except DeputizeError as error:
        raise StepError(str(error)) from error
