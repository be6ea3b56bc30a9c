"""Tracing each figure back to the goal, a tool's result, or another step's output."""

import re
from bisect import bisect_left, insort
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain

from deputize.schemas.evidence import Evidence
from deputize.schemas.review import Check, ReviewRequest, StepReport

from ..language.quantities import UNITS, Quantity, plain, quantities
from .verdict import Finding

CALCULATOR = "calculator"
_UNKNOWN = "which is not in the goal or in any result"
_BRIEF = 12
_PROSE = 60
"""The words in an output beyond which it is a text, and not the report of a figure."""
_CONVERSIONS = {
    a.size / b.size for a in UNITS.values() for b in UNITS.values() if a.dimension == b.dimension
}
_INNOCENT = {*map(Fraction, (*range(13), 30, 52, 100, 360, 365, 10**6, 10**9, "0.5", "0.25"))}
_INNOCENT |= _CONVERSIONS | {Fraction(plain(each)) for each in _CONVERSIONS}
_HEADED_SCALE = re.compile(r"(?i)\([^()]{0,12}?(?:(thousand|million|billion)|[$€£] ?(k|m|bn)\b)")
_LIST_MARK = re.compile(r"(?m)^ {0,8}\d{1,2}[.)] (?=\S)|\[\d{1,2}\]")
# The numbers in a program are choices, and claim nothing.
_PROGRAM = re.compile(r"```(?!json|csv|text)\w+\n[^`]*```")


def check_figures(request: ReviewRequest) -> Iterator[Check]:
    outputs = {step.id: step.output for step in request.steps}
    for step in request.steps:
        if not step.finished:
            continue
        if step.evidence is None:
            detail = (
                f"{step.agent} gave no evidence, so this rests on its word: {step.output[:200]}"
            )
            yield Check(name="evidence", outcome="unverified", detail=detail, step=step.id)
            continue
        sources = [request.goal, *request.earlier, *(outputs.get(need, "") for need in step.needs)]
        if request.plan_given:  # A planner could have made up a figure in the input.
            sources.append(step.input)
        yield from _check_step(step, _values(sources))


def _values(texts: Iterable[str]) -> set[Fraction]:
    values = set()
    for text in texts:
        for each in quantities(text):
            values |= {abs(each.value), abs(each.value) / each.scale}
            if _is_share(each):
                values |= {each.value / 100, 1 + each.value / 100, 1 - each.value / 100}
        # A table may give its scale once, in a heading such as "Sales ($m)".
        for word, suffix in set(_HEADED_SCALE.findall(text)):
            factor = quantities(f"1 {word}" if word else f"$1{suffix}")[0].value
            values |= {each.value * factor for each in quantities(text)}
        values |= {Fraction(digits) for digits in re.findall(r"(?<=[^\W\d])\d{1,30}", text)}
    return values


def _check_step(step: StepReport, given: set[Fraction]) -> Iterator[Check]:
    evidence = step.evidence or []
    # An error, such as "no such room: 555", may only repeat what the model asked for.
    returned = (e.result for e in evidence if e.tool != CALCULATOR and (e.acted or not e.failed))
    known = sorted(given | _values(returned))
    said = _LIST_MARK.sub("", _PROGRAM.sub("", step.output))
    stated = [each for each in quantities(said) if not each.spelt or each.value > 1]
    sums = [each for each in evidence if each.tool == CALCULATOR and not each.failed]
    # The first adds the calculator's results to what is known, which the second relies on.
    for name, outcome, detail in chain(_follow(sums, stated, known), _trace(step, stated, known)):
        yield Check(name=name, outcome=outcome, detail=detail, step=step.id)
        if outcome == "failed":
            return


def _follow(
    sums: list[Evidence], stated: list[Quantity], known: list[Fraction]
) -> Iterator[Finding]:
    """Follow the calculations from known operands to the figure that the output reports."""
    results: list[Fraction] = []
    for call in sums:
        operands = quantities(str(call.arguments.get("expression", "")))
        strange = [each for each in operands if not _is_known(each, known)]
        produced = [each.value for each in quantities(call.result)[:1]]
        if invented := [each for each in strange if abs(each.value) not in _INNOCENT]:
            # A calculation that was thrown away does no harm; its result just stays unknown.
            if any(each.agrees(value) for each in stated for value in produced):
                yield "figures", "failed", f"The calculation uses {_listed(invented)}, {_UNKNOWN}."
            continue
        if strange:
            yield (
                "figures",
                "unverified",
                f"{_listed(strange)} may be a constant of the calculation.",
            )
        results = [r for r in results if not any(each.agrees(r) for each in operands)] + produced
        for value in produced:
            insort(known, abs(value))
    if results and stated:
        # A difference may be reported without its sign, but no result gains one.
        forms = [*results, *map(abs, results)]
        agrees = any(
            e.agrees(r) or (_is_share(e) and e.agrees(r * 100)) for e in stated for r in forms
        )
        if agrees:
            yield "calculation", "passed", "The output agrees with the calculator."
        else:
            gave = f"The calculator gave {plain(results[-1])}"
            yield "calculation", "failed", f"{gave}, but the output says {_listed(stated)}."


def _trace(step: StepReport, stated: list[Quantity], known: list[Fraction]) -> Iterator[Finding]:
    strange = [each for each in stated if not _is_known(each, known)]
    length = len(step.output.split())
    # A small number beside others may be a count, but not when it is the whole answer.
    lone = len(stated) == 1 and length <= _BRIEF and bool(step.evidence or not stated[0].spelt)
    invented = [each for each in strange if lone or abs(each.value) not in _INNOCENT]
    if invented and (step.evidence or step.needs or length <= _PROSE):
        said = f"The output says {_listed(invented)}, {_UNKNOWN}."
        yield "figures", "failed", f"{said} Look it up or calculate it."
    elif strange:
        yield "figures", "unverified", f"{_listed(strange)} could not be traced."
    elif stated:
        yield "figures", "passed", f"Traced {_listed(stated)}."


def _is_share(figure: Quantity) -> bool:
    return figure.unit is not None and figure.unit.dimension == "share"


def _is_known(figure: Quantity, known: list[Fraction]) -> bool:
    """`known` is sorted, since a table can hold thousands of figures."""
    sign = -1 if figure.value < 0 else 1
    for scale in (1, 100) if _is_share(figure) else (1,):
        at = bisect_left(known, abs(figure.value) / scale)
        if any(figure.agrees(sign * near * scale) for near in known[max(at - 1, 0) : at + 1]):
            return True
    return False


def _listed(figures: list[Quantity]) -> str:
    return ", ".join(list(dict.fromkeys(each.text for each in figures))[:8])
