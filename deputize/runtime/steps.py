"""A task's durable steps: how each is named, run once, and found again when the task resumes."""

import asyncio
import hashlib
import json
from collections import Counter
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from itertools import takewhile
from typing import Any

from pydantic_core import PydanticSerializationError, to_jsonable_python

from deputize.errors import TaskError
from deputize.runtime.journal import Journal
from deputize.runtime.turn import Turn

PLACE = "place "
"""Under this prefix the journal says which step was made at a place in the agent's work."""
_KEPT = "kept "
_SETTLE_CYCLES = 30
_enclosing: ContextVar[tuple[str, ...]] = ContextVar("steps", default=())


class Steps:
    """The steps of one run of an agent's function, from its top."""

    def __init__(self, turn: Turn) -> None:
        self.reached: set[str] = set()
        """The keys of the steps that this run has come to."""
        self._turn = turn
        self._occurrences: Counter[str] = Counter()
        self._lent: set[str] = set()
        self._runners = {self.enclosing: asyncio.current_task()}

    @property
    def journal(self) -> Journal:
        return self._turn.journal

    @property
    def enclosing(self) -> tuple[str, ...]:
        """The keys of the steps that the running code is inside, outermost first."""
        return _enclosing.get()

    @property
    def sequence(self) -> str | None:
        """The key of the step whose own code is running, or "" for the agent's function.

        It is None in a concurrent branch, whose calls may come in another order on each run.
        """
        if self._runners.get(self.enclosing) is not asyncio.current_task():
            return None
        return "".join(self.enclosing[-1:])

    def name(self, *identity: Any) -> str:
        """Name a call by what it is and where it is made, never by when."""
        call = digest(self.enclosing[-1:], identity)
        self._occurrences[call] += 1
        return digest(call, self._occurrences[call])

    def key(self, name: str, *args: Any) -> str:
        return f"{name[:100]} {self.name('step', name, args)}"

    def place(self, *identity: Any) -> str:
        """The next of the places that share an identity."""
        return PLACE + self.name("place", *identity)

    def give_back(self, *identity: Any) -> None:
        """Let the next `place` with this identity be the last one again."""
        self._occurrences[digest(self.enclosing[-1:], ("place", *identity))] -= 1

    async def run(self, key: str, function: Callable[[], Awaitable[Any]]) -> Any:
        """The step's result as JSON, from the journal if it is there."""
        journal = self.journal
        self.reached.add(key)
        if key not in journal.results:
            await self._turn.confirm()
            token = _enclosing.set(inside := (*self.enclosing, key))
            self._runners[inside] = asyncio.current_task()
            try:
                with self._turn.activity.busy():
                    result = _storable(await function(), key.rpartition(" ")[0])
                    self._turn.check_running()
                    await journal.record(key, result)
            finally:
                self._runners.pop(inside, None)
                _enclosing.reset(token)
        return json.loads(json.dumps(journal.results[key]))

    async def find(
        self, key: str, place: str, older: Callable[[], str | None] = lambda: None
    ) -> str:
        """The key of a step whose arguments may have changed since it was recorded.

        That is `key` if it is recorded or the step is new, and otherwise the key of the step that
        was made at this place. `older` may name one that was recorded with no place.
        """
        results = self.journal.results
        if key in self._lent:
            # A new version has put a step before this one, and that step was mistaken for it.
            self.journal.put(_KEPT + key, True)
            await self._turn.start_over()
        if key not in results and (recorded := results.get(place) or older()) in results:
            # Concurrent branches reach their places in any order. Each may first take its own.
            for _ in range(_SETTLE_CYCLES):
                await asyncio.sleep(0)
            if recorded not in self.reached and _KEPT + recorded not in results:
                self._lent.add(key := recorded)
        self.reached.add(key)
        if results.get(place) != key:
            self.journal.put(place, key)
        return key

    def without_places(self) -> list[str]:
        """The keys that release 0.1.0, which recorded no places, left in the journal, in order."""
        return list(takewhile(lambda key: not key.startswith(PLACE), self.journal.results))


def digest(*identity: Any) -> str:
    plain = to_jsonable_python(_ordered(identity), bytes_mode="base64", fallback=_type_name)
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()[:24]


def _ordered(value: Any) -> Any:
    """Sort sets, whose order differs from one process to the next."""
    match value:
        case set() | frozenset():
            return sorted(map(digest, value))
        case list() | tuple():
            return [_ordered(item) for item in value]
        case dict():
            return {key: _ordered(item) for key, item in value.items()}
    return value


def _type_name(value: object) -> str:
    # An argument such as a client or a connection says nothing of which step this is.
    return type(value).__qualname__


def _storable(result: Any, name: str) -> Any:
    try:
        return to_jsonable_python(result)
    except (PydanticSerializationError, UnicodeError) as error:
        raise TaskError(f"The step {name!r} returned a value that is not JSON.") from error
