"""Tracing each figure back to the goal, a tool's result, or another step's output."""

import re
from collections.abc import Iterable, Iterator
from fractions import Fraction

from deputize.schemas.review import Check, ReviewRequest, StepReport

from ..language.quantities import UNITS, Quantity, plain, quantities

CALCULATOR = "calculator"
_PROSE = 60
"""The words in an output beyond which it is a text, and not the report of a figure."""
_CONVERSIONS = {
    a.size / b.size for a in UNITS.values() for b in UNITS.values() if a.dimension == b.dimension
}
_INNOCENT = {*map(Fraction, (*range(13), 30, 52, 100, 360, 365, 10**6, 10**9, "0.5", "0.25"))}
_INNOCENT |= _CONVERSIONS | {Fraction(plain(each)) for each in _CONVERSIONS}
_LIST_MARK = re.compile(r"(?m)^\s*\d{1,2}[.)] (?=\S)|\[\d{1,2}\]")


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
        # The step's input is not a source: a planner could have made a figure up.
        sources = [request.goal, *request.earlier, *(outputs.get(need, "") for need in step.needs)]
        yield from _check_step(step, _values(sources))


def _values(texts: Iterable[str]) -> set[Fraction]:
    values = set()
    for text in texts:
        for each in quantities(text):
            values |= {abs(each.value), abs(each.value) / each.scale}
            if each.unit and each.unit.dimension == "share":
                values |= {each.value / 100, 1 + each.value / 100, 1 - each.value / 100}
        # A table may give its scale once, in a heading.
        for scale in set(
            re.findall(r"(?i)\([^()]{0,12}?(thousand|million|billion|[$€£] ?(?:k|m|bn)\b)", text)
        ):
            factor = quantities(
                re.sub(r"^([$€£]) ?|^", lambda m: f"{m[1]}1" if m[1] else "1 ", scale)
            )[0].value
            values |= {each.value * factor for each in quantities(text)}
        values |= {Fraction(digits) for digits in re.findall(r"(?<=[^\W\d])\d{1,30}", text)}
    return values


def _check_step(step: StepReport, known: set[Fraction]) -> Iterator[Check]:
    def check(name: str, outcome: str, detail: str) -> Check:
        return Check.model_validate(
            {"name": name, "outcome": outcome, "detail": detail, "step": step.id}
        )

    results: list[Fraction] = []
    for evidence in step.evidence or ():
        # An error, such as "no such room: 555", may only repeat what the model asked for.
        if evidence.tool != CALCULATOR and not (evidence.failed and not evidence.acted):
            known |= _values([evidence.result])
    for evidence in step.evidence or ():
        if evidence.tool != CALCULATOR or evidence.failed:
            continue
        operands = quantities(str(evidence.arguments.get("expression", "")))
        strange = [each for each in operands if not _is_known(each, known)]
        invented = [each for each in strange if abs(each.value) not in _INNOCENT]
        produced = [each.value for each in quantities(evidence.result)[:1]]
        if invented:
            # A calculation that was thrown away does no harm; its result just stays unknown.
            if any(n.agrees(value) for n in quantities(step.output) for value in produced):
                yield check(
                    "figures",
                    "failed",
                    f"The calculation uses {_listed(invented)}, which is not in the goal or in "
                    f"any result.",
                )
                return
            continue
        if strange:
            yield check(
                "figures",
                "unverified",
                f"The calculation uses {_listed(strange)}, which may be a constant.",
            )
        results = [r for r in results if not any(each.agrees(r) for each in operands)] + produced
        known |= {abs(value) for value in produced}

    stated = [n for n in quantities(_LIST_MARK.sub("", step.output)) if not n.spelt or n.value > 1]
    if results and stated:
        if not any(_is_known(each, {abs(result) for result in results}) for each in stated):
            yield check(
                "calculation",
                "failed",
                f"The calculator gave {plain(results[-1])}, but the output says {_listed(stated)}.",
            )
            return
        if len(stated) == 1 and stated[0].value < 0 < min(results):
            yield check(
                "calculation", "failed", f"The calculator's {plain(results[-1])} is not negative."
            )
            return
        yield check("calculation", "passed", "The output agrees with the calculator.")
    strange = [each for each in stated if not _is_known(each, known)]
    prose = len(step.output.split()) > _PROSE
    lone = len(stated) == 1 and len(step.output.split()) <= 12
    invented = [each for each in strange if lone or abs(each.value) not in _INNOCENT]
    if invented and (step.evidence or step.needs or not prose):
        yield check(
            "figures",
            "failed",
            f"{_listed(invented)} is not in the goal or in any result. Look it up or calculate it.",
        )
    elif strange:
        yield check("figures", "unverified", f"{_listed(strange)} could not be traced.")
    elif stated:
        yield check("figures", "passed", f"Traced {_listed(stated)}.")


def _is_known(figure: Quantity, known: set[Fraction]) -> bool:
    sign = -1 if figure.value < 0 else 1
    share = figure.unit is not None and figure.unit.dimension == "share"
    return any(figure.agrees(sign * v) or (share and figure.agrees(sign * v * 100)) for v in known)


def _listed(figures: list[Quantity]) -> str:
    return ", ".join(list(dict.fromkeys(each.text for each in figures))[:8])
