"""What a target's attempts add up to."""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import fmean, median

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
    checked: int | None
    """This and the next two count how the reviews ended. They are None with no reviewer."""
    not_verified: int | None
    not_found: int | None
    checked_that_are_right: float | None
    """A share, like the next. Each is None where there is nothing to take a share of."""
    right_that_are_checked: float | None
    median_tokens_read: float
    """Input tokens that the model had not cached."""
    median_tokens_written: float
    median_answer_characters: float | None
    """Over the questions that got an answer."""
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
    outcomes = Counter(attempt.outcome for attempt in attempts if attempt.outcome)
    checked = [score >= 0.5 for attempt, score in scored if attempt.outcome == "checked"]
    right = [attempt.outcome == "checked" for attempt, score in scored if score >= 0.5]
    lengths = [len(attempt.answer) for attempt in attempts if attempt.state == "completed"]
    usages = [attempt.usage for attempt in attempts]
    return Summary(
        target=target,
        questions=len(scored),
        accuracy=accuracy,
        interval=wilson(accuracy, len(scored)),
        unanswered=sum(attempt.state != "completed" for attempt in attempts),
        wrong_approved=wrong_approved if reviewed else None,
        checked=outcomes["checked"] if outcomes else None,
        not_verified=outcomes["not-verified"] if outcomes else None,
        not_found=outcomes["not-found"] if outcomes else None,
        checked_that_are_right=fmean(checked) if checked else None,
        right_that_are_checked=fmean(right) if right and outcomes else None,
        median_tokens_read=median(each.input_tokens - each.cached_tokens for each in usages),
        median_tokens_written=median(each.output_tokens for each in usages),
        median_answer_characters=median(lengths) if lengths else None,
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
