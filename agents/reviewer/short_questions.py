"""A small model's judgement: one short question about each step, chosen by its evidence."""

import json
from pathlib import Path

from deputize import Documents, Model, Tables
from deputize.schemas.evidence import Evidence, citations, pieces_of
from deputize.schemas.review import Check, ReviewRequest, StepReport

from ..figures import figures
from .proofs import untraced
from .verdict import NOT_FOUND

_PROMPTS = Path(__file__).parent / "prompts"
_MAX_TEXT = 1500
_BRIEF = 200
# Bounds on the model's chance of "Yes". It leans to yes, so only near certainty is a proof.
_PROVEN, _UNLIKELY, _ABSENT = 0.97, 0.25, 0.01
_COVERED = 0.45  # It also says yes to facts that are about something else.


async def ask_about_steps(model: Model, request: ReviewRequest) -> list[Check]:
    checks = []
    for step in request.steps:
        if step.evidence is not None:
            check = await _check_step(model, step, request)
            checks.append(check.model_copy(update={"step": step.id}))
    for rubric in filter(None, (each.rubric for each in request.acceptance)):
        posed = f"Text: {request.answer[:_MAX_TEXT]}\nRequirement: {rubric[:_MAX_TEXT]}"
        met = await _chance(model, "rubric", posed) > 0.5
        said = "Only a small model judged" if met else "The answer must meet"
        check = _doubt("acceptance rubric", f"{said} this: {rubric}", request.answer_step)
        checks.append(check if met else check.model_copy(update={"outcome": "failed"}))
    return checks


async def _check_step(model: Model, step: StepReport, request: ReviewRequest) -> Check:
    evidence = step.evidence or []
    used = {each.tool for each in evidence if not each.failed}
    if any(each.acted or each.refused for each in evidence):
        return await _check_action(model, step, evidence)
    if used - {"calculator", "search_documents", "read_document", "summarise_document"}:
        return await _check_support(model, step, request)
    if list(map(_call, evidence)) == [f"{step.input} = {step.output}"]:
        return Check(name="solution", outcome="passed", detail="The calculator was given the goal.")
    numeric = figures(step.input) and figures(step.output) and len(step.output) <= _BRIEF
    if numeric and used <= {"calculator"}:
        return await _solve_again(model, step)
    missed = all(each.failed or each.result.startswith(Documents.NO_MATCH) for each in evidence)
    if used and missed and step.id == request.answer_step:
        unread = "" if evidence[-1].failed else evidence[-1].result.removeprefix(Documents.NO_MATCH)
        return Check(name=NOT_FOUND, outcome="failed", detail=step.input[:300] + unread)
    if used - {"calculator"}:
        return _doubt("support", "It draws on the documents, but quotes nothing to check.")
    return _doubt("support", "No document or tool confirms it.")


async def _check_action(model: Model, step: StepReport, evidence: list[Evidence]) -> Check:
    calls = [each for each in evidence[:-5] if each.acted][-3:] + evidence[-5:]
    posed = "\n".join([*map(_call, calls), f"Report: {step.output[:_MAX_TEXT]}"])
    if await _chance(model, "confirm", posed) > 0.5:
        return Check(name="action", outcome="passed", detail="The tools' results bear it out.")
    detail = "The tools' results do not confirm this report. Say what they returned."
    return Check(name="action", outcome="failed", detail=f"{detail} Do not act again.")


async def _check_support(model: Model, step: StepReport, request: ReviewRequest) -> Check:
    evidence = [each for each in step.evidence or () if not each.failed]
    cited = citations(evidence)
    facts = [f"[{each.source}] {each.quotation[:_MAX_TEXT]}" for each in cited]
    reading = ("cite", "search_documents", "read_document")
    facts += [_call(each) for each in evidence if each.tool not in reading][-3:]
    earlier = [each[:300] for each in request.earlier[-1:]]
    asked = "\n".join([*facts, *earlier, f"Question: {step.input[-_MAX_TEXT:]}"])
    proven = await _chance(model, "prove", f"{asked}\nAnswer: {step.output[:_MAX_TEXT]}")
    # A wrong answer does not show that there is no right one, so it is asked again without it.
    lacking = cited and proven < _UNLIKELY and step.id == request.answer_step
    if lacking and await _chance(model, "stated", asked) < _ABSENT:
        return Check(name=NOT_FOUND, outcome="failed", detail=request.goal[:300])
    if proven < _PROVEN:
        return _doubt("support", "The evidence may not prove it.")
    if stray := untraced(step, request, operands=True):
        return _doubt("figures", f"{stray[0].text} is not in the evidence in digits.")
    wanted, quoted = pieces_of(step.input), pieces_of("\n".join(facts))
    if cited and not earlier and len(wanted & quoted) < _COVERED * len(wanted):
        return _doubt("support", "The quotations leave out most of the question.")
    queried = [each.result for each in evidence if each.tool == "query_tables"]
    if queried and (doubted := Tables.split(queried[-1]).doubted):
        return _doubt("table", f"The column {doubted[0]} has cells that are in doubt.")
    return Check(name="support", outcome="passed", detail="The evidence proves it.")


async def _solve_again(model: Model, step: StepReport) -> Check:
    """A small model approves any sum that it is shown, so it is not shown the worker's."""
    working = await model.ask(_PROMPTS / "solve.txt", step.input[-_MAX_TEXT:], max_tokens=400)
    if "=" not in working:  # To remember the same thing twice is no check.
        return _doubt("support", "No document or tool confirms it.")
    second = figures(working.rpartition("Answer:")[2])[-1:]
    stated = figures(step.output)
    stated = [each for each in stated if each not in figures(step.input)] or stated
    if any(each.readings & again.readings for each in stated for again in second):
        return Check(name="solution", outcome="passed", detail="A second solution agrees.")
    gives = second[0].text if second else "no number"
    return _doubt("solution", f"A second solution gives {gives}.")


async def _chance(model: Model, prompt: str, text: str) -> float:
    return (await model.odds(_PROMPTS / f"{prompt}.txt", text, choices=["Yes", "No"]))["Yes"]


def _call(call: Evidence) -> str:
    if call.tool == "calculator":
        return f"{call.arguments.get('expression')} = {call.result}"
    arguments = json.dumps(call.arguments, ensure_ascii=False)
    return f"{call.tool} {arguments[:400]} returned: {call.result[:400]}"


def _doubt(name: str, detail: str, step: str | None = None) -> Check:
    return Check(name=name, outcome="unverified", detail=detail, step=step)
