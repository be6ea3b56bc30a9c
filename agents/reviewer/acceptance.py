"""The caller's own checks on the answer. A rubric is left to the model."""

import asyncio
import json
import re
import sys
from asyncio.subprocess import DEVNULL, PIPE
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
_NAME = re.compile(r"\b[A-Za-z]+\d\w*", re.ASCII)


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
        for kind, result in found:
            name, step = f"acceptance {kind}", request.answer_step
            if unusable := result.get("unusable"):
                detail = f"The acceptance check's {kind} cannot be used: {unusable}"
                checks.append(Check(name=UNUSABLE, outcome="failed", detail=detail))
            elif fault := result["fault"]:
                detail = f"The answer was not accepted. {fault}"
                checks.append(Check(name=name, outcome="failed", detail=detail, step=step))
            else:
                checks.append(Check(name=name, outcome="passed", detail="", step=step))
    return checks


def is_expected(answer: str, expected: Any) -> bool:
    """Compare values and not spellings: `3,969` and `The sum is 3969.` are both 3969."""
    if isinstance(expected, bool):
        with suppress(ValidationError):
            said = _plain(answer)
            return len(said) > 1 and TypeAdapter(bool).validate_python(said) == expected
        return False
    if isinstance(expected, dict | list):
        return bool(_as_json(answer) == expected)
    text = expected if isinstance(expected, str) else f"{Decimal(str(expected)):f}"
    wanted = figures(text)
    if len(wanted) == 1 and (number := re.fullmatch(r"\W{0,3}\d[\d\W]*(\D*)", text.strip())):
        # `B205` and `m2` are names, and no figures. A unit in `expected` must be in the answer.
        stated = figures(_NAME.sub("", answer.rpartition("=")[2]))[-1:]
        same = [each.value for each in stated] == [wanted[0].value]
        return same and _plain(number[1]) in _plain(answer)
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
        sys.executable, "-P", _MATCHER, stdin=PIPE, stdout=PIPE, stderr=DEVNULL
    )
    try:
        output, _ = await asyncio.wait_for(process.communicate(json.dumps(job).encode()), _PATIENCE)
        return dict(json.loads(output))
    except (TimeoutError, ValueError):
        return {"unusable": "it takes too long."}
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
