"""What a list of checks adds up to."""

from typing import Literal

from deputize.schemas.review import Check, Verdict

Finding = tuple[str, Literal["passed", "failed", "unverified"], str]
"""A check's name, outcome and detail."""
HOPELESS = ("found", "acceptance is usable", "confirmed")
"""Checks that another round would fail in the same way."""


def decide(checks: list[Check]) -> Verdict:
    """A failed check sends its step back. One that is about no step sends the plan back."""
    failed = [check for check in checks if check.outcome == "failed"]
    if not failed:
        passed = sum(check.outcome == "passed" for check in checks)
        doubts = len(checks) - passed
        reason = f"Checks passed: {passed}" + (f"; unverified: {doubts}." if doubts else ".")
        return Verdict(decision="approve", reason=reason, checks=checks)
    reason = " ".join(dict.fromkeys(check.detail for check in failed[:3]))
    final = any(check.name in HOPELESS for check in failed)
    if final or any(check.step is None for check in failed):
        return Verdict(decision="replan", reason=reason, checks=checks, final=final)
    feedback: dict[str, str] = {}
    for check in failed:
        step = str(check.step)
        feedback[step] = f"{feedback.get(step, '')} {check.detail}".strip()
    return Verdict(decision="revise", reason=reason, checks=checks, feedback=feedback)
