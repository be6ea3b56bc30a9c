"""Running the triggers that are schedules.

The table of triggers is the truth. DBOS is given a schedule for each active one, and announces its
ticks. It knows nothing of those that fell while no process ran, or before it had read the
schedule, so they are looked for here. A tick may therefore arrive twice, and starts one run.
"""

import asyncio
import logging
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial

from deputize.errors import RefusedError, StorageError
from deputize.runtime import Schedules

from .messages import tick_message
from .starter import Starter
from .store import TriggerStore
from .trigger import Firing, Trigger, moment

logger = logging.getLogger(__name__)

_UPKEEP = timedelta(seconds=20)
# By then one upkeep has given DBOS the schedule, and DBOS has read it.
_NEW = timedelta(minutes=1)
_MISSED = "The network was down. Any tick between this and the entry before was missed too."


class Scheduler:
    def __init__(self, store: TriggerStore, starter: Starter) -> None:
        self._store, self._starter = store, starter
        self._schedules = Schedules(self._announced)
        self._changed = asyncio.Event()

    def notice_change(self) -> None:
        self._changed.set()

    async def run(self) -> None:
        while True:
            self._changed.clear()
            await self._schedules.keep(self._wanted)
            now = datetime.now(UTC)  # First, so that no tick after a pause is taken for due.
            triggers = await self._active()
            for trigger in triggers:
                try:
                    await self._catch_up(trigger, now)
                except StorageError:
                    raise
                except Exception:
                    logger.exception("The trigger %s cannot catch up.", trigger.name)
            pause = next_upkeep(triggers, now) - datetime.now(UTC)
            with suppress(TimeoutError):
                async with asyncio.timeout(pause.total_seconds()):
                    await self._changed.wait()

    async def _active(self, **columns: str) -> list[Trigger]:
        found = await self._store.find(**columns)
        return [each for each in found if each.definition.cron and each.active_since]

    async def _wanted(self) -> dict[str, tuple[str, str]]:
        definitions = {each.id: each.definition for each in await self._active()}
        return {id: (each.cron or "", each.timezone or "") for id, each in definitions.items()}

    async def _announced(self, trigger_id: str, tick: datetime) -> None:
        with suppress(StorageError):  # The tick is still due when the database is back.
            for trigger in await self._active(id=trigger_id):
                due = trigger.cron and trigger.cron.is_due(tick, datetime.now(UTC))
                if due and tick > moment(trigger.active_since or 0):
                    await self._fire(trigger, [tick])

    async def _catch_up(self, trigger: Trigger, now: datetime) -> None:
        since = moment(trigger.active_since or 0)
        if not trigger.cron or not (due := trigger.cron.due(since, now)):
            return
        if (earlier := next(trigger.cron.before(due[0]), since)) > since:
            key, at = _key_and_time(earlier)
            if not await self._store.firings(trigger, [key]):
                await self._store.record(trigger, Firing(key, at, "missed", reason=_MISSED))
        await self._fire(trigger, due)

    async def _fire(self, trigger: Trigger, ticks: list[datetime]) -> None:
        times = dict(map(_key_and_time, ticks))
        done = await self._store.firings(trigger, times)
        skips = trigger.definition.overlap == "skip"
        for key, at in times.items():
            if key in done:
                continue
            if skips and (other := await self._store.hold(trigger, trigger.task_id(key))):
                reason = f"Its last run, {other}, has not ended."
                await self._store.record(trigger, Firing(key, at, "skipped", reason=reason))
                continue
            with suppress(RefusedError):
                write = partial(tick_message, trigger.definition)
                await self._starter.start(trigger, key, at, write)


def next_upkeep(triggers: list[Trigger], now: datetime) -> datetime:
    """A new schedule's first ticks are waited for here, so that DBOS need not poll often."""
    new = [each for each in triggers if now - moment(each.active_since or 0) < _NEW]
    latest = now + _UPKEEP
    return min([latest, *(next(each.cron.after(now), latest) for each in new if each.cron)])


def _key_and_time(tick: datetime) -> tuple[str, int]:
    return tick.astimezone(UTC).isoformat(timespec="seconds"), int(tick.timestamp()) * 1000
