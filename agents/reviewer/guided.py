"""Reviewing with a small model, which would approve anything that it was shown.

So it is never shown a worker's answer. It answers afresh from the evidence, and code compares.
"""

from pathlib import Path

from deputize import Documents, Model
from deputize.schemas.review import Check, ReviewRequest, StepReport

from ..language.arithmetic import as_expression, is_word_problem, may_be_ratio, operations
from ..language.comparison import is_comparison, verdict, wants_most
from ..language.facts import Passage
from ..language.orders import REPORT, Order, read_order
from ..language.outline import Outline, fault
from ..language.quantities import quantities
from ..language.questions import MAX_QUESTION, is_question, tidy
from ..language.reader import NOT_FOUND, Reader
from ..language.words import asked_names, names, words
from .verdict import Finding

_PROMPTS = Path(__file__).parent / "prompts"
_WORKING = r'root ::= ([^\n]+ "\n"){1,8} "Answer: " [-0-9.,]+'
_MAX_TEXT = 2000

_RECALLS = 2


async def guided_review(model: Model, request: ReviewRequest) -> list[Check]:
    for step in request.steps:
        if step.output.startswith(NOT_FOUND):
            divisible = len(request.steps) == 1 and may_be_ratio(request.goal)
            return [
                Check(name="plan" if divisible else "found", outcome="failed", detail=step.output)
            ]
    checks = _check_plan(request)
    for step in request.steps:
        if step.evidence is not None and all(check.outcome != "failed" for check in checks):
            name, outcome, detail = await _check_step(model, step)
            checks.append(Check(name=name, outcome=outcome, detail=detail, step=step.id))
    for rubric in filter(None, (each.rubric for each in request.acceptance)):
        posed = f"Text: {request.answer[:_MAX_TEXT]}\nRequirement: {rubric[:_MAX_TEXT]}"
        odds = await model.odds(_PROMPTS / "rubric.txt", posed, choices=["Yes", "No"])
        met = odds["Yes"] > odds["No"]
        said = "Only a small model judged" if met else "The answer must meet"
        checks.append(
            Check(
                name="acceptance rubric",
                outcome="unverified" if met else "failed",
                detail=f"{said} this: {rubric}",
                step=request.answer_step,
            )
        )
    return checks


def _check_plan(request: ReviewRequest) -> list[Check]:
    """Right figures in the wrong formula make a wrong answer."""
    steps = {step.id: step for step in request.steps}
    order = read_order(steps[request.answer_step].input)
    if request.earlier or request.plan_given or not order or not order.formula:
        return []
    if not all(letter.lower() in steps for letter in order.values):
        return []
    lookups = {letter: steps[letter.lower()].input for letter in order.values}
    if problem := fault(tidy(request.goal), Outline(lookups, order.formula)):
        return [Check(name="plan", outcome="failed", detail=f"The plan is wrong: {problem}.")]
    return [Check(name="plan", outcome="passed", detail=f"{order.formula} is what the goal asks.")]


async def _check_step(model: Model, step: StepReport) -> Finding:
    evidence = step.evidence or []
    sums = [str(each.arguments.get("expression")) for each in evidence if each.tool == "calculator"]
    searches = [each for each in evidence if each.tool == "search_documents"]
    passages = [passage for each in searches for passage in Documents.split(each.result)]
    if order := read_order(step.input):
        return _check_order(order, step, sums)
    if (expression := as_expression(step.input)) and expression in sums:
        return "formula", "passed", f"The calculation is {expression}."
    if len(step.input) <= _MAX_TEXT and (expression or is_word_problem(step.input)):
        return await _solve_afresh(model, step)
    if len(step.input) <= MAX_QUESTION and is_question(step.input):
        if searches and not (sums or operations(step.input) or is_comparison(step.input)):
            return await _read_afresh(model, step, passages)
        if searches and not sums:
            return "confirmed", "failed", "The question needs a calculation, and none was made."
        if not evidence and not step.needs:
            return await _recall_afresh(model, step)
    return "judgement", "unverified", "A small model cannot judge this output."


def _check_order(order: Order, step: StepReport, sums: list[str]) -> Finding:
    try:
        if order.heading == REPORT:
            right = all(value in step.output for value in order.values.values())
        elif order.formula:
            right = order.expression() in sums
        else:
            amounts, factors = order.amounts(), order.factors()[0]
            values = {label: each.value * factors[label] for label, each in amounts.items()}
            most = wants_most(order.heading, list(amounts.values()))
            right = step.output == verdict(order.heading, values, most=most)
    except ValueError as error:
        return "confirmed", "failed", str(error)
    if right:
        return "formula", "passed", "The step did as it was told with the values that it was given."
    return "formula", "failed", f"Do exactly this, with the values given: {order.heading}"


async def _read_afresh(model: Model, step: StepReport, passages: list[Passage]) -> Finding:
    async def search(_: str) -> list[Passage]:
        return passages

    found = await Reader(model, search, afresh=True).answer(step.input)
    if found is None:
        return "confirmed", "failed", f"The evidence does not clearly answer: {step.input}"
    if not found.quoted and not _says(step.output, found.answer):
        return "reading", "failed", f"The evidence for {step.input!r} says: {found.fact.text}"
    if found.quoted and found.fact.text not in step.output:
        return "reading", "unverified", f"The nearest evidence is: {found.fact.text}"
    return "reading", "passed", f"[{found.fact.label}] {found.fact.text}"


async def _solve_afresh(model: Model, step: StepReport) -> Finding:
    working = await model.ask(_PROMPTS / "solve.txt", step.input, grammar=_WORKING, max_tokens=220)
    _, marked, result = working.rpartition("Answer: ")
    if marked and quantities(result) and _says(step.output, result):
        return "second solution", "passed", "Solving it step by step gives the same result."
    return "second solution", "failed", "Solving it step by step gives another result."


async def _recall_afresh(model: Model, step: StepReport) -> Finding:
    """What a model knows it says each time; what it makes up differs."""
    asked = {word.key for word in words(step.input)}
    claimed = {key for name in names(step.output[:_MAX_TEXT]) for key in name.keys} - asked
    for seed in range(_RECALLS if claimed and asked_names(step.input) else 0):
        again = await model.ask(
            _PROMPTS / "recall.txt", step.input, temperature=1, seed=seed, max_tokens=50
        )
        if len(claimed & {word.key for word in words(again)}) * 2 < len(claimed):
            return (
                "confirmed",
                "failed",
                "No document was given (--docs), and the model does not know the answer.",
            )
    return "evidence", "unverified", "The answer is from the model's memory."


def _says(output: str, answer: str) -> bool:
    wanted = quantities(answer)
    if wanted and not names(answer):
        return any(
            each.agrees(wanted[-1].value) or wanted[-1].agrees(each.value)
            for each in quantities(output)
        )
    return answer.casefold() in output.casefold()
