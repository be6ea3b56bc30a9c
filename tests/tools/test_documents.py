import base64
import io
import json
from datetime import date

import docx
import openpyxl
import pptx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from deputize import Documents, File, tool
from deputize.errors import ConfigError
from deputize.schemas.evidence import Evidence, citations
from deputize.testing import ScriptedModel
from deputize.tools.documents.corpus import Corpus, Document
from deputize.tools.documents.folder import Folder
from deputize.tools.documents.passages import MAX_LENGTH, Block, cut, show
from support.lab import evidence, order
from support.services import Served
from support.thinking import close_tasks, new_task, reported, think  # noqa: F401
from support.wire import Rpc, progress


def passages(name, content):
    document = Document.read(name, content.encode() if isinstance(content, str) else content)
    assert document.skipped == ""
    return [str(each).replace(" › ", "/") for each in document.passages]


def pdf(*pages):
    font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for text in pages:
        stream = f"BT /F 12 Tf 9 9 Td ({text}) Tj ET"
        objects.append(f"<</Type/Page/Parent 2 0 R{font}/Contents {len(objects) + 2} 0 R>>")
        objects.append(f"<</Length {len(stream)}>>stream\n{stream}\nendstream")
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    end = f"trailer<</Size {len(objects) + 1}/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF"
    return (body + table + end).encode()


def test_markdown_keeps_headings_columns_and_lead_ins():
    text = (
        "---\ntitle: Port guide\n---\n# Harbour\n\n## Ferries\n\nThe *Gull* was\nbuilt in 1984.\n\n"
        "| Route | Fare |\n|---|---|\n| North | 12.50 |\n| South | 8 |\n\n"
        "## Staff\n\nThe pilots are:\n\n- Ines\n- Oskar\n\n```\n# not a heading\n```\n"
    )
    assert passages("port.md", text) == [
        "[port.md]\ntitle: Port guide",
        "[port.md/Harbour/Ferries]\nThe Gull was built in 1984.",
        "[port.md/Harbour/Ferries]\nRoute: North; Fare: 12.50\nRoute: South; Fare: 8",
        "[port.md/Staff/The pilots are]\nInes\nOskar",
        "[port.md/Harbour/Staff]\n# not a heading",
    ]


def test_html_without_its_closing_tags():
    text = "<title>Fares</title><style>p{}</style><p>Cash &amp; card"
    text += "<table><tr><th>To<th>Fare<tr><td>Isle<td>9"
    assert passages("a.HTML", text) == [
        "[a.HTML/Fares]\nCash & card",
        "[a.HTML/Fares]\nTo: Isle; Fare: 9",
    ]


def test_html_that_is_nested_deeply_or_goes_on_past_its_end_loses_nothing():
    text = "<html>" + "<font>word <br>" * 3000 + "</html><p>last"
    words = " ".join(passages("a.html", text)).split()
    assert (words.count("word"), words[-1]) == (3000, "last")


def test_html_whose_tags_never_end_does_not_hang():
    assert passages("a.html", "Fares" + "<a " * 100_000) == ["[a.html]\nFares"]


@pytest.mark.parametrize(
    "text",
    [
        'Name,Price\nTea,"1,5"\nRum,9\n',
        "Name;Price\r\nTea;1,5\r\n;\r\nRum;9\r\n",
        "sep=;\nName;Price\nTea;1,5\nRum;9",
        "Name\tPrice\nTea\t1,5\nRum\t9\n",
        'Our prices,\n,\nName, Price\nTea, "1,5"\nRum, 9\n',
    ],
)
def test_a_csv_row_carries_its_column_names(text):
    assert passages("p.csv", text)[-1] == "[p.csv]\nName: Tea; Price: 1,5\nName: Rum; Price: 9"


def test_json_records_stay_whole_and_numbers_as_written():
    lines = '{"ship": "Gull", "fare": 12.50, "crew": {"pilot": "Ines"}}\n{"ship": "Tern"}'
    assert passages("s.jsonl", lines) == [
        "[s.jsonl]\nship: Gull; fare: 12.50; crew: (pilot: Ines)\nship: Tern",
    ]
    fleet = {"fleet": [{"ship": f"Ship {n}", "built": 1950 + n} for n in range(80)]}
    assert passages("s.json", json.dumps(fleet))[7] == "[s.json/fleet]\nship: Ship 7; built: 1957"


def test_a_pdf_is_cited_by_page():
    assert passages("a.pdf", pdf("One.", "Two.")) == [
        "[a.pdf/page 1]\nOne.",
        "[a.pdf/page 2]\nTwo.",
    ]


def test_a_page_without_text_among_others_is_not_passed_over_in_silence():
    assert passages("a.pdf", pdf("One.", ""))[1].startswith("[a.pdf/page 2]\n(This page has no")


def test_docx_headings_and_tables():
    document, saved = docx.Document(), io.BytesIO()
    document.add_heading("Fares")
    document.add_paragraph("Paid on board.")
    for cell, text in zip(
        document.add_table(2, 2)._cells, ("To", "Fare", "Isle", "9"), strict=True
    ):
        cell.text = text
    document.save(saved)
    assert passages("a.docx", saved.getvalue()) == [
        "[a.docx/Fares]\nPaid on board.",
        "[a.docx/Fares]\nTo: Isle; Fare: 9",
    ]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *(("Le café coûte 3 €.", each) for each in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252")),
        ("Größe: 5 m², “süß”.", "cp1252"),
        ("港口的渡轮每天早上八点出发，票价是十二元。", "gbk"),
        ("港口的渡輪每天早上八點出發，票價是十二元。", "big5"),
        ("フェリーは毎朝八時に港を出発します。", "cp932"),
        ("Паром отходит каждое утро в восемь часов.", "cp1251"),
    ],
)
def test_encodings(text, encoding):
    assert passages("a.txt", f"{text}\r\n".encode(encoding)) == [f"[a.txt]\n{text}"]


def test_a_stray_nul_does_not_make_text_binary():
    assert passages("a.txt", "The fare is 9.\0\n") == ["[a.txt]\nThe fare is 9."]


def test_a_long_paragraph_is_cut_between_sentences():
    sentence = "Dr. J. Moss sailed 3.5 miles past the old light on a calm day in May."
    cuts = [each.text for each in cut("a", [Block((), " ".join([sentence] * 50))])]
    assert {each.replace(sentence, "").strip() for each in cuts} == {""}
    assert len(cuts) == 4


@given(st.lists(st.lists(st.sampled_from(["Word", " ", ". ", "。", "港", "\n", "x" * 300]))))
def test_cutting_loses_nothing_and_keeps_to_the_limit(paragraphs):
    found = cut("a", [Block((), "".join(each)) for each in paragraphs])
    assert all(0 < len(each.text.encode()) <= MAX_LENGTH for each in found)
    kept = "".join(each.text for each in found)
    assert "".join(kept.split()) == "".join("".join(map("".join, paragraphs)).split())


def test_a_folder_is_searched_by_words_headings_and_file_names(tmp_path):
    (tmp_path / "Gull.txt").write_text("It was built in 1984.")
    (tmp_path / "fleet.md").write_text("# Tern\nIt was built in 1991.\n# 海鸥号\n票价是十二元。")
    corpus = Folder(tmp_path).corpus()
    for query, fact in [("When was Gull built?", "1984"), ("tern", "1991"), ("海鸥号票价", "十二")]:
        assert fact in corpus.search(query, 3)[0].text
    assert corpus.search("submarine", 3) == []


def test_what_cannot_be_read_is_named_with_the_reason(tmp_path):
    folder = tmp_path / "docs"
    folder.mkdir()
    for name in ("photo.png", "broken.docx", "data.txt", ".hidden", "../outside.txt"):
        (folder / name).write_bytes(bytes(range(256)))
    (folder / "scan.pdf").write_bytes(pdf(""))
    (folder / "link.txt").symlink_to(tmp_path / "outside.txt")
    with (folder / "huge.txt").open("wb") as file:
        file.truncate(33 << 20)
    assert Folder(folder).corpus().skipped == [
        "broken.docx (it is damaged, or not what its name says)",
        "data.txt (it is not text)",
        "huge.txt (it is larger than 32 MiB)",
        "link.txt (it is a link that leaves the folder)",
        "photo.png (it is not text)",
        "scan.pdf (it has no text)",
    ]


def test_a_missing_folder_is_refused(tmp_path):
    with pytest.raises(ConfigError, match="does not exist"):
        Documents(tmp_path / "missing")


async def test_an_agent_sees_changes_and_each_task_only_its_own_files(lab):
    search = order(("search_documents", {"query": "ferry fare"}))
    (lab.folder / "docs/fares.txt").write_text("The ferry fare is 9.")
    (lab.folder / "docs/map.png").write_bytes(bytes(range(256)))
    attached = {"raw": "VGhlIGZlcnJ5IGZhcmUgd2FzIDcu", "filename": "old.md"}
    task = await lab.send(search, attached)
    assert sorted(Documents.split(evidence(task)[0]["result"])) == [
        ("fares.txt", "The ferry fare is 9."),
        ("old.md", "The ferry fare was 7."),
    ]
    assert progress(task, "note")[0]["text"] == "Not searched: map.png (it is not text)."
    (lab.folder / "docs/fares.txt").write_text("The ferry fare is 10.")
    assert evidence(await lab.send(search))[0]["result"] == "[fares.txt]\nThe ferry fare is 10."
    nothing = (await lab.one("search_documents", query="zebra"))["result"]
    assert nothing.startswith("No passage matches") and "map.png" in nothing


def attachment(name, content):
    raw = content.encode() if isinstance(content, str) else content
    return {"raw": base64.b64encode(raw).decode(), "filename": name}


def corpus_of(files, base=None):
    return Corpus([Document.read(name, text.encode()) for name, text in files.items()], base)


async def test_a_long_document_is_read_whole_part_by_part(lab):
    pages = [f"Page {n} begins. " + "The tide turns twice a day. " * 30 for n in range(1, 8)]
    calls = [("read_document", {"name": "tides", "part": part}) for part in (1, 2, 3, 4)]
    task = await lab.send(order(*calls), attachment("tides.pdf", pdf(*pages)))
    *parts, beyond = evidence(task)
    assert [pair for each in parts for pair in Documents.split(each["result"])] == [
        (f"tides.pdf › page {n}", text.strip()) for n, text in enumerate(pages, 1)
    ]
    note = "Part 1 of 3 of tides.pdf. For the next, call read_document again with part=2."
    assert parts[0]["result"].endswith(f"\n\n[{note}]")
    assert note in [each["text"] for each in progress(task, "note")]
    assert (beyond["failed"], beyond["result"]) == (True, "tides.pdf has parts 1 to 3.")


async def test_a_page_or_a_heading_is_read_alone(lab):
    task = await lab.send(
        order(
            ("read_document", {"name": "a.pdf", "page": 2}),
            ("read_document", {"name": "port.md", "heading": "fares"}),
            ("read_document", {"name": "a.pdf", "page": 9}),
            ("read_document", {"name": "port.md", "heading": "Crew"}),
            ("read_document", {"name": "prot.md"}),
            ("read_document", {"name": "b.bin"}),
        ),
        attachment("a.pdf", pdf("One.", "Two.")),
        attachment("port.md", "# Fares\nNine.\n## Children\nFour.\n# Times\nNoon."),
        attachment("b.bin", bytes(range(256))),
    )
    page, heading, no_page, no_heading, no_name, binary = (e["result"] for e in evidence(task))
    assert page == "[a.pdf › page 2]\nTwo."
    assert heading == "[port.md › Fares]\nNine.\n\n[port.md › Fares › Children]\nFour."
    assert no_page.startswith("a.pdf has no page 9")
    assert no_heading.endswith("It has: Fares, Children, Times.")
    assert "did you mean 'port.md'" in no_name
    assert binary == "b.bin cannot be read: it is not text."


async def test_a_quotation_is_looked_up_and_becomes_a_citation(lab):
    quotations = ["the GULL’s fare – nine", "ends here and goes on", "The Gull's fare - ten", " "]
    task = await lab.send(
        order(*(("cite", {"quotation": each}) for each in quotations)),
        attachment("a.pdf", pdf("It ends here", "and goes on.")),
        attachment("fares.md", "# Fares\nThe Gull's fare -\nnine."),
    )
    calls = [Evidence.model_validate(each) for each in evidence(task)]
    assert [(each.source, each.passage) for each in citations(calls)] == [
        ("fares.md › Fares", "The Gull's fare - nine."),
        ("a.pdf › page 1, page 2", "It ends here\nand goes on."),
    ]
    assert all(each.failed and "not in the documents" in each.result for each in calls[2:])


async def test_a_follow_up_has_the_earlier_files_and_the_newer_of_two(lab):
    files = attachment("a.txt", "Old A."), attachment("b.txt", "Old B.")
    first = await lab.send(order(), *files, contextId="follow-up")
    reads = order(*(("read_document", {"name": name}) for name in ("a.txt", "b.txt")))
    second = await lab.send(reads, attachment("b.txt", "New B."), contextId=first["contextId"])
    assert [each["result"] for each in evidence(second)] == ["[a.txt]\nOld A.", "[b.txt]\nNew B."]


def found(corpus, query, limit=2):
    return [each.text for each in corpus.search(query, limit)]


def test_a_search_follows_a_title_that_the_best_hit_mentions():
    files = {
        "Gull.txt": "The Gull is captained by Moss.",
        "Moss (sailor).txt": "She grew up in Quillhaven.",
        **{f"log {n}.txt": f"On day {n}, Moss sailed." for n in range(6)},
    }
    assert found(corpus_of(files), "Where is the Gull's captain from?") == [*files.values()][:2]


@pytest.mark.parametrize(
    ("query", "first", "second", "other"),
    [
        ("Who captains the Gull?", "The Gull's captain is Ines Moss.", "Ines Moss, 54.", "Rain."),
        ("海鸥号的船长", "海鸥号的船长是林若溪。", "林若溪生于一九六九年。", "明天下雨。"),
        ("капитан «Чайки»", "Капитаном стала Ковалёва.", "Ковалёвой 54 года.", "Идёт дождь."),
    ],
)
def test_a_search_follows_rare_words_where_there_are_no_titles(query, first, second, other):
    corpus = corpus_of({"1.txt": other, "2.txt": second, "3.txt": first})
    assert found(corpus, query, 3) == [first, second]


def test_an_attachment_is_ranked_with_the_folder_as_if_it_were_in_it():
    stored = {f"{n}.txt": f"The ferry leaves pier {n}." for n in range(10, 30)}
    stored["fares.txt"] = "The ferry fare is nine."
    sent = {"a.txt": "The ferry is painted blue."}
    apart, together = corpus_of(sent, corpus_of(stored)), corpus_of(stored | sent)
    for query, best in [("ferry fare", stored["fares.txt"]), ("blue ferry", sent["a.txt"])]:
        assert found(apart, query) == found(together, query) == [best]


def test_source_code_keeps_its_lines_and_is_labelled_by_them():
    code = "".join(f"def f{n}(x):\n    if x:\n\n        return {n}\n\n" for n in range(90))
    document = Document.read("a.py", code.encode(), "text/plain")
    assert "\n\n".join(each.text for each in document.passages) == code.strip()
    for label, text in Documents.split(show(document.passages)):
        first, last = map(int, label.removeprefix("a.py › lines ").split("-"))
        assert text.startswith("def ") and text.split("\n") == code.split("\n")[first - 1 : last]


def test_brackets_in_a_file_are_not_taken_for_labels():
    document = Document.read("a.toml", b"[one]\nx = 1\n\n[two]\ny = 2\n")
    assert Documents.split(show(document.passages, "A note.", "Another.")) == [
        ("a.toml › lines 1-5", "[one]\nx = 1\n \n[two]\ny = 2")
    ]


def test_some_rows_of_a_table_come_with_the_number_of_all():
    rows = "".join(f"Ship{n},{n}\n" for n in range(500))
    corpus = corpus_of({"s.csv": f"Name,Crew\n{rows}"})
    assert show(corpus.search("ship7", 3)) == (
        "[s.csv]\nName: Ship7; Crew: 7\n\n"
        "[Only 1 of the 500 rows of s.csv. Totals and counts need query_tables.]"
    )
    assert "Only" not in show(corpus.passages)


def test_a_workbook_is_read_by_sheet():
    book, saved = openpyxl.Workbook(), io.BytesIO()
    sheet = book.create_sheet("Fares")
    for row in [("To", "Fare", "From"), ("Isle", 9, date(2024, 3, 1)), ("Rock", 0.1 + 0.2)]:
        sheet.append(row)
    book.save(saved)
    assert passages("a.xlsx", saved.getvalue()) == [
        "[a.xlsx/Fares]\nTo: Isle; Fare: 9; From: 2024-03-01\nTo: Rock; Fare: 0.3"
    ]


def test_a_csv_with_an_open_quotation_mark_is_read_as_lines():
    text = 'To,Fare\n"Isle,9\nRock,4'
    assert passages("a.csv", text) == [f"[a.csv/lines 1-3]\n{text}"]


def test_a_first_row_of_data_does_not_name_the_columns():
    rows = "column_1: Isle; column_2: 9\ncolumn_1: Rock; column_2: 4"
    assert passages("a.csv", "Isle,9\nRock,4") == [f"[a.csv]\n{rows}"]


def test_slides_are_read_with_their_groups_tables_charts_and_notes():
    deck, saved = pptx.Presentation(), io.BytesIO()
    first, second = (deck.slides.add_slide(deck.slide_layouts[5]) for _ in range(2))
    first.shapes.title.text = "Fares"
    first.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "Paid on board."
    first.notes_slide.notes_text_frame.text = "Cash only."
    table = second.shapes.add_table(2, 2, 0, 0, 99, 99).table
    for cell, text in zip(table.iter_cells(), ("To", "Fare", "Isle", "9"), strict=True):
        cell.text = text
    (data := CategoryChartData()).categories = ["May", "June", "July"]
    data.add_series("Trips", (10.5, None, 20))
    second.shapes.add_chart(XL_CHART_TYPE.LINE, 0, 0, 99, 99, data)
    deck.save(saved)
    assert passages("a.pptx", saved.getvalue()) == [
        "[a.pptx/slide 1]\nFares\nPaid on board.\nCash only.",
        "[a.pptx/slide 2]\nTo: Isle; Fare: 9",
        "[a.pptx/slide 2]\nTrips; May: 10.5; July: 20",
    ]


async def test_a_model_that_can_search_is_shown_each_file_that_fits():
    search = tool(lambda query: "", name="search_documents", description="Search.")
    files = File("long.txt", b"It is blue. " * 900), File("fares.txt", b"The fare is 9.")
    task = new_task("What is the fare?", *files, model_context=2000)
    model = ScriptedModel("9", "9")
    await think(task, model, tools=[search])
    assert model.requests[0].messages[-1].text == (
        "[fares.txt]\nThe fare is 9.\n\n"
        "[Too long to show here, and left out: long.txt. Use search_documents.]\n\n"
        "What is the fare?\n\n(Attached file: long.txt)\n\n(Attached file: fares.txt)"
    )
    assert "Too long to show the model whole: long.txt" in (await reported(task))[0]
    await think(task, model, tools=[search], question="Only this.")
    assert model.requests[1].messages[-1].text == "Only this."


async def test_an_agents_file_offers_the_tools_it_lists_and_its_model_is_briefed(tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/fares.csv").write_text("To,Fare\nIsle,9\nRock,4\n")
    keys = "name: a, description: b, instructions: c, documents: docs"
    (tmp_path / "a.yaml").write_text(f"{{{keys}, tools: [read_document, query_tables]}}")
    model = ScriptedModel("Yes.", "Yes.")
    with (
        model.serve() as env,
        Served(str(tmp_path / "a.yaml"), home=tmp_path, env=env, args=["--no-auth"]) as served,
    ):
        files = attachment("a.txt", "The fare was 7."), attachment("b.bin", bytes(range(256)))
        await Rpc(served.url).send({"text": "Was it 7?"}, *files, contextId="c")
        await Rpc(served.url).send({"text": "Sure?"}, contextId="c")
    for request in model.requests:
        names = [each.name for each in request.tools]
        assert names == ["search_documents", "read_document", "query_tables"]
        assert (
            "Documents: fares.csv (1 part).\nAttached files: a.txt (1 part).\n"
            "Could not be read: b.bin (it is not text)."
        ) in request.messages[0].text
        assert request.messages[-1].text.startswith("[a.txt]\nThe fare was 7.")
    assert len(model.requests) == 2
