"""What code can prove wrong, and notes for the model on what it merely cannot trace."""

import re
from collections.abc import Iterator
from fractions import Fraction

from deputize.schemas.evidence import citations, quotes
from deputize.schemas.review import Check, ReviewRequest, StepReport

from ..figures import Figure, figures

_MAX_TRACED = 200
_QUOTED = re.compile(r'["“„«「]([^"“”„«»「」]+)["”“»」]')


def check_finished(request: ReviewRequest) -> list[Check]:
    problems = {step.id: "It did not finish." for step in request.steps if not step.finished}
    if not request.answer.strip():
        problems.setdefault(request.answer_step, "The answer is empty.")
    if not problems:
        return [Check(name="finished", outcome="passed", detail="Every step finished.")]
    return [Check(name="finished", outcome="failed", detail=d, step=s) for s, d in problems.items()]


def check_quotations(step: StepReport) -> Iterator[Check]:
    cited = [each for each in citations(step.evidence or ()) if each.quotation and each.passage]
    false = [each.quotation for each in cited if not quotes(each.passage, each.quotation)]
    # A misquotation does harm only if the output still puts it between quotation marks.
    kept = " ".join(_QUOTED.findall(step.output))
    for call in (each for each in step.evidence or () if each.tool == "cite" and each.failed):
        words = str(call.arguments.get("quotation", ""))
        if quotes(kept, words) and not any(quotes(each.passage, words) for each in cited):
            false.append(words)
    if false:
        detail = f"This quotation is not in its source: {false[0][:300]}"
        yield Check(name="quotations", outcome="failed", detail=detail, step=step.id)
    elif cited:
        detail = f"Found in {', '.join(dict.fromkeys(each.source for each in cited))}."
        yield Check(name="quotations", outcome="passed", detail=detail, step=step.id)


def check_calculation(step: StepReport, request: ReviewRequest) -> Iterator[Check]:
    """Fail an output that has, in place of the calculator's result, other digits of its size."""
    calls = [each for each in step.evidence or () if each.tool == "calculator" and not each.failed]
    if not (calls and (results := figures(calls[-1].result)) and (stated := figures(step.output))):
        return
    if any(each.resembles(results[0].value) for each in stated):
        detail = "The output has the calculator's result."
        yield Check(name="calculation", outcome="passed", detail=detail, step=step.id)
        return
    match untraced(step, request):
        case [stray] if _is_slip(stray, results[0], _known(step, request)):
            detail = f"The calculator gave {calls[-1].result}, but the output says {stray.text}."
            yield Check(name="calculation", outcome="failed", detail=detail, step=step.id)


def untraced(step: StepReport, request: ReviewRequest, *, operands: bool = False) -> list[Figure]:
    """The output's figures that no source has in digits. It may well have them in words."""
    known = {value for each in _known(step, request) for value in each.readings}
    calls = [each for each in step.evidence or () if each.tool in ("calculator", "query_tables")]
    sums = " ".join(str(each.arguments.get("expression", "")) for each in calls if operands)
    # A short or a round operand is more likely a count or a unit's factor than a fact.
    facts = [each for each in figures(sums) if len(each.text.strip("-0.")) > 2]
    stated = list(dict.fromkeys([*figures(step.output), *facts]))[:_MAX_TRACED]
    strange = [each for each in stated if known.isdisjoint(each.readings)]
    results = [figure.value for each in calls for figure in figures(each.result)[:_MAX_TRACED]]
    return [each for each in strange if not any(map(each.agrees, results))]


def _known(step: StepReport, request: ReviewRequest) -> list[Figure]:
    sources = [request.goal, *request.earlier]
    sources += [each.output for each in request.steps if each.id in step.needs]
    sources += [each.result for each in step.evidence or () if each.acted or not each.failed]
    if request.plan_given:  # A planner could have made up a figure in the input.
        sources.append(step.input)
    return [each for text in sources for each in figures(text)]


def _is_slip(stray: Figure, result: Figure, known: list[Figure]) -> bool:
    """Whether neither rounding, another unit nor one more operation accounts for a figure."""
    said, exact = abs(Fraction(stray.value)), abs(Fraction(result.value))
    digits, right = str(int(said)), str(int(exact))
    rounded = abs(said - exact) < 10 ** (len(digits) - len(digits.rstrip("0")))
    if exact < 100 or len(digits) != len(right) or rounded:
        return False
    ratio = max(said / exact, exact / said)  # A whole one may be in words, as "twice" is.
    operands = {abs(Fraction(value)) for each in known for value in each.readings}
    if ratio.denominator == 1 or operands & {abs(said - exact), said + exact, ratio, 1 / ratio}:
        return False
    return sorted(digits) == sorted(right) or stray.unit in {"", *(each.unit for each in known)}
