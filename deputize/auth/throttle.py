"""Token buckets, one for each key."""

import time
from collections.abc import Callable, Hashable

from cachetools import LRUCache

_KEYS_KEPT = 50_000


class Throttle:
    """Lets each key spend `burst` at once, and earn it back over `seconds`."""

    def __init__(
        self, burst: float, seconds: float, *, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._cost = seconds / burst
        self._credit = max(0, seconds - self._cost)
        self._clock = clock
        self._paid_until: LRUCache[Hashable, float] = LRUCache(_KEYS_KEPT)

    def wait(self, key: Hashable) -> float:
        """Seconds until `key` may spend again; 0 if it may now."""
        now = self._clock()
        wait = self._paid_until.get(key, now) - now - self._credit
        # Sums of fractions are not exact, and that must not cost the last of a burst.
        return wait if wait > 1e-6 else 0

    def spend(self, key: Hashable) -> float:
        """Spend one if `key` may, and return 0. Otherwise return the seconds to wait."""
        if wait := self.wait(key):
            return wait
        now = self._clock()
        self._paid_until[key] = max(now, self._paid_until.get(key, now)) + self._cost
        return 0
