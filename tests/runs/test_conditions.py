"""Which number a test compares."""

from types import SimpleNamespace

import pytest

from deputize.orchestrator.runs.conditions import compare, number_in
from deputize.orchestrator.runs.context import StepError
from deputize.orchestrator.runs.step import StepRun
from deputize.orchestrator.runs.values import Values
from deputize.schemas.plan import Condition, Step


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("T5 refund 250", 250),
        ("ORD-1042, order_7, v1.2.3 and 3f9a: 250.", 250),
        ("Заказ5 на 250", 250),
        ("退款250元", 250),
        ("$1,250.50", 1250.5),
        ("12,50,000", 1_250_000),
        ("1.250,50 €", 1250.5),
        ("CHF 1'250.50", 1250.5),
        ("1\u202f250,50\u00a0€", 1250.5),
        ("99,99", 99.99),
        ("It is -5", -5),
        ("It is \u22125", -5),
        ("Only .5", 0.5),
        ("Hmm...5", 5),
        ("1e-05", 0.00001),
        ("T5 took 250ms", 250),
    ],
)
def test_digits_inside_a_word_are_not_a_number(text, number):
    assert number_in(text) == (number, "")


@pytest.mark.parametrize(
    ("text", "number"), [("7 of 10", 7), ("2nd refund 250", 250), ("10-20", 10), ("1.5,2.5", 1.5)]
)
def test_of_several_numbers_it_says_which_was_used(text, number):
    found, note = number_in(text)
    assert found == number
    assert note == f"{text!r} has several numbers. The one that was compared is {number}."


@pytest.mark.parametrize("text", ["T5", "T-5", "null", "", "#DIV/0!"])
def test_a_text_without_a_number_is_an_error(text):
    with pytest.raises(StepError, match="no number to compare"):
        number_in(text)


@pytest.mark.parametrize(
    ("test", "holding"),
    [("above", [101]), ("at_least", [100, 101]), ("below", [99]), ("at_most", [99, 100])],
)
def test_bounds(test, holding):
    condition = Condition(value="", **{test: 100})
    assert [n for n in (99, 100, 101) if compare(condition, str(n)).holds] == holding


@pytest.mark.parametrize(
    ("goal", "before", "wanted"),
    [
        ("T5 refund 250", "", True),
        ("T5 refund 250", "1:pay skipped", False),
        ("T500 refund 25", "", False),
        ("T500 refund 25", "1:pay approve waiting", True),
        ("T500 refund 25", "1:pay", True),
    ],
)
def test_a_resumed_run_keeps_what_the_last_release_made_of_a_number(goal, before, wanted):
    turn = SimpleNamespace(writer=SimpleNamespace(wrote=before.__eq__))
    context = SimpleNamespace(turn=turn, has_sent=before.__eq__)
    step = Step(id="pay", agent="a", input="", when={"value": "{{ goal }}", "above": 100})
    run = StepRun(context, step, 1, [], None, False, 0)
    assert run.is_wanted(Values(goal, {}, {}, 1000)) == wanted
