"""Finding a model's recorded reply, although the request that it answered has changed since.

A model words a reply differently each time, and an action is known by its words. A resumed task
that asked again would therefore act again.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from deputize.models.formats import CallFormat, MalformedReplyError
from deputize.models.messages import Completion, ContextError, Request

if TYPE_CHECKING:
    from deputize.runtime import Steps

# Stored tasks depend on this: a field that is added to a request must not change its key.
_KEYED: dict[str, Any] = {
    "messages": {"__all__": {"role", "text", "calls", "original"}},
    **dict.fromkeys(("tools", "json_schema", "grammar", "odds"), True),
    **dict.fromkeys(("temperature", "seed", "max_tokens"), True),
}


@dataclass(frozen=True)
class Transcript:
    """A reply is found by its whole request, or else by its place.

    Its place is its number among the calls of its kind that have the same subject: the text that
    they are about or, in a strategy, the question that they all work on. Concurrent branches have
    no order, so there a number alone never says which call is meant.
    """

    steps: Steps
    question: str = ""
    """The key of the question, in a strategy."""

    async def about(self, question: str, instructions: str) -> Self:
        """The transcript of the work on a question, which may have been worded otherwise before."""
        steps = self.steps
        if steps.sequence is None:
            key, place = (
                steps.key("question", question, instructions),
                steps.place("question", question),
            )
        else:
            key, place = steps.key("question", question), steps.place("question")
        key = await steps.find(key, place)
        if key not in steps.journal.results:
            steps.journal.put(key, True)
        return replace(self, question=key)

    async def reply(
        self,
        request: Request,
        ask: Callable[[], Awaitable[Completion]],
        *,
        kind: str,
        text: str,
        form: CallFormat | None,
    ) -> Completion:
        async def record() -> Any:
            reply = (await ask()).model_copy(update={"form": form.name if form else None})
            return reply.model_dump(mode="json", exclude_defaults=True)

        steps, whole = self.steps, _digest(request)
        identity = kind, self.question or (whole if steps.sequence is None else text)
        key, place = steps.key("model", whole), steps.place(*identity)
        key = await steps.find(key, place, partial(self._from_first_release, form))
        try:
            return Completion.model_validate(await steps.run(key, record))
        except ContextError:
            steps.give_back(*identity)  # A shorter request will be made in its place.
            raise

    def _from_first_release(self, form: CallFormat | None) -> str | None:
        """The next reply of a tool loop, among replies that were recorded by their requests alone.

        Those that a tool asked for come before the tool's result, and so are passed over.
        """
        if form is None or self.steps.sequence is None:
            return None
        keys = [key for key in self.steps.without_places() if key.startswith(("model ", "tool:"))]
        reached = [key for key in keys if key in self.steps.reached]
        asked = any(key.startswith("model ") for key in reached)
        looping = asked and reached[-1].startswith("tool:")
        for key in keys[keys.index(reached[-1]) + 1 if reached else 0 :]:
            if key.startswith("model "):
                reply = Completion.model_validate(self.steps.journal.results[key])
                with suppress(MalformedReplyError):
                    if form.of(reply).read(reply).calls or looping:
                        return key
        return None


def _digest(request: Request) -> str:
    # A recorded reply comes back with its keys in any order, and must key the next call alike.
    canonical = json.dumps(request.model_dump(mode="json", include=_KEYED), sort_keys=True)
    return hashlib.sha256(canonical.encode()).hexdigest()[:32]
