"""Starting the one run of a tick or a delivery, as the trigger's owner."""

from collections.abc import Callable

from a2a.types import a2a_pb2 as pb
from a2a.utils.errors import A2AError

from deputize.auth.audit import audit
from deputize.auth.store import Store
from deputize.errors import RefusedError
from deputize.hosting import WebHost

from ..doors.caller_tasks import CallerTasks
from .owners import present_owner
from .store import TriggerStore
from .trigger import Firing, Trigger


class Starter:
    def __init__(
        self, host: WebHost, card: pb.AgentCard, issuer: Store, store: TriggerStore
    ) -> None:
        self._host, self._card, self._issuer, self._store = host, card, issuer, store

    async def start(
        self, trigger: Trigger, key: str, at: int, write: Callable[[], pb.Message]
    ) -> str:
        """Return the id of the task for `key`, which this or an earlier call has started.

        `write` makes the message, or raises ValueError. RefusedError says why nothing started,
        and the trigger's history says so too unless the cause is this process's own.
        """
        try:
            task_id = await self._send(trigger, key, write)
        except RefusedError as error:
            if error.status < 500:
                await self._store.record(trigger, Firing(key, at, "refused", reason=str(error)))
                self._audit("trigger.refused", trigger, reason=str(error))
            raise
        if await self._store.record(trigger, Firing(key, at, "started", task_id)):
            self._audit("trigger.fired", trigger, task=task_id)
        return task_id

    async def _send(self, trigger: Trigger, key: str, write: Callable[[], pb.Message]) -> str:
        host, task_id = self._host, trigger.task_id(key)
        owner = present_owner(trigger, await self._issuer.current(), host.settings)
        try:
            message = write()
        except ValueError as error:
            raise RefusedError(f"Cannot run this delivery: {error}.", status=422) from None
        message.message_id = task_id
        message.metadata.update({"trigger": trigger.name} | ({"tick": key} if trigger.cron else {}))
        try:
            return (await CallerTasks(host, self._card, owner).send(message, task_id=task_id)).id
        except A2AError as error:
            raise RefusedError(str(error), status=422) from None

    def _audit(self, event: str, trigger: Trigger, **details: str) -> None:
        audit(self._host, event, trigger.caller, trigger=trigger.name, **details)
