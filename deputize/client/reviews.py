"""A verdict in a few words, for whatever shows a task to a person."""

from deputize.schemas.review import Verdict


def why(verdict: Verdict) -> str:
    """The reason for a verdict's outcome. An approval's own reason may not name its doubts."""
    if verdict.decision != "approve" or verdict.outcome != "not-verified":
        return verdict.reason
    doubts = (check.detail or check.name for check in verdict.checks if check.outcome != "passed")
    return " ".join(dict.fromkeys(doubts)) or "The reviewer approved it, and reported no checks."
