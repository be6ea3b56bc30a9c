"""What is done about an open approval when nobody asks: expiring it, announcing it, and looking
for a decision that was made at another agent.

Each has a column of `approvals` that says when it is due. A timer sleeps until the earliest time in
its column, so a waiting task costs nothing, and a restart loses nothing.
"""

import asyncio
import json
import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import groupby
from typing import Any, ClassVar

import httpx
import sqlalchemy as sa

from deputize.auth.audit import audit
from deputize.errors import DeputizeError
from deputize.hosting.approvals import Approvals, expiry, stamp
from deputize.protocol import now_ms
from deputize.remote.outbound import Outbound, release
from deputize.runtime import Driver, Host, Turn
from deputize.schemas.questions import Approval, Reply
from deputize.standard_webhooks import key_of, signature
from deputize.tasks import Change, TaskRecord
from deputize.tasks.tables import approvals

logger = logging.getLogger(__name__)

_Rows = Sequence[sa.Row[Any]]

_BATCH = 100
# Another replica may have died with a timer that this one has not heard of.
_LONGEST_SLEEP_SECONDS = 30
_REQUEST_SECONDS = 15
_LEASE_MS = 2000 * _REQUEST_SECONDS
_LONGEST_PAUSE_MS = 300_000


class Timer(ABC):
    column: ClassVar[sa.Column[int]]

    def __init__(self, host: Host, decisions: Approvals) -> None:
        self._host, self._approvals = host, decisions
        self._woken = asyncio.Event()
        host.log.listeners.append(self._notice)

    @abstractmethod
    async def act(self, task_id: str, rows: _Rows) -> None:
        """Deal with one task's rows that are due. Those that stay due are tried again later."""

    async def run(self) -> None:
        earliest = sa.select(sa.func.min(self.column))
        while True:
            self._woken.clear()
            due = await self._host.database.read(lambda db: db.scalar(earliest))
            pause = _LONGEST_SLEEP_SECONDS if due is None else (due - now_ms()) / 1000
            if pause > 0:
                with suppress(TimeoutError):
                    async with asyncio.timeout(min(pause, _LONGEST_SLEEP_SECONDS)):
                        await self._woken.wait()
                continue
            rows = sorted(await self._take(), key=lambda row: (row.task_id, row.number))
            tasks = groupby(rows, lambda row: row.task_id)
            await asyncio.gather(*(self._try(task_id, list(each)) for task_id, each in tasks))

    def _notice(self, change: Change) -> None:
        if change.adds_approval:
            self._woken.set()

    async def _take(self) -> _Rows:
        """The rows that are due. Where there are replicas, this one has them for a while."""
        database, due = self._host.database, self.column <= now_ms()
        first = sa.select(approvals.c.number).where(due).order_by(self.column).limit(_BATCH)
        wanted = due & approvals.c.number.in_(first)
        if not database.shared:
            return await database.read(
                lambda db: db.execute(approvals.select().where(wanted)).all()
            )
        lease = approvals.update().where(wanted).values({self.column: now_ms() + _LEASE_MS})
        return await database.write(lambda db: db.execute(lease.returning(approvals)).all())

    async def _try(self, task_id: str, rows: _Rows) -> None:
        try:
            await self.act(task_id, rows)
        except (DeputizeError, TimeoutError) as error:
            logger.info("Task %s: %s is put off: %r", task_id, self.column.name, type(error))
        except Exception:
            logger.exception("Task %s: %s is put off.", task_id, self.column.name)
        # The longer that it has waited, the longer the pause.
        pause = min(max((now_ms() - rows[-1].asked_at) // 10, 500), _LONGEST_PAUSE_MS)
        await self._set(rows, now_ms() + pause)

    async def _set(self, rows: _Rows, due: int | None) -> None:
        these = approvals.c.question.in_([row.question for row in rows]) & self.column.is_not(None)
        update = approvals.update().where(these, approvals.c.task_id == rows[0].task_id)
        await self._host.database.write(lambda db: db.execute(update.values({self.column: due})))


class Expiry(Timer):
    column = approvals.c.expire_at

    async def act(self, task_id: str, rows: _Rows) -> None:
        def overdue(_: sa.Connection, record: TaskRecord) -> list[Reply]:
            return [
                expiry(each.id, each.digest, stamp(each.expires), each.approver or "")
                for each in record.open_questions
                if each.expires and each.expires <= datetime.now(UTC)
            ]

        for reply in await self._approvals.record(task_id, overdue):
            role = reply.decision and reply.decision.role
            details = {"task": task_id, "question": reply.question, "role": role or None}
            audit(self._host, "approval.expired", None, **details)


class DecisionsBelow(Timer):
    """An agent's question that can be decided at that agent may be settled without a word to us."""

    column = approvals.c.look_at

    def __init__(self, host: Host, decisions: Approvals, driver: Driver) -> None:
        super().__init__(host, decisions)
        self._driver = driver

    async def act(self, task_id: str, rows: _Rows) -> None:
        host = self._host
        record = await host.database.read(lambda db: TaskRecord.load(db, task_id))
        if record is None:
            return
        turn = Turn(host, record, await host.log.received(task_id), recovered=False)
        turn.stop()
        await turn.resume()
        async with asyncio.timeout(_REQUEST_SECONDS):
            replies = await self._driver.replies_below(turn)
        found = {reply.decision.of: reply for reply in replies if reply.decision}

        def settled(_: sa.Connection, record: TaskRecord) -> list[Reply]:
            return [
                found[each.digest].model_copy(update={"question": each.id})
                for each in record.open_questions
                if each.offered_below and each.digest in found
            ]

        if found:
            await self._approvals.record(task_id, settled)


class Notices(Timer):
    """Tells `approval_webhook` of each approval, at least once. It is told nothing of the input."""

    column = approvals.c.notify_at

    def __init__(self, host: Host, decisions: Approvals, url: str) -> None:
        super().__init__(host, decisions)
        self._url = url
        self.outbound = Outbound(host.settings, allow=[url])

    async def act(self, task_id: str, rows: _Rows) -> None:
        async with asyncio.timeout(_REQUEST_SECONDS):
            for row, approval in zip(rows, await self._approvals.shown(rows), strict=True):
                if problem := await self._post(approval):
                    logger.warning("Task %s: approval_webhook failed: %s", task_id, problem)
                    return
                await self._set([row], None)

    async def _post(self, approval: Approval) -> str | None:
        data = approval.model_dump(mode="json", exclude={"text"}) | {"service": self._host.url}
        # A chat's incoming webhook shows `text`, where a name could be markup. So it holds none.
        text = f"An approval waits at {self._host.url}, in task {approval.task}."
        event = {"type": "approval.waiting", "timestamp": data["asked_at"], "text": text}
        body = json.dumps(event | {"data": data})
        headers = self._headers(f"{approval.task}_{approval.question}", body)
        try:
            async with self.outbound.client.stream(
                "POST", self._url, content=body, headers=headers, follow_redirects=False
            ) as response:
                await release(response)
                return None if response.is_success else f"HTTP {response.status_code}"
        except (httpx.HTTPError, DeputizeError) as error:
            return type(error).__name__

    def _headers(self, name: str, body: str) -> dict[str, str]:
        """As Standard Webhooks has them."""
        now = str(int(time.time()))
        headers = {"Content-Type": "application/json", "webhook-id": name, "webhook-timestamp": now}
        if secret := self._host.settings.approval_webhook_secret:
            key = key_of(secret.get_secret_value())
            signed = signature(key, name.encode(), now.encode(), body.encode())
            headers["webhook-signature"] = signed.decode()
        return headers
