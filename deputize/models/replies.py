"""Reading what a model wrote, around the wrapping that models add."""

import json
import re
from collections.abc import Awaitable, Callable
from typing import Any

_OPEN, _CLOSE = "<think>", "</think>"
_STRING = r'"(?:[^"\\]|\\.)*+'
_IN_JSON_STRING = re.compile(rf'\s*(?:```\w*\s*)?\{{(?:[^"]|{_STRING}")*+{_STRING}', re.DOTALL)
_MAX_STARTS = 50


def without_thinking(text: str) -> str:
    """The reply that follows a model's thinking, if it thought aloud."""
    text = text.strip()
    if text.startswith(_OPEN):
        return text.partition(_CLOSE)[2].strip()
    return text[end_of_thinking(text) :].strip()


def end_of_thinking(text: str) -> int:
    """Where the reply starts, after thinking that has only its closing tag. 0 if there is none.

    The chat templates of DeepSeek-R1 and Qwen3 put the opening tag in the prompt. A tag that the
    reply quotes, in code or in a JSON string, closes nothing. Nor does one inside a sentence.
    """
    at = text.find(_CLOSE)
    if at < 0 or _OPEN in text[:at]:
        return 0
    while at >= 0:
        before, after = text[:at], text[at + len(_CLOSE) :]
        quoted = before.endswith(("`", '"', "'")) and after.startswith(before[-1])
        if not (quoted or _inside_sentence(before, after) or _IN_JSON_STRING.fullmatch(before)):
            return at + len(_CLOSE)
        at = text.find(_CLOSE, at + 1)
    return 0


def _inside_sentence(before: str, after: str) -> bool:
    """A word and a space come before it, and no new line, sentence or JSON starts after it."""
    following = after.lstrip(" ")[:1]
    goes_on = following in ".,;:!?)" or (after.startswith(" ") and following.islower())
    return goes_on and before.endswith(" ") and before[-2:-1].isalpha()


class Visible:
    """Tells a listener of a reply's text as it is written, without the thinking."""

    def __init__(
        self, listener: Callable[[str], Awaitable[None]], *, thinks_first: bool = False
    ) -> None:
        self._listener = listener
        self._thinks_first = thinks_first
        self._shown = ""

    async def so_far(self, written: str) -> None:
        undecided = _OPEN.startswith(written.strip())
        waiting = self._thinks_first and _CLOSE not in written
        await self.show("" if undecided or waiting else without_thinking(written))

    async def show(self, text: str) -> None:
        if text != self._shown:
            self._shown = text
            await self._listener(text)


def find_object(text: str) -> dict[str, Any] | None:
    """The first JSON object in a reply, whatever fences or remarks surround it."""
    # NaN and Infinity stay text, since no task's log can hold them as numbers.
    decoder = json.JSONDecoder(strict=False, parse_constant=str)
    at = text.find("{")
    for _ in range(_MAX_STARTS):
        if at < 0:
            break
        try:
            found: dict[str, Any] = decoder.raw_decode(text, at)[0]
        except json.JSONDecodeError as error:
            # Going on from the fault keeps a broken object's inner ones from passing for it.
            at = text.find("{", max(error.pos, at + 1))
        except (RecursionError, ValueError):
            break
        else:
            return found
    return None
