"""The reviewer's checks in code. Its model approves whatever it is shown."""

import pytest

from deputize.agents.reviewer import review
from deputize.errors import RejectedError
from deputize.testing import ScriptedModel
from support.canned import canned
from support.thinking import Desk

APPROVE = {"reason": "Fine.", "decision": "approve"}


def found(text):
    return {"tool": "search_documents", "arguments": {"query": "q"}, "result": text}


def summed(expression, result):
    return {"tool": "calculator", "arguments": {"expression": expression}, "result": result}


def acted(result, **more):
    return {"tool": "book_room", "result": result, "acted": True} | more


def step(id, output, evidence=(), **more):
    evidence = None if evidence is None else list(evidence)
    return {
        "id": id,
        "agent": "worker",
        "input": "Do it.",
        "output": output,
        "evidence": evidence,
    } | more


@pytest.fixture
def verdict(monkeypatch):
    async def ask(*steps, goal="Work it out.", judgement=APPROVE, **more):
        ask.model = ScriptedModel(then=judgement)
        monkeypatch.setattr("deputize.models.model.open_backend", lambda *_: ask.model)
        last = steps[-1]
        request = {
            "goal": goal,
            "answer": last["output"],
            "answer_step": last["id"],
            "steps": steps,
        }
        return await review(Desk(request | more))

    return ask


def outcomes(verdict, name):
    return {check.outcome for check in verdict.checks if check.name == name}


YEARS = found("Born in 1970. Released in 1999.")


@pytest.mark.parametrize(
    ("output", "evidence"),
    [
        ("3969", [YEARS, summed("1970 + 1999", "3969")]),
        ("1970 + 1999 = 3,969.00", [YEARS, summed("1970+1999", "3969")]),
        ("three thousand nine hundred and sixty-nine", [YEARS, summed("1970+1999", "3969")]),
        ("1,200,000 people", [found("It has 1.2 million people.")]),
        ("About $1.2M", [found("Sales were 1,234,000 dollars.")]),
        ("12", [found("It has twelve floors.")]),
        ("$93 million", [found("Firm: Orm; Revenue ($m): 93")]),
        ("0.99", [YEARS, summed("1970 / 1999", "0.985492746373187")]),
        ("98.5%", [YEARS, summed("1970 / 1999", "0.985492746373187")]),
        ("29 years apart", [YEARS, summed("1970 - 1999", "-29")]),
        ("3969", [YEARS, summed("1971 + 1999", "3970"), summed("1970 + 1999", "3969")]),
        ("1. Born 1970\n2. Released 1999", [YEARS]),
    ],
)
async def test_a_traced_figure_is_approved_however_it_is_spelt(verdict, output, evidence):
    result = await verdict(step("a", output, evidence))
    assert (result.decision, outcomes(result, "figures")) == ("approve", {"passed"})


@pytest.mark.parametrize(
    ("output", "evidence"),
    [
        ("1970 + 1999 = 2079", [YEARS, summed("1970 + 1999", "3969")]),
        ("1970 + 1999 = 2079", [YEARS]),
        ("1970", [YEARS, summed("1970 + 1999", "3969")]),
        ("3969", [YEARS, summed("1970 + 1999", "3969"), summed("3969 * 2", "7938")]),
        ("3970", [YEARS, summed("1971 + 1999", "3970")]),
        ("3969", [summed("3969", "3969")]),
        ("1984", []),
        ("It has 7 floors.", [YEARS]),
        ("It has seven floors.", [YEARS]),
        ("197", [YEARS]),
        ("-29", [YEARS, summed("1999 - 1970", "29")]),
        ("555", [found("No such item 555.") | {"failed": True}]),
        ("  ", []),
    ],
)
async def test_a_wrong_or_invented_figure_goes_back_without_asking_the_model(
    verdict, output, evidence
):
    result = await verdict(step("a", output, evidence))
    assert (result.decision, list(result.feedback)) == ("revise", ["a"])
    assert not verdict.model.requests


async def test_an_innocent_constant_is_listed_as_unverified(verdict):
    evidence = [found("It takes 17 hours."), summed("17 * 60 * 2", "2040")]
    result = await verdict(step("a", "2040 minutes", evidence))
    assert result.decision == "approve"
    assert any(c.outcome == "unverified" and "60, 2" in c.detail for c in result.checks)


async def test_feedback_names_only_the_step_at_fault(verdict):
    result = await verdict(
        step("a", "1970", [YEARS]),
        step("b", "1984", [YEARS]),
        step("c", "3954", [summed("1970 + 1984", "3954")], needs=["a", "b"]),
    )
    assert list(result.feedback) == ["b"]


async def test_a_figure_that_the_planner_made_up_is_not_a_source(verdict):
    result = await verdict(
        step("a", "3969", [summed("1970+1999", "3969")], input="Add 1970 and 1999")
    )
    assert result.decision == "revise"


async def test_a_figure_in_the_caller_s_own_plan_is_one(verdict):
    given = step("a", "3969", [summed("1970+1999", "3969")], input="Add 1970 and 1999")
    assert (await verdict(given, plan_given=True)).decision == "approve"


async def test_a_third_party_s_word_is_usable_and_unverified(verdict):
    result = await verdict(
        step("a", "It is 21 degrees.", None, agent="weather"),
        step("b", "42", [summed("21 * 2", "42")], needs=["a"]),
    )
    assert result.decision == "approve"
    assert any(c.outcome == "unverified" and "weather" in c.detail for c in result.checks)


async def test_an_unfinished_step_is_rejected(verdict):
    result = await verdict(step("a", "", finished=False), step("b", "Done."))
    assert list(result.feedback) == ["a"]


@pytest.mark.parametrize(
    ("output", "evidence", "decision"),
    [
        ("Room B205 is booked.", [acted("Booked B205.")], "approve"),
        ("Room B205 is booked.", [acted('{"room": "B205", "error": null}')], "approve"),
        ("Room B205 is booked.", [acted("Request submitted for B205.")], "revise"),
        ("B205 booked!", [acted('{"room": "B205", "status": "pending"}')], "revise"),
        ("I have reserved B205.", [acted("B205 is already taken.")], "revise"),
        ("I booked B205.", [acted("B205 timed out.", failed=True)], "revise"),
        ("Booked B205.", [found("B205 can be booked.")], "revise"),
        ("Your booking is confirmed.", [], "revise"),
        ("B205 is booked.", [acted("B205 was reserved."), acted("Booked A101.")], "approve"),
        ("B205 is booked.", [acted("B205 is taken."), acted("Booked A101.")], "revise"),
        (
            "A request was sent for B205; it is not yet booked.",
            [acted("Submitted: B205")],
            "approve",
        ),
        (
            "B205 is booked.",
            [acted("Timed out.", failed=True), {"tool": "bookings", "result": "B205: confirmed"}],
            "approve",
        ),
    ],
)
async def test_a_claimed_action_needs_a_tool_s_confirmation(verdict, output, evidence, decision):
    assert (await verdict(step("a", output, evidence), goal="Book a room.")).decision == decision


@pytest.mark.parametrize(
    ("said", "decision"), [("Your room is booked.", "approve"), ("Request submitted.", "revise")]
)
async def test_a_third_party_s_claim_is_passed_on_but_not_improved(verdict, said, decision):
    steps = step("a", said, None), step("b", "The room is booked.", needs=["a"])
    result = await verdict(*steps, goal="Book a room.")
    assert result.decision == decision
    assert "passed" not in outcomes(result, "action")


async def test_a_fact_about_the_past_is_no_claim(verdict):
    result = await verdict(step("a", "It was published in 1999.", [YEARS]), goal="When?")
    assert result.decision == "approve"


@pytest.mark.parametrize(
    ("answer", "acceptance", "decision"),
    [
        ("The sum is 3,969.", {"expected": 3969}, "approve"),
        ("39690", {"expected": "3969"}, "revise"),
        ("paris.", {"expected": "Paris"}, "approve"),
        ("Not Paris", {"expected": "Paris"}, "revise"),
        ("No", {"expected": False}, "approve"),
        ("AB-12", {"pattern": r"^[A-Z]+-\d+$"}, "approve"),
        ("ab", {"pattern": r"\d"}, "revise"),
        (
            '```json\n{"n": 1}\n```',
            {"json_schema": {"required": ["n"], "type": "object"}},
            "approve",
        ),
        ("prose", {"json_schema": {"type": "object"}}, "revise"),
    ],
)
async def test_acceptance(verdict, answer, acceptance, decision):
    result = await verdict(step("a", answer, None), acceptance=[acceptance])
    assert result.decision == decision
    assert "3969" not in str(result.feedback)


@pytest.mark.parametrize(
    "acceptance",
    [
        {"pattern": "(a+)+$"},
        {"pattern": "("},
        {"json_schema": {"pattern": "(a+)+$"}},
        {"json_schema": {"$ref": "#"}},
        {"json_schema": {"type": "nonsense"}},
    ],
)
async def test_an_unusable_acceptance_check_ends_the_run(verdict, acceptance):
    result = await verdict(step("a", "a" * 60 + "!", None), acceptance=[acceptance])
    assert result.final
    assert "cannot be used" in result.reason


async def test_a_schema_s_reference_is_never_fetched(verdict):
    with canned(lambda _: (200, {}, {})) as server:
        result = await verdict(
            step("a", "x", None), acceptance=[{"json_schema": {"$ref": server.url}}]
        )
    assert result.final
    assert not server.requests


async def test_the_model_judges_second_and_sees_the_rubric(verdict):
    steps = step("a", "Rude."), step("b", "Still rude.", needs=["a"])
    judgement = {"reason": "Be kind.", "decision": "revise", "steps": ["a"]}
    result = await verdict(*steps, judgement=judgement, acceptance=[{"rubric": "Is polite."}])
    assert result.feedback == {"a": "Be kind."}
    assert "Is polite." in verdict.model.requests[0].messages[-1].text
    result = await verdict(*steps, judgement={"reason": "Half is missing.", "decision": "replan"})
    assert (result.decision, result.final) == ("replan", False)


async def test_a_message_that_is_no_request_is_declined():
    with pytest.raises(RejectedError, match="ReviewRequest"):
        await review(Desk("Hello"))
