"""What a list of checks adds up to."""

from deputize.schemas.review import Check, Verdict

NOT_FOUND = "found"
UNUSABLE = "acceptance is usable"


def decide(checks: list[Check]) -> Verdict:
    """A failed check sends its step back. One that is about no step sends the plan back."""
    failed = [check for check in checks if check.outcome == "failed"]
    if not failed:
        passed = sum(check.outcome == "passed" for check in checks)
        doubts = len(checks) - passed
        reason = f"Checks passed: {passed}" + (f"; unverified: {doubts}." if doubts else ".")
        return Verdict(decision="approve", reason=reason, checks=checks)
    if missing := next((check for check in failed if check.name == NOT_FOUND), None):
        reason = f"Not found in the documents: {missing.detail}"
        return Verdict(decision="replan", reason=reason, checks=checks, final=True, not_found=True)
    reason = " ".join(dict.fromkeys(check.detail for check in failed[:3]))
    final = any(check.name == UNUSABLE for check in failed)  # Another round would end the same.
    if final or any(check.step is None for check in failed):
        return Verdict(decision="replan", reason=reason, checks=checks, final=final)
    feedback: dict[str, str] = {}
    for check in failed:
        step = str(check.step)
        feedback[step] = f"{feedback.get(step, '')} {check.detail}".strip()
    return Verdict(decision="revise", reason=reason, checks=checks, feedback=feedback)
