"""The reviewer. Unless a test says otherwise, its model approves whatever it is shown."""

import pytest

from deputize.agents.reviewer import review
from deputize.errors import ModelError, RejectedError
from deputize.models.messages import Completion
from deputize.models.replies import find_object
from deputize.testing import ScriptedModel
from deputize.tools.tables.query import run_query
from deputize.tools.tables.records import read_tables
from support.canned import canned
from support.scripted import odds, small_model
from support.thinking import new_task

APPROVE = {"reason": "Fine.", "decision": "approve"}
YES, NO = odds(Yes=0.98, No=0.02), odds(Yes=0.001, No=0.999)


def found(text):
    return {"tool": "search_documents", "arguments": {"query": "q"}, "result": f"[a.md]\n{text}"}


def cited(quotation, passage=None):
    result = f"[a.md]\n{passage or quotation}"
    return {"tool": "cite", "arguments": {"quotation": quotation}, "result": result}


def miscited(quotation):
    return cited(quotation) | {"result": "That is not in the documents.", "failed": True}


def summed(expression, result):
    return {"tool": "calculator", "arguments": {"expression": expression}, "result": str(result)}


def acted(result, tool="book_room"):
    return {"tool": tool, "arguments": {"room": "B205"}, "result": result, "acted": True}


def step(id, output, evidence=(), **more):
    evidence = None if evidence is None else list(evidence)
    fields = {"id": id, "agent": "worker", "input": "Do it.", "output": output}
    return fields | {"evidence": evidence} | more


@pytest.fixture
def verdict(monkeypatch):
    async def ask(*steps, goal="Work it out.", model=None, **more):
        ask.model = model or ScriptedModel(then=APPROVE)
        monkeypatch.setattr("deputize.models.model.open_backend", lambda *_: ask.model)
        last = steps[-1]
        request = {"goal": goal, "answer": last["output"], "answer_step": last["id"]}
        return await review(new_task(request | {"steps": steps} | more))

    return ask


def outcomes(verdict, name):
    return {check.outcome for check in verdict.checks if check.name == name}


def shown(model):
    return model.requests[-1].messages[-1].text


YEARS = found("Born in 1970. Released in 1999.")
SUM = [YEARS, summed("1970 + 1999", 3969)]
TICKETS = [found("A ticket costs 37 crowns."), summed("14 * 37", 518)]

RIGHT_ANSWERS = [
    ("When did the Titanic sink?", "1912", []),
    ("Translate: J'ai envoyé la lettre.", "I sent the letter.", []),
    ("When is the last ferry?", "21:30", [cited("The last ferry is at half past nine.")]),
    ("Was kostet das Boot?", "7.480,25 Euro", [cited("Preis: 7480,25 Euro")]),
    ("桥有几个孔？", "17个", [cited("这座桥有十七个孔。")]),
    ("造价多少？", "2.4万元，即24000元", [cited("造价为2.4万元。")]),
    ("How many arches?", "17", [YEARS | {"result": "Seventeen arches, says another search."}]),
    ("Reserve a table.", "Table 6 is reserved.", [acted("Reserved table 6, as requested.")]),
    ("Fare?", "37", [cited("37 crowns", "Not 137 crowns since 2020. 37 crowns.")]),
    ("几人？", "15人", [cited("15人到场", "截至2020，15人到场。")]),
    ("Sum?", "1970 + 1999 = 3,969.00", SUM),
    ("Summe?", "3.969", SUM),
    ("Somme ?", "3\u202f969", SUM),
    ("المجموع؟", "٣٩٦٩", SUM),
    ("和是多少？", "三千九百六十九", SUM),
    ("Sum?", "About 4,000.", SUM),
    ("Sum?", "Over 3,900.", SUM),
    ("Gap?", "29 years", [YEARS, summed("1970 - 1999", -29)]),
    ("Share?", "98.5%", [YEARS, summed("1970 / 1999", "0.985492746373187")]),
    ("Sales?", "$1.2M", [summed("617000 * 2", 1234000)]),
    ("How long?", "2.5 years", [summed("5 * 6", 30)]),
    ("How far, in miles?", "155 miles", [found("A lap is 125 km."), summed("125 * 2", 250)]),
    ("Price in dollars?", "$486", [found("One costs €225."), summed("225 * 2", 450)]),
    ("Add a fee of 15.", "533 crowns", TICKETS),
    ("What is half of it?", "259 crowns", TICKETS),
    ("Fuel for 4500 km?", "2317", [summed("9 / 8", "1.125")]),
    ("Power?", str(7**1000), [summed("3 * 111", 333), summed("7 ^ 1000", 7**1000)]),
    ("Capital?", "Paris", [found("首都是巴黎。"), miscited("Paris")]),
    (
        "Source?",
        "Smith 2001",
        [{"tool": "cite", "arguments": {"doi": "1"}, "result": "Smith 2001"}],
    ),
]


@pytest.mark.parametrize(
    ("goal", "answer", "evidence"), RIGHT_ANSWERS, ids=range(len(RIGHT_ANSWERS))
)
@pytest.mark.parametrize("small", [False, True])
async def test_code_rejects_no_right_answer(verdict, goal, answer, evidence, small):
    model = small_model(then=lambda request: YES if request.odds else "Answer: 1")
    result = await verdict(step("a", answer, evidence), goal=goal, model=model if small else None)
    assert result.decision == "approve"


@pytest.mark.parametrize(
    ("output", "evidence", "said"),
    [
        ("1970 + 1999 = 2079", SUM, "gave 3969, but the output says 2079"),
        ("The sum is 3,996.", SUM, "says 3,996"),
        ("和是3996年。", SUM, "says 3996"),
        ("They cost 548 crowns.", TICKETS, "gave 518, but the output says 548"),
        (str(3**70 + 20), [summed("3 ^ 70", 3**70)], f"gave {3**70}"),
        ("It is red.", [cited("It is red.", "It is blue.")], "not in its source: It is red."),
        ("It says “no dogs”.", [cited("No cats"), miscited("No dogs")], "source: No dogs"),
        ("37", [cited("37 crowns", "It is 137 crowns.")], "not in its source: 37 crowns"),
        ("2", [cited("It is 2.", "It is 2.50 euros.")], "not in its source: It is 2."),
        ("  ", [], "The answer is empty."),
    ],
)
async def test_what_code_can_prove_goes_back_unasked(verdict, output, evidence, said):
    result = await verdict(step("a", output, evidence))
    assert (result.decision, result.outcome) == ("revise", "not-verified")
    assert said in result.feedback["a"]
    assert not verdict.model.requests


async def test_feedback_names_only_the_step_at_fault(verdict):
    result = await verdict(step("a", "", finished=False), step("b", "Done."))
    assert result.feedback == {"a": "It did not finish."}
    result = await verdict(step("a", "3996", SUM), step("b", "It is 3996.", needs=["a"]))
    assert list(result.feedback) == ["a"]


async def test_it_is_the_answer_that_is_checked_and_not_its_step_s_output(verdict):
    assert (await verdict(step("a", "3969", SUM), answer="3996")).decision == "revise"


@pytest.mark.parametrize(
    ("output", "more", "notes"),
    [
        ("It has 7 floors, since 1999.", {}, ["Step a: no source has 7 in digits."]),
        ("It opened on 3.10.2024.", {}, []),
        ("It is 55.", {}, ["Step a: no source has 55 in digits."]),
        ("It is 55.", {"plan_given": True}, []),
        ("It is 55.", {"earlier": ["Age? 55"]}, []),
        ("9" * 5000, {}, []),
    ],
    ids=range(6),
)
async def test_a_figure_that_cannot_be_traced_is_a_note_to_the_model(verdict, output, more, notes):
    evidence = [YEARS, found("Opened 3.10.2024")]
    await verdict(step("a", output, evidence, input="Use 55."), **more)
    assert find_object(shown(verdict.model))["notes"] == notes


async def test_an_answer_that_passes_every_check_is_checked(verdict):
    result = await verdict(step("a", "3969", [*SUM, cited("born in  1970", "Born in 1970.")]))
    assert result.outcome == "checked"
    names = [check.name for check in result.checks]
    assert names == ["finished", "quotations", "calculation", "judgement"]


@pytest.mark.parametrize(
    ("evidence", "judgement", "doubt"),
    [
        ([], APPROVE, "No document or tool confirms it."),
        (None, APPROVE, "worker gave no evidence, so this is its word: 1970"),
        ([YEARS], APPROVE | {"supported": False, "reason": "Whose birth?"}, "Whose birth?"),
    ],
)
async def test_an_answer_without_proof_is_not_verified(verdict, evidence, judgement, doubt):
    result = await verdict(step("a", "1970", evidence), model=ScriptedModel(judgement))
    assert (result.decision, result.outcome) == ("approve", "not-verified")
    assert [each.detail for each in result.checks if each.outcome == "unverified"] == [doubt]


async def test_what_the_documents_lack_is_not_found(verdict):
    model = ScriptedModel({"reason": "His height.", "decision": "not-found"})
    result = await verdict(step("a", "They do not say.", [YEARS]), model=model)
    assert (result.outcome, result.final) == ("not-found", True)
    assert result.reason == "Not found in the documents: His height."


@pytest.mark.parametrize(
    ("report", "call"),
    [
        ("B205 is booked.", acted('{"message": "Request submitted"}')),
        ("The old logs were erased.", acted("Saved plan.md", tool="write_file")),
    ],
)
@pytest.mark.parametrize("small", [False, True])
async def test_the_model_judges_a_claimed_action_by_its_evidence(verdict, report, call, small):
    refusal = {"reason": "The results do not confirm it.", "decision": "revise"}
    model = small_model(NO) if small else ScriptedModel(refusal)
    result = await verdict(step("a", report, [call, *[found("Rooms")] * 6]), model=model)
    assert result.decision == "revise"
    assert "do not confirm" in result.feedback["a"]
    for piece in (report, call["tool"], call["result"]):
        assert piece in shown(model).replace("\\", "")


async def test_a_small_model_judges_a_report_of_a_call_that_was_refused(verdict):
    denied = acted("Not approved.") | {"acted": False, "failed": True, "refused": True}
    result = await verdict(step("a", "B205 is booked.", [denied]), model=small_model(NO))
    assert outcomes(result, "action") == {"failed"}


async def test_the_model_names_the_steps_at_fault_and_sees_the_rubric(verdict):
    steps = step("a", "Rude."), step("b", "Still rude.", needs=["a"])
    judgement = {"reason": "Be kind.", "decision": "revise", "steps": ["a"]}
    model = ScriptedModel(judgement | {"steps": ["z"]}, judgement)
    result = await verdict(*steps, model=model, acceptance=[{"rubric": "Is polite."}])
    assert result.feedback == {"a": "Be kind."}
    assert "Is polite." in model.requests[0].messages[-1].text
    assert "there is no step 'z'" in shown(model)
    result = await verdict(*steps, model=ScriptedModel({"reason": "Half.", "decision": "replan"}))
    assert (result.decision, result.final) == ("replan", False)


async def test_a_judgement_that_is_cut_off_approves_nothing(verdict):
    model = ScriptedModel(then=Completion(text='{"decision": "approve", "rea', cut_off=True))
    with pytest.raises(ModelError, match="cut off"):
        await verdict(step("a", "1970", [YEARS]), model=model)


@pytest.mark.parametrize("evidence", [[found("桥" * 15_000)], [YEARS] * 1000], ids=["long", "many"])
async def test_evidence_is_cut_to_the_model_s_context(verdict, evidence):
    model = ScriptedModel(APPROVE)
    model.context = 8000
    await verdict(step("a", "It is old.", evidence), model=model)
    assert len(shown(model).encode()) < 17_000
    assert "[...]" in shown(model)
    assert find_object(shown(model))["answer"] == "It is old."


@pytest.mark.parametrize(
    ("answer", "replies", "outcome"),
    [
        ("In 1970.", [YES], "checked"),
        ("In 1970.", [odds(Yes=0.9, No=0.1)], "not-verified"),
        ("In 1970.", [NO, YES], "not-verified"),
        ("In 1971.", [YES], "not-verified"),
        ("In 1970.", [NO, NO], "not-found"),
    ],
)
async def test_a_small_model_weighs_the_quotations(verdict, answer, replies, outcome):
    evidence = [YEARS, cited("Born in 1970.")]
    model = small_model(*replies)
    result = await verdict(step("a", answer, evidence, input="Born in?"), model=model)
    assert result.outcome == outcome
    asked = "[a.md] Born in 1970.\nQuestion: Born in?"
    texts = [each.messages[-1].text for each in model.requests]
    assert texts == [f"{asked}\nAnswer: {answer}", asked][: len(replies)]


@pytest.mark.parametrize(
    ("evidence", "outcome"),
    [
        ([], "not-verified"),
        ([YEARS], "not-verified"),
        ([YEARS | {"result": "No passage matches those words."}], "not-found"),
    ],
)
async def test_a_small_model_is_not_asked_where_nothing_is_quoted(verdict, evidence, outcome):
    assert (await verdict(step("a", "Hm.", evidence), model=small_model())).outcome == outcome


@pytest.mark.parametrize(
    ("second", "outcome", "detail"),
    [
        ("6 * 7 = 42\nAnswer: $42.00", "checked", "A second solution agrees."),
        ("6 + 7 = 13\nAnswer: 13", "not-verified", "A second solution gives 13."),
        ("6 * 7 = 42\nAnswer: unsure", "not-verified", "A second solution gives no number."),
    ],
)
async def test_a_small_model_solves_a_word_problem_unaided(verdict, second, outcome, detail):
    solved = step("a", "42", [summed("6 * 7", 42)], input="Six pens at $7?")
    result = await verdict(solved, model=small_model(second))
    assert (result.outcome, result.checks[-1].detail) == (outcome, detail)
    assert shown(verdict.model) == "Six pens at $7?"


@pytest.mark.parametrize(("reply", "outcome"), [(YES, "unverified"), (NO, "failed")])
async def test_a_small_model_s_word_on_a_rubric_proves_nothing(verdict, reply, outcome):
    rubric = [{"rubric": "Is polite."}]
    result = await verdict(step("a", "Please."), model=small_model(reply), acceptance=rubric)
    assert outcomes(result, "acceptance rubric") == {outcome}


@pytest.mark.parametrize(
    ("expected", "right", "wrong"),
    [
        (
            3969,
            ["The sum is 3,969.", "1970+1999 = 3969.0", "3 969", "和是3969"],
            ["39690", "3.969"],
        ),
        (3969, ["3969 m2", "3969 (in B205)"], ["3969 or 12", "3969 + 1 = ?", "-3969", "none"]),
        ("3,969", ["3969"], ["3.969"]),
        (1234.5, ["1.234,50 Euro", "$1,234.50"], ["1234", "1235"]),
        (0.5, [".5", "0,5"], ["5"]),
        (-5, ["-$5", "−5"], ["5", "3-5"]),
        (15, ["10%-15%"], ["150"]),
        (3, ["1,2,3"], ["3,2,1"]),
        ("$5", ["It costs 5."], ["$50"]),
        ("35 minutes", ["It takes 35 minutes."], ["35 hours", "135 minutes"]),
        ("1.2.3", ["1.2.3"], ["1.2.4", "3"]),
        ("B205", ["b205"], ["A205"]),
        ("Paris", ["paris."], ["Not Paris"]),
        (False, ["No", "false."], ["Yes", "0"]),
        ({"n": [1]}, ['```json\n{"n": [1]}\n```'], ['{"n": [2]}', "[" * 5000]),
    ],
)
async def test_an_expected_value(verdict, expected, right, wrong):
    for answer in (*right, *wrong):
        result = await verdict(step("a", answer, None), acceptance=[{"expected": expected}])
        assert (answer, result.decision) == (answer, "approve" if answer in right else "revise")
    assert result.feedback == {"a": "The answer was not accepted. It is not the expected value."}


@pytest.mark.parametrize(
    ("answer", "acceptance", "decision"),
    [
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
async def test_a_pattern_or_a_schema(verdict, answer, acceptance, decision):
    assert (await verdict(step("a", answer, None), acceptance=[acceptance])).decision == decision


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


async def test_a_message_that_is_no_request_is_declined(verdict):
    with pytest.raises(RejectedError, match="ReviewRequest"):
        await review(new_task("Hello"))
    with pytest.raises(RejectedError, match="'z' is not among the steps"):
        await verdict(step("a", "Done."), answer_step="z")


async def test_an_operand_that_no_source_has_is_a_doubt(verdict):
    evidence = [cited("Born in 1970, and wed in 1999."), summed("1971 + 1999", 3970)]
    result = await verdict(step("a", "3970", evidence), model=small_model(YES))
    assert (result.decision, result.outcome) == ("approve", "not-verified")
    assert "1971" in result.checks[-1].detail


async def test_a_second_solution_is_not_compared_with_the_problem_s_own_figures(verdict):
    solved = step("a", "The 16 glasses cost 64.", input="What do 16 glasses cost?")
    result = await verdict(solved, model=small_model("8 + 8 = 16\nAnswer: 16"))
    assert result.outcome == "not-verified"


@pytest.mark.parametrize(
    ("note", "outcome"),
    [("t: line 9 is left out.", "checked"), ("t.x: '1.234' may be 1234.", "not-verified")],
)
@pytest.mark.parametrize("later", [[], [summed("6.234 * 1", "6.234")]], ids=["last", "then a sum"])
async def test_a_small_model_cannot_settle_a_doubt_about_a_column(verdict, note, outcome, later):
    evidence = [{"tool": "query_tables", "result": f"sum\n6.234\nNote on {note}"}, *later]
    assert (await verdict(step("a", "6.234", evidence), model=small_model(YES))).outcome == outcome


@pytest.mark.parametrize(
    ("content", "sql", "outcome"),
    [
        ("नाम,राशि\nक,1.234\nख,5\n", "SELECT sum(राशि) FROM t", "not-verified"),
        ("topic,n\nNote on a.pdf: late,1\n", "SELECT topic, 6.234 FROM t", "checked"),
    ],
    ids=["a name with vowel signs", "a cell that reads as a note"],
)
async def test_a_doubt_is_read_as_the_tool_wrote_it(verdict, content, sql, outcome):
    result = await run_query(sql, {"t": read_tables("t.csv", content.encode())[0]})
    evidence = [{"tool": "query_tables", "result": result}]
    assert (await verdict(step("a", "6.234", evidence), model=small_model(YES))).outcome == outcome


async def test_not_found_names_the_files_that_could_not_be_searched(verdict):
    missed = YEARS | {"result": "No passage matches those words. Not searched: scan.pdf."}
    result = await verdict(step("a", "Hm.", [missed], input="Rent?"), model=small_model())
    assert result.reason == "Not found in the documents: Rent? Not searched: scan.pdf."


async def test_a_goal_that_the_calculator_took_whole_needs_no_second_solution(verdict):
    result = await verdict(step("a", "42", [summed("6*7", 42)], input="6*7"), model=small_model())
    assert (result.outcome, verdict.model.requests) == ("checked", [])


@pytest.mark.parametrize(
    ("question", "earlier", "outcome"),
    [
        ("Who built Orrin Mill?", [], "checked"),
        ("Who designed the bridge at Pell Farm?", [], "not-verified"),
        ("And who put it up?", ["Earlier goal: Where is Orrin Mill?"], "checked"),
    ],
)
async def test_quotations_about_something_else_check_nothing(verdict, question, earlier, outcome):
    answered = step("a", "Tessa Vane.", [cited("Tessa Vane built Orrin Mill.")], input=question)
    assert (await verdict(answered, model=small_model(YES), earlier=earlier)).outcome == outcome
