"""A claim that something was done needs a tool's confirmation."""

import re
from collections.abc import Iterator

from deputize.schemas.evidence import Evidence
from deputize.schemas.review import Check, ReviewRequest, StepReport

_DONE = (
    "booked|reserved|scheduled|rescheduled|cancell?ed|sent|emailed|ordered|purchased|bought|paid|"
    "refunded|transferred|deleted|removed|created|saved|updated|deployed|posted|published|"
    "installed|uploaded|merged|confirmed|placed"
)
_ASKED = re.compile(
    r"(?im)(?:^|[.,;:] |\b(?:please|and|then|you|to) )(?:book|reserve|schedule|reschedule|cancel|"
    r"send|"
    r"email|order|purchase|buy|pay|refund|transfer|delete|remove|create|save|update|deploy|post|"
    r"publish|install|upload|merge|place)\b"
)
_OWN_CLAIM = re.compile(
    rf"(?i)\b(?:I|we)(?:['\u2019]ve| have)? (?:now |just |successfully )?(?:{_DONE})\b"
)
_CLAIM = re.compile(
    rf"(?i)(?:^\W*|\b(?:is|are|was|were|been|now|successfully) )(?:{_DONE})\b(?! in \d{{4}})"
    rf"|\b(?:{_DONE})(?: successfully| for|\W*$)"
)
_DENIED = re.compile(
    r"(?i)\b(?:not|no|never|cannot|unable|failed|failure|error|denied|declined|rejected|refused|"
    r"unavailable|taken|conflict|already|if|whether|once|would|could)\b"
    r"(?![\"']?: ?(?:null|false|0))|n['\u2019]t\b"
)
_PENDING = re.compile(
    r"(?i)\b(?:submitted|pending|queued|awaiting|requested|processing|in progress|under review|"
    r"unconfirmed|request (?:was |has been )?(?:sent|received|accepted|created))\b"
)
_REFUSED = re.compile(
    rf"(?i)^\W*(?:error|failed|no\b|sorry)|\b(?:unavailable|taken|conflict|denied|declined|"
    rf"rejected|"
    rf"cannot|could not|unable)\b|\b(?:not|already) (?:\w+ )?(?:available|{_DONE})\b|"
    rf"\b(?:ok|success|{_DONE})\W{{1,4}}false\b"
)
_REQUEST = re.compile(
    r"(?i)\brequest (?:\w+ ){0,4}(?:sent|created|placed)\b|\b(?:sent|created|"
    r"placed) (?:\w+ ){1,2}request"
)
_CODE = re.compile(r"\b[A-Z]{1,4}-?\d+\b")
_PROSE = 80


def check_actions(request: ReviewRequest) -> Iterator[Check]:
    steps = {step.id: step for step in request.steps}
    for step in request.steps:
        # An agent with no evidence is already listed as unverified, whatever it says.
        if step.evidence is None or not (claim := _claim(step, request.goal)):
            continue
        behind = _upstream(step, steps)
        evidence = [each for source in behind for each in source.evidence or ()]
        hearsay = [s for s in behind if s.evidence is None and _claim(s, request.goal)]
        if confirmation := next((e for e in reversed(evidence) if _confirms(e, claim)), None):
            detail = f"{confirmation.tool} confirms it: {confirmation.result[:200]}"
            yield Check(name="action", outcome="passed", detail=detail, step=step.id)
        elif hearsay:
            detail = f"Only {hearsay[0].agent}'s word supports this: {claim[:200]}"
            yield Check(name="action", outcome="unverified", detail=detail, step=step.id)
        else:
            detail = (
                f"No tool confirmed this: {claim[:200]!r}. A request that was only submitted is "
                f"not "
                "done. Check its state, or report it as it is, and do not make it twice."
            )
            yield Check(name="action", outcome="failed", detail=detail, step=step.id)


def _claim(step: StepReport, goal: str) -> str:
    """The first sentence that says that what was asked for has been done."""
    acted = any(each.acted for each in step.evidence or ())
    if len(step.output.split()) > _PROSE and not acted:
        return ""  # A story or a letter may say "I paid" and claim nothing.
    asked = acted or _ASKED.search(f"{goal}\n{step.input}")
    for sentence in re.split(r"(?<=[.!?;])\s+|\n|,? but ", step.output):
        found = _OWN_CLAIM.search(sentence) or (_CLAIM.search(sentence) if asked else None)
        if found and not _DENIED.search(sentence[: found.end()]) and not _REQUEST.search(sentence):
            return str(sentence)
    return ""


def _confirms(evidence: Evidence, claim: str) -> bool:
    claimed, given = (
        set(_CODE.findall(text)) for text in (claim, f"{evidence.arguments} {evidence.result}")
    )
    if claimed and given and not claimed & given:
        return False
    if evidence.failed or _PENDING.search(evidence.result) or _REFUSED.search(evidence.result):
        return False
    # A tool that only reads confirms an action by finding its record. A document is no record.
    recorded = evidence.tool != "search_documents" and re.search(
        rf"(?i)\b(?:{_DONE})\b", evidence.result
    )
    return evidence.acted or bool(recorded)


def _upstream(step: StepReport, steps: dict[str, StepReport]) -> list[StepReport]:
    found = {step.id: step}
    waiting = list(step.needs)
    while waiting:
        if (need := waiting.pop()) in steps and need not in found:
            found[need] = steps[need]
            waiting += steps[need].needs
    return list(reversed(found.values()))
