"""A capable model's judgement of a run that the checks in code have passed."""

import json
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from deputize import Model
from deputize.schemas.review import Check, ReviewRequest

from .proofs import untraced
from .verdict import NOT_FOUND

_PROMPT = Path(__file__).parent / "prompts" / "judge.txt"
_SHORTEST = 200


class Judgement(BaseModel):
    reason: str
    decision: Literal["approve", "revise", "replan", "not-found"]
    supported: bool = True
    steps: list[str] = []


async def judge(model: Model, request: ReviewRequest) -> list[Check]:
    def check(judgement: Judgement) -> None:
        if unknown := set(judgement.steps) - {step.id for step in request.steps}:
            raise ValueError(f"there is no step {min(unknown)!r}")

    case = _case(request, model.context * 2)
    judgement = await model.extract(_PROMPT, case, Judgement, check=check)
    if judgement.decision == "not-found":
        return [Check(name=NOT_FOUND, outcome="failed", detail=judgement.reason)]
    if judgement.decision == "approve":
        outcome: Literal["passed", "unverified"] = "passed" if judgement.supported else "unverified"
        checks = [Check(name="judgement", outcome=outcome, detail=judgement.reason)]
        if all(step.evidence == [] for step in request.steps):
            detail = "No document or tool confirms it."
            checks.append(Check(name="support", outcome="unverified", detail=detail))
        return checks
    rejected: list[str | None] = [*(judgement.steps or [request.answer_step])]
    return [
        Check(name="judgement", outcome="failed", detail=judgement.reason, step=step)
        for step in (rejected if judgement.decision == "revise" else [None])
    ]


def _case(request: ReviewRequest, room: int) -> str:
    """The request as JSON, with its longest texts and lists cut until it fits `room` bytes."""
    case = request.model_dump(mode="json", exclude={"acceptance"}, exclude_defaults=True)
    if rubrics := [each.rubric for each in request.acceptance if each.rubric]:
        case["rubrics"] = rubrics
    case["notes"] = [
        f"Step {step.id}: no source has {', '.join(each.text for each in stray[:20])} in digits."
        for step in request.steps
        if step.evidence is not None and (stray := untraced(step, request, operands=True))
    ]
    length = room
    while True:
        text = json.dumps(_cut(case, length), ensure_ascii=False)
        if len(text.encode()) <= room or length <= _SHORTEST:
            return text
        length //= 2


def _cut(value: Any, length: int) -> Any:
    match value:
        case str() if len(value) > length:
            return f"{value[: length // 2]} [...] {value[-length // 2 :]}"
        case list() if len(value) > 2 * (end := length // 20) + 1:
            return _cut([*value[:end], "[...]", *value[-end:]], length)
        case list():
            return [_cut(each, length) for each in value]
        case dict():
            return {key: _cut(each, length) for key, each in value.items()}
    return value
