"""Cron schedules on DBOS's scheduler, which gives each tick to one of a service's replicas."""

from collections.abc import Awaitable, Callable, Coroutine, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

from dbos import DBOS

from deputize.runtime.workflows import detached
from deputize.storage import storage_errors

_WORKFLOW = "tick"
_KEPT = timedelta(minutes=10)
_BATCH = 1000


class Schedules:
    """One per process, made before DBOS is launched. `on_tick` is given a schedule's name."""

    def __init__(self, on_tick: Callable[[str, datetime], Coroutine[Any, Any, None]]) -> None:
        @DBOS.workflow(name=_WORKFLOW)
        async def tick(at: Any, name: str) -> None:
            await detached(on_tick(name, datetime.fromisoformat(at)))

        self._tick = tick

    async def keep(self, wanted: Callable[[], Awaitable[Mapping[str, tuple[str, str]]]]) -> None:
        """Have the schedules that `wanted` names, with their cron and time zone, and no others.

        DBOS looks for new ones every 30 seconds, and announces no tick from before it has looked.
        """
        with storage_errors():
            # In this order, a schedule that another replica adds meanwhile is not taken for old.
            kept = {each["schedule_name"] for each in await DBOS.list_schedules_async()}
            schedules = await wanted()
            for name in kept - schedules.keys():
                await DBOS.delete_schedule_async(name)
            await self._delete_old_ticks()
            new: list[Any] = [
                {
                    "schedule_name": name,
                    "workflow_fn": self._tick,
                    "schedule": cron,
                    "cron_timezone": timezone,
                    "context": name,
                }
                for name, (cron, timezone) in schedules.items()
                if name not in kept
            ]
            if new:
                await DBOS.apply_schedules_async(new)

    async def _delete_old_ticks(self) -> None:
        while old := await DBOS.list_workflows_async(
            name=_WORKFLOW,
            completed_before=(datetime.now(UTC) - _KEPT).isoformat(),
            limit=_BATCH,
            load_input=False,
            load_output=False,
        ):
            await DBOS.delete_workflows_async([each.workflow_id for each in old])
