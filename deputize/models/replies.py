"""Reading what a model wrote, around the wrapping that models add."""

import json
import re
from typing import Any

_THINKING = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)
_MAX_STARTS = 50


def without_thinking(text: str) -> str:
    return _THINKING.sub("", text).strip()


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
