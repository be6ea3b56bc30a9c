"""The worker and its real tools, on a capable scripted model and on a small one."""

import re
import threading
from datetime import date

import pytest

from deputize import File
from deputize.agents import worker
from deputize.errors import BudgetError, RejectedError, TaskError
from deputize.models.messages import Completion
from deputize.protocol import Part
from deputize.schemas.evidence import Evidence
from deputize.testing import ScriptedModel, ToolCall
from deputize.tools.documents.corpus import Corpus
from support.scripted import odds, small_model
from support.thinking import complete, new_task, resumed, stored

FIND = odds(find=1), "English"
MATH, WRITE = odds(math=1), odds(write=1)
SUMMARY, TABLE = odds(summary=1), odds(table=1)

FARES = File("fares.md", b"# Fares\n\nDogs go free. An adult ticket costs 37 crowns.\n")
SCAN = File("scan.pdf", b"%PDF-1.4 and nothing more")
ORDERS = File("orders.csv", b"city,amount\n" + b"Oslo,1.25\nBergen,7\n" * 500)
CHAPTERS = [f"# Chapter {n}\n\nLighthouse{n} is white. {'Waves break. ' * 60}" for n in range(20)]
REPORT = File("report.md", "\n\n".join(CHAPTERS).encode())


class Killed(BaseException):
    """Nothing handles it, as nothing handles the end of a process."""


def call(name, /, **arguments):
    return ToolCall(name=name, arguments=arguments)


def asked(model, number=-1):
    return model.requests[number].messages[-1].text


@pytest.fixture
def work(monkeypatch):
    """Run the worker on a message. `work.task` is its task, and `work.calls` its evidence."""

    async def run(model, *contents, task=None, **options):
        monkeypatch.setattr("deputize.models.model.open_backend", lambda *_: model)
        run.task = task or new_task(*contents, **options)
        agent = worker.create()
        async with agent._lifespan(run.task._turn.host):
            answer = await agent._run(run.task)
        run.stored = await stored(run.task)
        run.calls = [Evidence(**each) for each in run.stored.artifacts["evidence"][0]["evidence"]]
        return answer

    return run


@pytest.fixture
def docs(tmp_path):
    folder = tmp_path / "docs"
    folder.mkdir()
    (folder / "mill.md").write_text("Orrin Mill was built by Tessa Vane.")
    (folder / "people.md").write_text("Tessa Vane, engineer, died in 1902.")
    (folder / "lakes.md").write_text("Grey Mere freezes every winter.")
    return folder


def quotations(work):
    return [(each.source, each.quotation) for each in work.stored.citations]


def results(work, tool):
    return [each.result for each in work.calls if each.tool == tool]


async def test_a_capable_model_is_shown_a_file_that_fits_and_cites_it(work):
    model = ScriptedModel(
        [call("cite", quotation="costs 37 crowns"), call("cite", quotation="costs 40 crowns")],
        call("calculator", expression="14 * 37"),
        "518 crowns.",
    )
    assert await work(model, "Price 14 tickets.", FARES) == "518 crowns."
    assert asked(model, 0) == (
        "[fares.md › Fares]\nDogs go free. An adult ticket costs 37 crowns.\n\nPrice 14 tickets."
    )
    assert quotations(work) == [("fares.md › Fares", "costs 37 crowns")]
    assert [(each.tool, each.failed) for each in work.calls] == [
        ("read_document", False),
        ("cite", False),
        ("cite", True),
        ("calculator", False),
    ]


async def test_a_file_that_fits_is_shown_whole_though_it_has_several_parts(work):
    model = ScriptedModel("White.")
    await work(model, "What colour?", REPORT, model_context=12_000)
    assert re.findall(r"Lighthouse(\d+)", asked(model)) == [str(n) for n in range(20)]
    assert len(results(work, "read_document")) == 2


async def test_a_capable_model_searches_a_file_that_does_not_fit(work):
    model = ScriptedModel(call("search_documents", query="Lighthouse17"), "White.")
    await work(model, "What colour?", REPORT, model_context=6000)
    assert asked(model, 0) == "What colour?"
    assert "Attached files: report.md (4 parts)." in model.requests[0].messages[0].text
    assert "Lighthouse17 is white." in asked(model, 1)


async def test_a_small_model_reads_a_file_that_fits_and_the_calculator_works_for_it(work):
    fact = "Fact: Adult tickets cost 37 crowns."
    model = small_model(*FIND, f"{fact}\nCalculate: 14 * 37 =", "They cost 518 crowns.")
    assert await work(model, "Price 14 tickets.", FARES) == "They cost 518 crowns."
    assert "Dogs go free. An adult ticket costs 37 crowns." in asked(model, 2)
    assert "Search" not in model.requests[1].grammar
    assert results(work, "calculator") == ["518"]
    assert quotations(work) == [("fares.md › Fares", "An adult ticket costs 37 crowns.")]


@pytest.mark.parametrize("miscopy", ["They cost 581 crowns.", "They cost 5180 crowns."])
async def test_a_sentence_that_miscopies_the_result_is_dropped(work, miscopy):
    model = small_model(*FIND, "Fact: 37 crowns\nCalculate: 14 * 37", miscopy)
    assert await work(model, "Price 14 tickets.", FARES) == "518"


async def test_a_small_model_is_shown_the_best_passages_of_a_file_that_does_not_fit(work):
    model = small_model(*FIND, "Fact: Lighthouse17 is white.\nAnswer: White.")
    assert await work(model, "What colour has Lighthouse17?", REPORT) == "White."
    assert "Lighthouse17 is white." in asked(model)
    assert len(asked(model)) < 4000
    assert quotations(work) == [("report.md › Chapter 17", "Lighthouse17 is white.")]


async def test_a_small_model_follows_a_name_to_another_document(work, docs):
    built, died = "Orrin Mill was built by Tessa Vane.", "Tessa Vane, engineer, died in 1902."
    (docs / "aside.md").write_text("Ulla Berg painted boats.")
    replies = f"Fact: {built}\nSearch: Ulla Berg", f"Fact: {built}\nFact: {died}\nAnswer: In 1902."
    model = small_model(*FIND, *replies)
    assert await work(model, "Who built Orrin Mill?", docs=docs) == "In 1902."
    assert ["Ulla Berg" in asked(model, n) for n in (2, 3)] == [False, True]
    assert quotations(work) == [("mill.md", built), ("people.md", died)]


async def test_a_small_folder_is_read_whole_for_a_question_in_another_language(work, docs):
    model = small_model(*FIND, "Fact: Grey Mere freezes every winter.\nAnswer: 冬天。")
    assert await work(model, "灰湖什么时候结冰？", docs=docs) == "冬天。"
    assert quotations(work) == [("lakes.md", "Grey Mere freezes every winter.")]


async def test_a_search_that_finds_nothing_says_so(work):
    model = small_model(*FIND, "Search: submarine")
    assert await work(model, "Submarines?", REPORT) == "Not found in the documents."
    assert not quotations(work)


def note_taker(notes, stop_after=None):
    """Notes the lighthouses of each part, and appends each note to `notes`."""

    def reply(request):
        if request.odds:
            return SUMMARY
        if request.messages[0].text.startswith("Summarise the text"):
            if len(notes) == stop_after:
                raise Killed
            notes.append(" ".join(re.findall(r"Lighthouse\d+", request.messages[-1].text)))
            return notes[-1]
        if request.tools and request.messages[-1].role != "tool":
            return call("summarise_document", name="report.md")
        return "All are white."

    return reply


@pytest.mark.parametrize("make", [small_model, ScriptedModel])
async def test_a_long_file_is_summarised_from_all_its_parts_each_of_them_once(work, make):
    notes = []
    message = "Summarise this.", REPORT
    with pytest.raises(Killed):
        await work(make(then=note_taker(notes, stop_after=2)), *message, model_context=8000)
    model = make(then=note_taker(notes))
    answer = await work(model, task=await resumed(work.task))
    every = [f"Lighthouse{n}" for n in range(20)]
    assert " ".join(notes).split() == every
    assert re.findall(r"Lighthouse\d+", asked(model)) == every
    assert answer.startswith("All are white.")
    assert ("- report.md › Chapter 19: Lighthouse19" in answer) == model.small

    usage = work.task.usage
    assert usage.model_calls == len(notes) + 2
    assert await work(make(), task=await resumed(work.task)) == answer
    assert work.task.usage == usage


async def test_notes_that_are_too_long_are_summarised_in_turn(work):
    def reply(request):
        first_round = "Waves break." in request.messages[-1].text
        return SUMMARY if request.odds else "word " * 300 if first_round else "Short."

    assert (await work(small_model(then=reply), "Summarise this.", REPORT)).startswith("Short.")
    [notes] = results(work, "summarise_document")
    assert notes.startswith("[report.md › Chapter 0 – ")
    assert notes.endswith(" – Chapter 19]\nShort.")


@pytest.mark.parametrize("note", ["It is white. It is tall.", "It is white. It is tall. Waves br"])
async def test_a_small_model_s_note_ends_with_a_whole_sentence(work, note):
    model = small_model(SUMMARY, then=note)
    assert (await work(model, "Summarise this.", REPORT)).endswith("19: It is white. It is tall.")


async def test_a_summary_stops_at_the_budget(work):
    model, budget = small_model(then=note_taker([])), {"budget": {"model_calls": 3}}
    with pytest.raises(BudgetError):
        await work(model, "Summarise this.", REPORT, metadata=budget)
    assert len(model.requests) == 3


async def test_a_file_that_cannot_be_read_is_not_summarised_from_something_else(work, docs):
    with pytest.raises(TaskError, match=r"scan\.pdf cannot be read: it is damaged"):
        await work(small_model(SUMMARY), "Summarise this.", SCAN, docs=docs)


async def test_a_capable_model_is_told_of_a_file_that_cannot_be_read(work):
    model = ScriptedModel("I cannot read it.")
    await work(model, "Summarise this.", SCAN)
    assert "Could not be read: scan.pdf (it is damaged" in model.requests[0].messages[0].text


async def test_a_capable_model_queries_a_table(work):
    sql = "SELECT sum(amount) AS total FROM orders WHERE city = 'Oslo'"
    model = ScriptedModel(call("query_tables", sql=sql), "625")
    await work(model, "Total for Oslo?", ORDERS)
    assert "orders (orders.csv, 1000 rows)" in model.requests[0].messages[0].text
    assert asked(model) == "total\n625.00"


async def test_a_small_model_mends_a_query_that_failed(work):
    queries = "SELECT sum(price) FROM orders;", "SELECT sum(amount) FROM orders;"
    model = small_model(TABLE, *queries, "The total is 4,125.")
    assert await work(model, "Total?", ORDERS) == "The total is 4,125."
    assert asked(model, 0).startswith("Table orders: city")
    assert f"{queries[0]} failed" in asked(model, 2)


async def test_a_follow_up_on_a_new_subject_is_not_searched_by_the_last_answer(work):
    last = " ".join(f"Lighthouse{n} is white." for n in range(8))
    model = small_model(*FIND, "Fact: Lighthouse17 is white.\nAnswer: White.")
    await work(model, "What colour has Lighthouse17?", Part(last * 2, "earlier"), REPORT)
    assert "Lighthouse17 is white" in asked(model)
    assert re.search(r"Chapter [0-7]\]", asked(model))


async def test_a_total_of_no_rows_is_not_given_as_the_answer(work):
    sql = "SELECT sum(amount) FROM orders WHERE city {} 'oslo';".format
    model = small_model(TABLE, sql("="), sql("ILIKE"), "It is 625.")
    assert await work(model, "Total for oslo?", ORDERS) == "It is 625."
    assert "No row matches" in asked(model, 2)


async def test_a_capable_model_that_cites_nothing_has_its_source_cited(work):
    await work(ScriptedModel("An adult ticket is 37 crowns."), "What does a ticket cost?", FARES)
    assert quotations(work) == [("fares.md \u203a Fares", "An adult ticket costs 37 crowns.")]


async def test_a_slip_in_a_small_model_s_arithmetic_is_corrected(work):
    slip = "They cost 14 * 37 = 508 crowns.\nThen 508 - 8 = 500.\nAnswer: 500"
    model = small_model(MATH, slip, slip.replace("508", "518").replace("500", "510"))
    assert await work(model, "14 tickets at 37 crowns, less 8?") == "510"
    assert asked(model).endswith("Note that 14 * 37 = 518.\n")
    assert results(work, "calculator") == ["518", "518", "510"]


async def test_a_figure_of_thousands_of_digits_is_let_be(work):
    model = small_model(MATH, f"So 2 * 3 = {'6' * 5000}\nAnswer: 6")
    assert await work(model, "Twice three?") == "6"


async def test_a_question_that_the_documents_bear_on_is_not_worked_from_memory(work, docs):
    model = small_model(odds(math=0.7, find=0.3), "English", "Fact: It freezes.\nAnswer: 1")
    await work(model, "How often does Grey Mere freeze?", docs=docs)
    assert "Grey Mere freezes every winter." in asked(model)


@pytest.mark.parametrize(
    ("replies", "answer"),
    [
        (["Let me think.", "It is English.", "It costs 37 crowns."], "It costs 37 crowns."),
        (
            ["find", "English", "Fact: It costs 37.\n\nCalculate: 2 * 37 = 75", "It is 74."],
            "It is 74.",
        ),
        (["find", "English", "Fact: It costs 37.\nCalculate: two tickets"], "It costs 37."),
        (
            ["find", "English", Completion(text="Fact: A.\nFact: It costs 37", cut_off=True)],
            "It costs 37",
        ),
        (["find", "English", "Search: more"], "Not found in the documents."),
    ],
)
async def test_a_small_model_that_obeys_no_grammar(work, replies, answer):
    model = small_model(*replies)
    model.local = False
    assert await work(model, "What is the fare?", FARES) == answer


@pytest.mark.parametrize("small", [False, True])
async def test_the_model_knows_the_date_and_is_brief_only_for_another_step(work, small):
    for feeds_step in (False, True):
        days = [date.today()]  # noqa: DTZ011
        model = small_model(WRITE, "Hello.") if small else ScriptedModel("Hello.")
        await work(model, "Greet Jo.", metadata={"feeds_step": feeds_step})
        instructions = model.requests[-1].messages[0].text
        days.append(date.today())  # noqa: DTZ011
        assert any(f"Today is {day:%A}, {day}." in instructions for day in days)
        assert ("the result alone" in instructions) == feeds_step


async def test_a_result_for_another_step_is_not_put_in_a_sentence(work):
    model = small_model(*FIND, "Fact: 37 crowns\nCalculate: 14 * 37")
    assert await work(model, "Price 14 tickets.", FARES, metadata={"feeds_step": True}) == "518"


@pytest.mark.parametrize("small", [False, True])
async def test_a_revision_sees_its_rejected_answer_and_its_inputs(work, small):
    model = small_model(WRITE, "Dear Jo.") if small else ScriptedModel("Dear Jo.")
    parts = Part({"name": "Jo"}, "step:who"), Part("Oi.", "rejected"), Part("Be kind.", "feedback")
    await work(model, "Write a greeting.", *parts)
    assert set(asked(model).split("\n\n")) == {
        "Write a greeting.",
        'Output of step who: {"name": "Jo"}',
        "Your earlier answer, which was rejected: Oi.",
        "What to mend: Be kind.",
    }


@pytest.mark.parametrize("small", [False, True])
async def test_a_follow_up_has_the_earlier_turn_and_its_file(work, small):
    await complete(new_task("What is the fare?", FARES, context="talk"), "37 crowns.")
    model = (
        small_model(*FIND, "Fact: Dogs go free.\nAnswer: No.") if small else ScriptedModel("No.")
    )
    assert await work(model, "And for dogs?", context="talk") == "No."
    assert "Dogs go free." in asked(model)
    assert "Earlier goal: What is the fare?\nIts answer: 37 crowns." in asked(model)


@pytest.mark.parametrize("small", [False, True])
async def test_a_message_of_only_data_is_the_request(work, small):
    model = small_model(WRITE, "Hei.") if small else ScriptedModel("Hei.")
    assert await work(model, {"greet": "Åse"}) == "Hei."
    assert {each.messages[-1].text for each in model.requests} == {'{"greet": "Åse"}'}


@pytest.mark.parametrize("contents", [[" \n"], [FARES]])
async def test_a_message_that_asks_nothing_is_declined(work, contents):
    with pytest.raises(RejectedError, match="no text"):
        await work(ScriptedModel(), *contents)


async def test_a_short_attachment_is_summarised_from_its_text_beside_a_folder(work, docs):
    model = small_model(SUMMARY, "Dogs are free.")
    assert await work(model, "Sum it up.", FARES, docs=docs) == "Dogs are free."
    assert "An adult ticket costs 37 crowns." in asked(model)


async def test_text_in_the_message_is_summarised_and_not_the_folder(work, docs):
    model = small_model(SUMMARY, "It rained.")
    assert await work(model, "Sum up: " + "Rain fell on the mill. " * 40, docs=docs) == "It rained."
    assert work.calls == []


async def test_a_long_table_is_summarised_from_its_columns(work):
    model = small_model(SUMMARY, "Orders by city.")
    assert await work(model, "What is in this file?", ORDERS) == "Orders by city."
    assert "1000 rows" in asked(model)


async def test_a_sentence_that_rounds_a_total_is_dropped(work):
    model = small_model(TABLE, "SELECT sum(amount) / 2 FROM orders;", "It is 2063.")
    assert await work(model, "Half of the total?", ORDERS) == "2062.5"


async def test_the_sentence_that_leads_from_the_question_to_a_fact_is_cited_too(work, docs):
    model = small_model(*FIND, "Fact: Tessa Vane, engineer, died in 1902.\nAnswer: 1902")
    assert await work(model, "When did the builder of Orrin Mill die?", docs=docs) == "1902"
    assert [source for source, _ in quotations(work)] == ["people.md", "mill.md"]


async def test_a_slip_is_found_among_labelled_figures(work):
    model = small_model(MATH, "$14 (tea) + $29 (cake) = $53\nAnswer: $53", "Answer: $43")
    assert await work(model, "Tea is $14 and cake $29. What is the bill?") == "$43"
    assert "$14 + $29 = 43" in asked(model)


async def test_a_small_model_is_told_the_question_s_language_by_name(work):
    model = small_model(odds(find=1), "Spanish", "Fact: Dogs go free.\nAnswer: No.")
    assert await work(model, "¿Pagan los perros?", FARES) == "No."
    assert asked(model).endswith("or answer in Spanish.")


async def test_a_sum_in_an_answer_from_documents_goes_to_the_calculator(work):
    model = small_model(*FIND, "Fact: It costs 37 crowns.\nAnswer: 14 * 37 = 528", "It is 518.")
    assert await work(model, "Price 14 tickets.", FARES) == "It is 518."
    assert results(work, "calculator") == ["518"]


async def test_a_small_model_does_not_total_the_few_rows_that_a_search_found(work):
    partial = "Fact: city: Bergen; amount: 7\nCalculate: 7 + 7\n"
    model = small_model(*FIND, partial, "SELECT sum(amount) FROM orders WHERE amount = 7;", "3500")
    assert await work(model, "What did Bergen order?", ORDERS) == "3500"


async def test_a_document_that_quotes_the_note_on_a_table_is_not_taken_for_one(work):
    note = b"[Only 1 of the 9 rows of a.txt. Totals and counts need query_tables.]"
    quoting = File("a.txt", b"A ticket costs 37 crowns.\n\n" + note)
    model = small_model(*FIND, "Fact: A ticket costs 37 crowns.\nCalculate: 2 * 37\n", "74")
    assert await work(model, "Price two tickets.", quoting, File("t.csv", b"a,b\n1,2\n")) == "74"
    assert results(work, "calculator") == ["74"]


async def test_no_search_holds_up_the_other_tasks(work, docs, monkeypatch):
    """The first one indexes the whole folder."""
    threads, search = [], Corpus.search

    def watched(*args):
        threads.append(threading.current_thread())
        return search(*args)

    monkeypatch.setattr(Corpus, "search", watched)
    await work(small_model(SUMMARY, "It freezes."), "Summarise Grey Mere.", docs=docs)
    await work(ScriptedModel(call("read_document", name="mill"), "Vane."), "Who?", docs=docs)
    assert len(threads) == 3
    assert threading.current_thread() not in threads


@pytest.mark.parametrize(("goal", "result"), [("6*7", "42"), ("(1.5 + 2) ^ 2", "12.25")])
async def test_bare_arithmetic_costs_a_small_model_no_call(work, goal, result):
    model = small_model()
    assert (await work(model, goal), model.requests) == (result, [])
    assert results(work, "calculator") == [result]


@pytest.mark.parametrize("goal", ["1984", "1 +* 2", "6*7 apples"])
async def test_what_is_not_bare_arithmetic_is_read_by_the_model(work, goal):
    assert await work(small_model(WRITE, "Read."), goal) == "Read."
