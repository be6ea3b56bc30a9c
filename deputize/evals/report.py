"""What a target's attempts add up to."""

import math
from collections.abc import Sequence
from statistics import fmean

from deputize.evals.results import Attempt
from deputize.schemas.base import Schema

_Z = 1.959964  # 95%


class Summary(Schema):
    target: str
    questions: int
    accuracy: float
    interval: tuple[float, float]
    unanswered: int
    """Tasks that failed, timed out or stopped to ask. Each scores 0."""
    wrong_approved: int | None
    """Answers that scored under a half and that the reviewer approved; None with no reviewer."""
    model_calls: float
    """This and the rest are means per question."""
    tokens: float
    cost: float
    seconds: float


def summarize(target: str, scored: Sequence[tuple[Attempt, float]]) -> Summary:
    attempts = [attempt for attempt, _ in scored]
    accuracy = fmean(score for _, score in scored)
    reviewed = any(attempt.approved is not None for attempt in attempts)
    wrong_approved = sum(bool(attempt.approved) and score < 0.5 for attempt, score in scored)
    return Summary(
        target=target,
        questions=len(scored),
        accuracy=accuracy,
        interval=wilson(accuracy, len(scored)),
        unanswered=sum(attempt.state != "completed" for attempt in attempts),
        wrong_approved=wrong_approved if reviewed else None,
        model_calls=fmean(attempt.usage.model_calls for attempt in attempts),
        tokens=fmean(attempt.usage.tokens for attempt in attempts),
        cost=fmean(attempt.usage.cost for attempt in attempts),
        seconds=fmean(attempt.seconds for attempt in attempts),
    )


def wilson(mean: float, count: int) -> tuple[float, float]:
    """Wilson's 95% interval. For partial scores, which vary less, it errs on the wide side."""
    weight = _Z**2 / count
    centre = (mean + weight / 2) / (1 + weight)
    half = math.sqrt(weight * mean * (1 - mean) + weight**2 / 4) / (1 + weight)
    return max(centre - half, 0), min(centre + half, 1)
