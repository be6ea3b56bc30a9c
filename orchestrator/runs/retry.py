"""What a retry inherits from the task that it does again."""

import base64

from a2a.types import a2a_pb2 as pb

from deputize.runtime import Host, Turn, results_of
from deputize.schemas.base import Schema
from deputize.schemas.plan import Plan

from .ledger import Round, entries
from .reuse import Finished, Shelf, finished_in

_KEY = "inheritance"


class Inheritance(Schema):
    """Copied into the new task's journal, so that it outlives the old task."""

    request: str
    """The request that first asked for the work, serialized."""
    plan: Plan | None = None
    finished: list[Finished] = []
    clarifications: list[str] = []

    @property
    def original(self) -> pb.SendMessageRequest:
        return pb.SendMessageRequest.FromString(base64.b64decode(self.request))


async def inherit(turn: Turn, task_id: str) -> Inheritance:
    if _KEY not in turn.journal.results:
        inheritance = await _read(turn.host, task_id, turn.record.owner)
        turn.journal.put(_KEY, inheritance.model_dump(mode="json", exclude_defaults=True))
    return Inheritance.model_validate(turn.journal.results[_KEY])


async def _read(host: Host, task_id: str, owner: str) -> Inheritance:
    await host.log.record(task_id, owner)  # Raises unless the task is this caller's.
    received = await host.log.received(task_id)
    results = await results_of(host.database, task_id)
    if _KEY in results:
        before = Inheritance.model_validate(results[_KEY])
    else:
        request = base64.b64encode(received[0].request.SerializeToString()).decode()
        before = Inheritance(request=request)
    plan, shelf, clarifications = before.plan, Shelf(before.finished), before.clarifications
    for number, round_ in entries(results, Round):
        plan = None if round_.plan_rejected else round_.plan or plan
        clarifications = round_.clarifications or clarifications
        shelf.add(finished_in(results, int(number)))
        shelf.discard(round_.rejected)
    return Inheritance(
        request=before.request, plan=plan, finished=list(shelf), clarifications=clarifications
    )
