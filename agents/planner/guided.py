"""Planning with a small model. Code sees the goal's shape, and the model words the look-ups."""

import re

from deputize import Model
from deputize.schemas.plan import Plan, Step
from deputize.schemas.planning import PlanRequest

from ..language.arithmetic import (
    as_expression,
    given_numbers,
    is_word_problem,
    may_be_ratio,
    operations,
)
from ..language.comparison import is_comparison
from ..language.orders import REPORT, Order
from ..language.outline import COMPARE, Outline
from ..language.questions import (
    MAX_QUESTION,
    asks_unit,
    is_question,
    is_writing,
    read_question,
    tidy,
)
from ..language.words import asked_names
from .outlining import make_outline
from .routing import WORKER, choose_agent

_MAX_STAGES = 5
_THEN = re.compile(
    r"(?i)[,.;]? (?:and )?then,? |(?<=\?) (?:and )?|,? and (?=(?:in )?(?:wh(?:o|at|en|ere|ich)|"
    r"how)\b)"
)
_REFERENCE = re.compile(
    r"(?i)\b(?:(?:that|this) (?:person|town|city|company|place|number)|the (?:result|answer)|s?he|"
    r"they|him|them|it|(his|her|their|its))\b|\bthat(?=\W*$| (?:by|plus|minus|times|divided)\b)"
)


async def guided_plan(model: Model, request: PlanRequest) -> Plan:
    goal = _in_context(request)
    # An input is a template, so the goal's own words go in only where they hold no braces.
    whole = "{{ goal }}" if goal == request.goal or "{{" in goal else goal
    goal = tidy(goal)
    has_worker = any(each.agent == WORKER for each in request.shortlist)
    if has_worker and as_expression(goal):
        return Plan(steps=[Step(id="work", agent=WORKER, input=whole)])
    if len(goal) <= MAX_QUESTION and "{{" not in goal and not is_word_problem(goal):
        explicit = bool(operations(goal)) or is_comparison(goal)
        stages = [] if explicit else _THEN.split(goal)
        if 1 < len(stages) <= _MAX_STAGES:
            return await _in_stages(model, request, stages)
        if has_worker and (explicit or _may_calculate(goal, request)):
            agent = await choose_agent(model, goal, request.shortlist)
            if (agent == WORKER or (len(asked_names(goal)) > 1 and explicit)) and not is_writing(
                goal
            ):
                outline = await make_outline(model, goal)
                return await _from_outline(model, request, goal, outline)
            return Plan(steps=[Step(id="work", agent=agent, input=whole)])
    agent = await choose_agent(model, goal, request.shortlist)
    return Plan(steps=[Step(id="work", agent=agent, input=whole)])


def _may_calculate(goal: str, request: PlanRequest) -> bool:
    """No word calls for arithmetic, but `3 lamps` does, and `per` may if no document has it."""
    if read_question(goal).kind != "number" and not may_be_ratio(goal):
        return False
    listed = len(asked_names(goal)) > 1 and " and " in goal and " between " not in goal
    counted = any(not each.year for each in given_numbers(goal))
    return listed or counted or bool(request.feedback and may_be_ratio(goal))


def _in_context(request: PlanRequest) -> str:
    """Put the last answer in the place of a follow-up's `that` or `she`."""
    last = request.earlier[-1].output.strip() if request.earlier else ""
    if not last or len(last) > 60 or len(request.goal) > MAX_QUESTION or asked_names(request.goal):
        return request.goal
    return _referring(request.goal, last)


def _referring(text: str, value: str) -> str:
    return _REFERENCE.sub(lambda found: f"{value}'s" if found[1] else value, text, count=1)


async def _in_stages(model: Model, request: PlanRequest, stages: list[str]) -> Plan:
    """Plan `do this, then that`, and several questions in one."""
    steps: list[Step] = []
    chained = False
    for letter, stage in zip("abcde", stages, strict=False):
        text, needs = stage, []
        if steps:
            first = read_question(stages[0])
            about_subject = re.search(r"\b(it|its)\b", stage) and first.names and is_question(stage)
            if re.fullmatch(r"(?i)(?:when|where|in wh\w+ year)\W*", stage):
                text = f"{stage.rstrip('?. ')} {stages[0].partition(' ')[2]}?"
            elif about_subject and first.kind in ("person", "year", "number"):
                text = _referring(stage, first.names[0].text)
            elif not is_question(stage) or not asked_names(stage):
                text = _referring(stage, f"{{{{ steps.{steps[-1].id}.text }}}}")
                needs, chained = [steps[-1].id], True
        agent = await choose_agent(model, stage, request.shortlist)
        steps.append(Step(id=letter, agent=agent, input=text, needs=needs))
    has_worker = any(each.agent == WORKER for each in request.shortlist)
    if has_worker and not (chained and re.search(r"(?i)\bthen\b", request.goal)):
        values = {stage: _output(step.id) for stage, step in zip(stages, steps, strict=True)}
        steps.append(Step(id="report", agent=WORKER, input=str(Order(REPORT, values))))
    return Plan(steps=steps)


async def _from_outline(model: Model, request: PlanRequest, goal: str, outline: Outline) -> Plan:
    steps = [
        Step(
            id=letter.lower(), agent=await choose_agent(model, text, request.shortlist), input=text
        )
        for letter, text in outline.lookups.items()
    ]
    if outline.formula == COMPARE:
        sides = sorted((_side(goal, outline, letter), letter) for letter in outline.lookups)
        order = Order(goal, {label: _output(letter) for (_, label), letter in sides})
    else:
        unit = asks_unit(goal)
        heading = f"Calculate {outline.formula}" + (f" in {unit}" if unit else "")
        order = Order(heading, {letter: _output(letter) for letter in outline.lookups})
    name = "compare" if outline.formula == COMPARE else "calculate"
    return Plan(steps=[*steps, Step(id=name, agent=WORKER, input=str(order))])


def _side(goal: str, outline: Outline, letter: str) -> tuple[int, str]:
    """Where the goal names one side of a comparison, and in what words."""
    own = outline.own_words(goal, letter)
    start, end = own[0].start, own[-1].end
    for name in asked_names(goal):
        if name.start < end and start < name.end:
            start, end = min(start, name.start), max(end, name.end)
    return start, goal[start:end]


def _output(step: str) -> str:
    return f"{{{{ steps.{step.lower()}.text }}}}"
