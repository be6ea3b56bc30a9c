"""Sending push notifications. The task log is the outbox: each webhook has a position in it."""

from __future__ import annotations

import asyncio
import json
import logging
from itertools import islice
from typing import Any

import httpx
import sqlalchemy as sa
from a2a.types import a2a_pb2 as pb

from deputize.auth.vault import Vault
from deputize.errors import DeputizeError
from deputize.protocol import is_draft, to_dict
from deputize.remote.outbound import Outbound, release
from deputize.retry import backoff, until_stored
from deputize.storage import REPLICAS, this_process
from deputize.tasks import reading
from deputize.tasks.log import TaskLog
from deputize.tasks.push_configs import one_webhook, unseal
from deputize.tasks.record import Change
from deputize.tasks.tables import tasks, webhooks

logger = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 15
# The wait doubles up to five minutes, so these attempts span about a day.
_ATTEMPTS = 300
_LONGEST_PAUSE = 300


class PushSender:
    """Delivers each webhook's events in order, at least once, and apart from every other's."""

    def __init__(self, log: TaskLog, outbound: Outbound, vault: Vault) -> None:
        self._database, self._outbound, self._vault = log.database, outbound, vault
        self._deliveries: dict[tuple[str, str], asyncio.Task[None]] = {}
        self._changed: set[str] = set()
        self._woken = asyncio.Event()
        self._look_at_all = False
        log.listeners.append(self._notice)

    async def run(self) -> None:
        """Deliver what a crash left, and then whatever is written."""
        owed = sa.select(webhooks.c.task_id, webhooks.c.id).join_from(webhooks, tasks)
        owed = owed.where(webhooks.c.delivered < tasks.c.seq)
        self._look_at_all = True
        try:
            while True:
                query = owed if self._look_at_all else owed.where(tasks.c.id.in_([*self._changed]))
                self._look_at_all, self._changed = False, set()
                for task_id, config_id in await self._read(query):
                    if (task_id, config_id) not in self._deliveries:
                        delivery = asyncio.create_task(self._deliver(task_id, config_id))
                        self._deliveries[task_id, config_id] = delivery
                await self._woken.wait()
                self._woken.clear()
        finally:
            for delivery in self._deliveries.values():
                delivery.cancel()

    def look_again(self) -> None:
        """Deliver what another replica left."""
        self._look_at_all = True
        self._woken.set()

    def _notice(self, change: Change) -> None:
        # A repeated message adds no event, but it may add a webhook that is owed the last one.
        if change.record.pushes:
            self._wake(change.record.id)

    def _wake(self, task_id: str) -> None:
        self._changed.add(task_id)
        self._woken.set()

    async def _read(self, query: sa.Select[Any, Any]) -> list[sa.Row[Any, Any]]:
        return await until_stored(lambda: self._database.read(lambda db: [*db.execute(query)]))

    async def _deliver(self, task_id: str, config_id: str) -> None:
        try:
            if not await self._reserve(task_id, config_id):
                return
            while await self._deliver_next(task_id, config_id):
                pass
            if self._database.shared:
                await self._update(task_id, config_id, sender=None)
            # An event may have been committed since the last look.
            self._wake(task_id)
        except Exception:
            logger.exception("Task %s: cannot deliver to webhook %r.", task_id, config_id)
        finally:
            del self._deliveries[task_id, config_id]

    async def _deliver_next(self, task_id: str, config_id: str) -> bool:
        """Deliver the next event, or give up on all that are due. False means that none is."""
        for pause in islice(backoff(0.5, _LONGEST_PAUSE), _ATTEMPTS):
            # Read at each try, since the caller may replace or delete a webhook that fails.
            if (found := await self._next(task_id, config_id)) is None:
                return False
            row, seq, body = found
            if body is None or not (problem := await self._post(row, body)):
                await self._update(task_id, config_id, delivered=seq)
                return True
            logger.info("Task %s: webhook %r failed: %s", task_id, config_id, problem)
            await asyncio.sleep(pause)
        logger.warning("Task %s: giving up on webhook %r.", task_id, config_id)
        last = sa.select(tasks.c.seq).where(tasks.c.id == task_id).scalar_subquery()
        await self._update(task_id, config_id, delivered=last)
        return True

    async def _next(self, task_id: str, config_id: str) -> tuple[sa.Row[Any], int, object] | None:
        """A webhook that is owed an event, the event's number, and the body, or None to skip it."""

        def read(connection: sa.Connection) -> tuple[sa.Row[Any], int, object] | None:
            row = connection.execute(
                webhooks.select().where(self._ours(task_id, config_id))
            ).first()
            if row is None or not (due := reading.page(connection, task_id, row.delivered, 1)):
                return None
            [(seq, payload)] = due
            event = pb.StreamResponse.FromString(payload)
            if event.HasField("artifact_update") and (
                row.legacy or is_draft(event.artifact_update.artifact)
            ):
                return row, seq, None
            if row.legacy:
                return row, seq, _legacy(reading.snapshot(connection, task_id, seq))
            return row, seq, to_dict(event)

        return await until_stored(lambda: self._database.read(read))

    async def _reserve(self, task_id: str, config_id: str) -> bool:
        """Become the one replica that delivers to a webhook, unless another that lives is."""
        if not self._database.shared:
            return True
        taken = sa.exists().where(
            REPLICAS.c.id == webhooks.c.sender, REPLICAS.c.id != this_process()
        )
        update = webhooks.update().where(one_webhook(task_id, config_id), ~taken)
        return await self._write(update.values(sender=this_process()))

    def _ours(self, task_id: str, config_id: str) -> sa.ColumnElement[bool]:
        webhook = one_webhook(task_id, config_id)
        return webhook & (webhooks.c.sender == this_process()) if self._database.shared else webhook

    async def _update(self, task_id: str, config_id: str, **values: object) -> None:
        await self._write(webhooks.update().where(self._ours(task_id, config_id)).values(values))

    async def _write(self, update: sa.Update) -> bool:
        return await until_stored(
            lambda: self._database.write(lambda db: db.execute(update).rowcount > 0)
        )

    async def _post(self, row: sa.Row[Any], body: object) -> str | None:
        config = unseal(self._vault, row)
        headers = {"Content-Type": "application/json" if row.legacy else "application/a2a+json"}
        if config.token:
            headers["X-A2A-Notification-Token"] = config.token
        if credentials := config.authentication.credentials:
            headers["Authorization"] = f"{config.authentication.scheme or 'Bearer'} {credentials}"
        request = self._outbound.client.stream(
            "POST", config.url, content=json.dumps(body), headers=headers, follow_redirects=False
        )
        try:
            async with asyncio.timeout(_TIMEOUT_SECONDS), request as response:
                await release(response)
                return None if response.is_success else f"HTTP {response.status_code}"
        except (httpx.HTTPError, DeputizeError, TimeoutError) as error:
            return type(error).__name__


def _legacy(task: pb.Task) -> object:
    from a2a.compat.v0_3.conversions import to_compat_task

    return to_compat_task(task).model_dump(mode="json", by_alias=True, exclude_none=True)
