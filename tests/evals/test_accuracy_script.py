"""How benchmarks/accuracy/run.py grades answers, and that it can put a question to a network."""

import runpy

import pytest

from support.scripted import network_model
from support.services import TESTS

SCRIPT = runpy.run_path(str(TESTS.parent / "benchmarks" / "accuracy" / "run.py"))


@pytest.mark.parametrize(
    ("expected", "outcome", "answer", "grade"),
    [
        ("1518", "checked", "At 37 each, they cost 1,518 crowns.", "right"),
        ("518", "not-verified", "It is 518 for 14 tickets.", "right"),
        ("518", "checked", "It is 518, or 600 with meals.", "wrong"),
        ("518", "checked", "They are dear.", "wrong"),
        ("518", "failed", "518", "no answer"),
        ("518", "not-found", "", "no answer"),
        ("Ida Roe", "checked", "Ask ida roe.", "right"),
        (None, "not-found", "", "right"),
        (None, "not-verified", "518", "wrong"),
        (None, "failed", "", "no answer"),
    ],
)
def test_an_answer_s_grade(expected, outcome, answer, grade):
    case = {"question": "What do 14 tickets cost?", "answer": expected}
    assert SCRIPT["grade"](case, outcome, answer) == grade


async def test_the_questions_are_asked_and_their_outcomes_counted(tmp_path, monkeypatch, capsys):
    (tmp_path / "fares.txt").write_text("The fare is 9.")
    cases = [
        {"kind": "look-up", "question": "find fare", "answer": "9"},
        {"kind": "sum", "question": "6 * 7", "answer": "43"},
    ]
    with network_model().serve() as env:
        for name, value in env.items():
            monkeypatch.setenv(name, value)
        SCRIPT["report"](await SCRIPT["measure"](cases, tmp_path))
    assert "| all | 2 | 1 | 0 | 1 | 2 | 0 | 0 | 0 | 1 |" in capsys.readouterr().out
