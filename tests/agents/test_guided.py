"""The three agents with a small model, in one process. The script stands in for its choices."""

import re

import pytest

from deputize import Documents, Toolbox, calculator
from deputize.agents.planner import plan
from deputize.agents.reviewer import review
from deputize.agents.worker import work
from deputize.parts import File
from deputize.schemas.plan import Plan
from deputize.testing import ScriptedModel
from support.thinking import Desk

NOTES = b"""Kip Tower is 90 metres tall. It was designed by Ida Roe and Al Fay paid for it.

Lop Tower is 0.12 km tall. It has 14 floors and 3 lifts.

Ida Roe was born in 1801.
"""
HEIGHTS = "A: How tall is Kip Tower?\nB: How tall is Lop Tower?\n= "


@pytest.fixture
def run(monkeypatch):
    async def through(goal, *, outline="", stated="Yes", pick=None, spoil=lambda output: output):
        def reply(request):
            if request.grammar is None:
                return stated
            options = re.findall(r'"(.*?)"', request.grammar)
            return outline if "A: " in options else pick or options[-1]

        through.model = ScriptedModel(then=reply)
        through.model.small = True
        monkeypatch.setattr("deputize.models.model.open_backend", lambda *_: through.model)
        shortlist = [{"agent": "worker", "skill": "look-up", "description": "Finds facts."}]
        outputs, reports = {}, []
        for step in Plan.model_validate(
            await plan(Desk({"goal": goal, "shortlist": shortlist}))
        ).steps:
            text = re.sub(r"\{\{ steps\.(\w+)\.text \}\}", lambda m: outputs[m[1]], step.input)
            task = Desk(text.replace("{{ goal }}", goal))
            task.files = [File("notes.md", NOTES)]
            toolbox = Toolbox(task, [calculator, *await Documents().tools(task)])
            answer = outputs[step.id] = spoil(await work(task, toolbox))
            report = {
                "id": step.id,
                "agent": "worker",
                "input": task.parts[0].content,
                "output": answer,
            }
            reports.append(report | {"needs": step.dependencies, "evidence": toolbox.evidence})
        request = {"goal": goal, "answer": answer, "answer_step": step.id, "steps": reports}
        return answer, await review(Desk(request))

    return through


@pytest.mark.parametrize(
    ("goal", "script", "expected"),
    [
        ("When was the designer of Kip Tower born?", {"pick": None}, "1801"),
        (
            "How much taller is Lop Tower than Kip Tower?",
            {"outline": HEIGHTS + "A - B"},
            "30 metres",
        ),
        ("Which is taller, Kip Tower or Lop Tower?", {"outline": HEIGHTS + "compare"}, "Lop Tower"),
        ("Is Kip Tower taller than Lop Tower?", {"outline": HEIGHTS + "compare"}, "No"),
        ("How old was Ida Roe in 1850?", {}, "49"),
        ("What is 10 divided by 3?", {}, "3.3333"),
    ],
)
async def test_a_goal_is_answered_and_approved(run, goal, script, expected):
    answer, verdict = await run(goal, **script)
    assert (answer, verdict.decision) == (expected, "approve")


async def test_a_missing_fact_ends_the_run_and_is_named(run):
    outline = "A: How tall is Kip Tower?\nB: How tall is Orm Tower?\n= A + B"
    _, verdict = await run("Add the heights of Kip Tower and Orm Tower.", outline=outline)
    assert verdict.final
    assert verdict.reason == "Not found in the documents: How tall is Orm Tower?"


async def test_where_the_code_is_unsure_the_model_decides(run):
    goal = "How many elevators does Lop Tower have?"
    assert (await run(goal, stated="No"))[1].final
    assert (await run(goal, pick="3"))[0] == "3"


async def test_the_wrong_figure_from_the_right_passage_is_rejected_unseen(run):
    goal = "How many floors does Lop Tower have?"
    _, verdict = await run(goal, pick="14", spoil=lambda _: "3 (says the worker)")
    assert list(verdict.feedback) == ["work"]
    assert "says the worker" not in str(run.model.requests)
