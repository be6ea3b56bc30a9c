"""How an agent has been answering this process, and the circuit breaker that follows from it."""

import time
from collections.abc import Callable

FAILURES_TO_OPEN = 5
_SHORTEST_REST = 1.0
_LONGEST_REST = 15.0
_DOUBT_SECONDS = 30.0


class Health:
    """After enough failures in a row the agent gets a rest, and then one trial at a time."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.load = 0
        """The delegations that are open."""
        self.last_error: str | None = None
        self.latency: float | None = None
        """Seconds to the first answer, as a moving average."""
        self.reachable = True
        self._clock = clock
        self._failures = 0
        self._only_unreachable = True
        self._failing_since = self._failed_at = 0.0
        self._resting_until = 0.0

    @property
    def healthy(self) -> bool:
        return self.reachable and self._failures < FAILURES_TO_OPEN

    @property
    def available(self) -> bool:
        """Whether to give it work while there is a choice."""
        now = self._clock()
        # Nothing checks on an agent that has no card to fetch, so in time it gets another chance.
        worth_trying = self.reachable or now - self._failed_at > _DOUBT_SECONDS
        return worth_trying and self._resting_until <= now

    def admit(self) -> float:
        """0 if new work may be sent now, and else the seconds until it may."""
        wait = self._resting_until - self._clock()
        if wait <= 0 and self._failures >= FAILURES_TO_OPEN:
            self._rest()  # This is the trial; others wait for its result.
        return max(wait, 0)

    def answered(self, seconds: float | None = None) -> None:
        self.reachable, self._failures, self._resting_until = True, 0, 0
        self._only_unreachable = True
        if seconds is not None:
            self.latency = seconds if self.latency is None else 0.8 * self.latency + 0.2 * seconds

    def failed(self, error: str, *, unreachable: bool = False) -> None:
        self.last_error, self._failed_at = error, self._clock()
        self.reachable = not unreachable
        self._only_unreachable &= unreachable
        if self._failures == 0:
            self._failing_since = self._clock()
        self._failures += 1
        if self._failures >= FAILURES_TO_OPEN:
            self._rest()

    def served_card(self, seconds: float) -> None:
        """That shows it is up again, though not that calls which it bungled now work."""
        self.reachable = True
        self.latency = self.latency or seconds
        if self._only_unreachable:
            self.answered()

    def _rest(self) -> None:
        now = self._clock()
        # Knocking on a closed port burdens nobody, and an agent that restarts is wanted at once.
        rest = 0 if self._only_unreachable else (now - self._failing_since) / 4
        self._resting_until = now + min(max(rest, _SHORTEST_REST), _LONGEST_REST)
