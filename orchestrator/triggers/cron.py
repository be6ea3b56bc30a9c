"""When a schedule ticks, and which of its past ticks may still start a run. No I/O."""

import functools
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import takewhile
from zoneinfo import ZoneInfo, available_timezones

from croniter import CroniterBadDateError, CroniterError, croniter

from deputize.files import suggest

GRACE = timedelta(minutes=1)
"""Every tick may start this late. Only the latest may start later."""

_RANDOM = re.compile(r"\br\b", re.IGNORECASE)
_FORM = 'five fields, such as "0 8 * * mon-fri", or six with the seconds first'
_zones = functools.cache(available_timezones)


class Cron:
    """Reads an expression as DBOS does. Times go in with any zone, and come out in UTC."""

    def __init__(self, expression: str, timezone: str) -> None:
        self._expression = expression
        self._zone = ZoneInfo(timezone)
        hours = self._from(datetime.now(UTC)).expanded[1]
        self._every_hour = hours == ["*"] or len(hours) == 24

    def after(self, moment: datetime) -> Iterator[datetime]:
        return self._ticks(moment, backwards=False)

    def before(self, moment: datetime) -> Iterator[datetime]:
        """The latest first."""
        return self._ticks(moment, backwards=True)

    def due(self, since: datetime, now: datetime) -> list[datetime]:
        """The ticks after `since` that should have a run by now, the oldest first."""
        past = takewhile(lambda tick: tick > since, self.before(now))
        if (latest := next(past, None)) is None:
            return []
        return [latest, *takewhile(lambda tick: now - tick <= GRACE, past)][::-1]

    def is_due(self, tick: datetime, now: datetime) -> bool:
        """Whether a tick that DBOS has announced should start a run."""
        if self._is_repeat(tick):
            return False
        return now - tick <= GRACE or next(self.after(tick), now) >= now

    def _is_repeat(self, tick: datetime) -> bool:
        """When the clocks go back an hour comes twice, and croniter gives its ticks both times."""
        return tick.astimezone(UTC).astimezone(self._zone).fold == 1 and not self._every_hour

    def _ticks(self, moment: datetime, *, backwards: bool) -> Iterator[datetime]:
        times = self._from(moment)
        step = times.get_prev if backwards else times.get_next
        try:
            while True:
                if not self._is_repeat(tick := step(datetime).astimezone(UTC)):
                    yield tick
        except CroniterBadDateError:
            return

    def _from(self, moment: datetime) -> croniter:
        return croniter(self._expression, moment.astimezone(self._zone), second_at_beginning=True)


def check_cron(expression: str, timezone: str) -> None:
    """Raise ValueError for a schedule that could not be kept."""
    if timezone not in _zones():
        hint = suggest(timezone, _zones()) or " (expected a name such as Europe/Berlin)"
        raise ValueError(f"unknown timezone {timezone!r}{hint}")
    if not expression.startswith("@") and len(expression.split()) not in (5, 6):
        raise ValueError(f"cron takes {_FORM}")
    if _RANDOM.search(expression):
        raise ValueError("cron cannot have a random field, since replicas must agree on each tick")
    try:
        first = next(Cron(expression, timezone).after(datetime.now(UTC)), None)
    except (CroniterError, ValueError) as error:
        raise ValueError(f"cron takes {_FORM}: {str(error).rstrip('.')}") from None
    if first is None:
        raise ValueError(f"the date in cron {expression!r} never comes")
