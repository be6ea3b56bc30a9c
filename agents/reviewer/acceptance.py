"""The caller's own checks on the answer. A rubric is left to the model."""

import asyncio
import json
import re
import sys
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from deputize.schemas.review import Check, ReviewRequest

from ..figures import figures
from .verdict import UNUSABLE

_MATCHER = Path(__file__).with_name("matcher.py")
_PATIENCE = 60
_FENCE = re.compile(r"```\w*\n(.*)```", re.DOTALL)


async def check_acceptance(request: ReviewRequest) -> list[Check]:
    answer = request.answer.strip()
    checks = []
    for wanted in request.acceptance:
        found = []
        if wanted.expected is not None:
            equal = is_expected(answer, wanted.expected)
            # Naming the value would let the next round copy it.
            found.append(("expected", {"fault": "" if equal else "It is not the expected value."}))
        if wanted.pattern is not None:
            found.append(("pattern", await _match({"pattern": wanted.pattern, "text": answer})))
        if wanted.json_schema is not None:
            job = {"schema": wanted.json_schema, "value": _as_json(answer)}
            found.append(("json_schema", await _match(job)))
        for name, result in found:
            if unusable := result.get("unusable"):
                detail = f"The acceptance check's {name} cannot be used: {unusable}"
                checks.append(Check(name=UNUSABLE, outcome="failed", detail=detail))
            else:
                checks.append(
                    Check(
                        name=f"acceptance {name}",
                        outcome="failed" if result["fault"] else "passed",
                        detail=result["fault"]
                        and f"The answer was not accepted. {result['fault']}",
                        step=request.answer_step,
                    )
                )
    return checks


def is_expected(answer: str, expected: Any) -> bool:
    """Compare values and not spellings: `3,969` and `The sum is 3969.` are both 3969."""
    if isinstance(expected, bool):
        with suppress(ValidationError):
            return TypeAdapter(bool).validate_python(_plain(answer)) == expected
        return False
    if isinstance(expected, dict | list):
        return bool(_as_json(answer) == expected)
    text = expected if isinstance(expected, str) else f"{Decimal(str(expected)):f}"
    wanted = figures(text)
    if len(wanted) == 1 and not any(map(str.isalpha, text)):
        values = wanted[0].readings if isinstance(expected, str) else {Decimal(text)}
        return any(each.readings & values for each in figures(answer)[-1:])
    return _plain(answer) == _plain(text)


def _plain(text: str) -> str:
    return " ".join(text.casefold().split()).strip(".!\"'*")


def _as_json(answer: str) -> Any:
    fenced = _FENCE.fullmatch(answer)
    try:
        return json.loads(fenced[1] if fenced else answer, parse_constant=str)
    except (ValueError, RecursionError):
        return answer


async def _match(job: dict[str, Any]) -> dict[str, str]:
    """A pattern or a schema can take for ever, so it runs in a process that can be stopped."""
    process = await asyncio.create_subprocess_exec(
        sys.executable,
        "-P",
        str(_MATCHER),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
    )
    try:
        output, _ = await asyncio.wait_for(process.communicate(json.dumps(job).encode()), _PATIENCE)
        result: dict[str, str] = json.loads(output)
    except (TimeoutError, ValueError):
        return {"unusable": "it takes too long."}
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    return result
