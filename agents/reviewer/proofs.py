"""What code can prove wrong, and notes for the model on what it merely cannot trace."""

from collections.abc import Iterator
from decimal import Decimal

from deputize.schemas.evidence import citations, quotes
from deputize.schemas.review import Check, ReviewRequest, StepReport

from ..figures import Figure, figures

_MAX_TRACED = 200


def check_finished(request: ReviewRequest) -> list[Check]:
    problems = {step.id: "It did not finish." for step in request.steps if not step.finished}
    if not request.answer.strip():
        problems.setdefault(request.answer_step, "The answer is empty.")
    failed = [
        Check(name="finished", outcome="failed", detail=d, step=s) for s, d in problems.items()
    ]
    return failed or [Check(name="finished", outcome="passed", detail="Every step finished.")]


def check_quotations(step: StepReport) -> Iterator[Check]:
    cited = citations(step.evidence or ())
    false = [each.quotation for each in cited if not quotes(each.passage, each.quotation)]
    for call in step.evidence or ():
        # A misquotation that the step then gave up does no harm.
        words = str(call.arguments.get("quotation", ""))
        if call.tool == "cite" and call.failed and not cited and quotes(step.output, words):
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
    results = [max(each.readings) for call in calls for each in figures(call.result)[:1]]
    if not results or not (stated := figures(step.output)):
        return
    if any(each.resembles(results[-1]) for each in stated):
        detail = "The output has the calculator's result."
        yield Check(name="calculation", outcome="passed", detail=detail, step=step.id)
        return
    match untraced(step, request):
        case [stray] if any(_is_slip(each, results[-1]) for each in stray.readings):
            detail = f"The calculator gave {calls[-1].result}, but the output says {stray.text}."
            yield Check(name="calculation", outcome="failed", detail=detail, step=step.id)


def untraced(step: StepReport, request: ReviewRequest) -> list[Figure]:
    """The output's figures that no source has in digits. It may well have them in words."""
    sources = [request.goal, *request.earlier]
    sources += [each.output for each in request.steps if each.id in step.needs]
    sources += [each.result for each in step.evidence or () if each.acted or not each.failed]
    if request.plan_given:  # A planner could have made up a figure in the input.
        sources.append(step.input)
    known = {value for text in sources for each in figures(text) for value in each.readings}
    stated = list(dict.fromkeys(figures(step.output)))[:_MAX_TRACED]
    strange = [each for each in stated if known.isdisjoint(each.readings)]
    results = [each.result for each in step.evidence or () if each.tool == "calculator"]
    return [each for each in strange if not any(map(each.agrees, results))]


def _is_slip(stated: Decimal, result: Decimal) -> bool:
    # A short number may be the result rounded up, or in another unit: 30 months are 2.5 years.
    rounded = abs(stated - result) < 1 or stated == round(result, _zeros(stated))
    return abs(result) >= 100 and stated.adjusted() == result.adjusted() and not rounded


def _zeros(value: Decimal) -> int:
    return -int(value.normalize().as_tuple().exponent)
