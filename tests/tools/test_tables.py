import csv
import io
import time
from datetime import date, datetime
from decimal import Decimal

import duckdb
import openpyxl
import pytest

from deputize import File
from deputize.testing import served
from deputize.tools.tables.names import sql_name
from deputize.tools.tables.query import describe, run_query
from deputize.tools.tables.records import read_tables

CLEAN = """day,region,amount
2024-01-05,North,1200.50
2024-01-19,South,80.10
2024-02-03,North,20.20
"""
ROWS = [
    ["Day", "Region", "Amount"],
    [date(2024, 1, 5), "North", 1200.5],
    [date(2024, 1, 19), "South", 80.1],
    [date(2024, 2, 3), "North", 20.2],
]
RECORDS = [{"day": d, "region": r, "amount": Decimal(str(a))} for d, r, a in ROWS[1:]]
ANALYST = """
from deputize import Agent, Tables

tables = Tables("docs")

async def query(task, toolbox):
    if not toolbox.tools:
        return await tables.briefing(task) + "no tool"
    found = await toolbox.call("query_tables", {"sql": task.text})
    return await tables.briefing(task) + "\\n" + found.result

agent = Agent(query, name="analyst", tools=[tables])
"""


def workbook(merge=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cells in merge:
            sheet.merge_cells(cells)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def table(content):
    name, raw = ("a.csv", content.encode()) if isinstance(content, str) else ("a.xlsx", content)
    [found] = read_tables(name, raw)
    return found


def records(found):
    return [found.record(at) for at in range(len(found))]


def column(*cells):
    csv.writer(text := io.StringIO()).writerows([("k", "x"), *(("a", each) for each in cells)])
    return table(text.getvalue()).columns[1]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", "\t").replace("\n", "\r\n"),
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
        "Sales, first quarter\nMade on:,2024-04-01\n\n" + CLEAN,
        "Sales,,\n,,\n" + CLEAN.replace("\n2", "\n,,\n2") + "\nSource: the ledger\n",
        CLEAN + "Celkem,,1300.80\n",
        CLEAN + "\n,合计,1300.80\n,平均,433.60\n",
        CLEAN.replace("amount\n", "amount\n,Итого,1300.80\n"),
        CLEAN.replace("80.10\n", "80.10\n,Jan,1280.60\n") + ",Feb,20.20\n,All,1300.80\n",
        CLEAN.replace("80.10\n", "80.10\nday,region,amount\n"),
        "Day;Region;Amount\n5.1.2024;North;1.200,50 €\n19.1.2024;South;80,10 €\n"
        "3.2.2024;North;20,20 €\nSumme;;1.300,80 €\n",
        'day,region,amount\n1/5/24,North,"$1,200.50"\n1/19/24,South,$80.10\n2/3/24,North,$20.20\n',
        CLEAN.replace("amount\n", "amount\n,,EUR\n"),
        CLEAN.replace("80.10", "80.099999999999994").replace("South", "Ｓｏｕｔｈ\u00a0"),
        pytest.param(workbook(one=ROWS, empty=[]), id="workbook"),
        pytest.param(
            workbook(one=[["Sales"], [], *([None, *r] for r in ROWS), [None, "Σ", None, 1300.8]]),
            id="workbook with a title and a total",
        ),
    ],
)
def test_an_untidy_file_gives_the_records_of_a_clean_one(content):
    found = table(content)
    assert records(found) == RECORDS
    assert [doubt for each in found.columns for doubt in each.doubts] == []


@pytest.mark.parametrize(
    ("cells", "values", "unit"),
    [
        (["1,234", "5,5"], ["1.234", "5.5"], ""),
        (["1,234", "1,234,567"], ["1234", "1234567"], ""),
        (["0.125", "1.500"], ["0.125", "1.5"], ""),
        (["1\u202f234,50 Kč", "−2 Kč", "7,- Kč"], ["1234.5", "-2", "7"], "Kč"),
        (["CHF 1'234.50", "CHF 3"], ["1234.5", "3"], "CHF"),
        (["($12.00)", "-$1", "$-2", "$3.5"], ["-12", "-1", "-2", "3.5"], "$"),
        (["₹12,34,567.50", "5-"], ["1234567.5", "-5"], "₹"),
        (["１２円", "3円"], ["12", "3"], "円"),
        (["12%", "1.5e2%", "0"], ["12", "150", "0"], "%"),
    ],
)
def test_numbers(cells, values, unit):
    found = column(*cells)
    assert (found.values, found.unit, found.doubts) == (list(map(Decimal, values)), unit, [])


@pytest.mark.parametrize(
    "cell",
    [
        *("31. 1. 2024", "31/01/2024", "1/31/24", "2024/1/31", "31-Jan-24", "January 31st, 2024"),
        *("31 janvier 2024", "31. ledna 2024", "31 января 2024 г.", "31 de enero de 2024"),
        *("2024年1月31日", "2024년 1월 31일", "Wednesday, Jan 31, 2024"),
    ],
)
def test_dates(cell):
    assert column(cell).values == [date(2024, 1, 31)]


def test_one_column_shows_how_to_read_another():
    found = table("n;price;sent;paid\n1.500;2,5;1/2/2024;1/31/2024\n")
    assert list(found.record(0).values()) == [1500, 2.5, date(2024, 1, 2), date(2024, 1, 31)]
    assert not any(each.doubts for each in found.columns)


def test_times():
    values = column("1/31/2024 1:05 PM", "2024-01-31T14:05:00+01:00").values
    assert values == [datetime.fromisoformat("2024-01-31 13:05")] * 2


@pytest.mark.parametrize(
    "cells",
    [["007", "120"], ["+420 123 456 789"], ["A1", "A2"], ["12B", "14B"], ["SKU 12"], ["1.2.10"]],
)
def test_codes_stay_as_written(cells):
    assert column(*cells).values == cells


@pytest.mark.parametrize(
    ("content", "doubt"),
    [
        ("k,x\na,1.234\nb,5\n", "'1.234' on line 2 was read as 1.234, but may be 1234. If so, mul"),
        ("k,x\na,01/02/2024\n", "line 2 was read as 2024-02-01, but may be 2024-01-02. If so, use"),
        ("k,x\na,1\nb,about 5\nc,7\n", "'about 5' on line 3 is no number and is NULL. x_text has"),
        ("k,x\na,$1\nb,€2\n", "'$1' on line 2 and '€2' on line 3 differ in unit"),
        ("k,x\na,1\nb,2\nc,3\n", "line 4 (c, 3) is counted, but may be a total"),
        ("k,j,x\na,a,1\nb,b,2\nc,c,4\nAll,,9\n", "line 5 (All, 9) is counted, but may be a total"),
        ("k,x\na,1\nb,2\nc,4\nAll,7\n", "line 5 (All, 7) sums other rows, so it is left out"),
        ("k,x\na,10\nb,25\nc,52\nAll,85\n", "line 5 (All, 85) is counted, but may be a total"),
        ("x\n100\n250\n40\n390\n", "line 5 (390) is counted, but may be a total"),
        ("k,n,x\na,1,100\nAll,,100\n", "line 3 (All, 100) is counted, but may be a total"),
        ("k,x\na,10\nb,25\nc,4\nAll,39\nMean,13\n", "line 5 (All, 39) is counted, but may be"),
        ("k,x\na,1\nb,4\nAB,5\nc,7\nC,7\nd,2\ne,6\nDE,8\n", "(AB, 5), like 2 more, is counted"),
        ("k,x\na,10\nb,25\nc,5\nNet,40\nTax,8\nDue,48\n", "(Net, 40), like 1 more, sums other"),
        ("k;x\na;1,5 Mio\nb;900000\n", "'1,5 Mio' on line 2 has a unit that '900000' on line 3"),
        ("k,x\na,1\nb,1,200\nc,7\n", "line 3 (b, 1, 200) has more cells than the header"),
        pytest.param(
            workbook(one=[["k", "x"], ["a", 1], ["b", "=B2*2"], ["c", "#DIV/0!"], ["d", 5]]),
            "line 3 has an error or a formula with no saved result, so it is NULL, like 1 more",
            id="formulas",
        ),
    ],
)
async def test_a_doubt_is_in_the_briefing_and_in_the_result(content, doubt):
    found = table(content)
    assert doubt in describe("t", found)
    assert doubt in await run_query("SELECT max(x) FROM t", {"t": found})


async def test_a_doubt_about_a_column_comes_only_with_that_column():
    tables = {"t": table("k,x\na,1.234\n")}
    assert await run_query("SELECT count(*) AS n FROM t", tables) == "n\n1"
    assert "may be 1234" in await run_query("SELECT * FROM t", tables)


@pytest.mark.parametrize(
    ("content", "names", "count"),
    [
        ("Sales\nCountry,2023,2024\nPeru,5,6\n", "country _2023 _2024", 1),
        ("Peru,5,6\nChad,7,9\n", "column_1 column_2 column_3", 2),
        (
            ",Order,Cena (Kč),数量,मूल्य,Order\n0,a,1,2,3,b\n",
            "column_1 order_ cena_kč 数量 मूल्य order__2",
            1,
        ),
        ("Staff\nname,town\nAnn,Brno\nBo,Oslo\n", "name town", 2),
        ("amount\n1,5\n2,25\n", "amount", 2),
        ("a,b\n", "a b", 0),
        ("k,n,x\n,-,$\na,1,2\n", "k n x", 1),
        ("k,x\na,n/a\nb,1\nc,2\n", "k x x_text", 3),
        ("k,j,x\na,a,1\nb,b,2\nc,c,8\nd,,4\nAll,,15\n", "k j x", 4),
        ("id,j,x\n1,a,10\n2,b,7\n3,,4\n", "id j x", 3),
        ("k,x\na,1\nb,2\nc,3\nd,5\ne,8\n", "k x", 5),
        ("k,x\na,0\nb,1\nc,0\nd,1\ne,0\nf,1\ng,0\nh,1\n", "k x", 8),
        ("k,x\na,0\nb,1\nc,1\nd,1\ne,0\nf,1\n", "k x", 6),
        ("k,x\na,1\nb,2\nAB,3\nc,4\nd,5\nCD,9\nAll,12\n", "k x", 4),
    ],
)
async def test_headers_and_rows(content, names, count):
    found = table(content)
    assert ([each.name for each in found.columns], len(found)) == (names.split(), count)
    assert await run_query(f"SELECT {', '.join(names.split())} FROM t", {"t": found})


def test_no_name_is_a_word_that_duckdb_reserves():
    reserved = "FROM duckdb_keywords() WHERE keyword_category IN ('reserved', 'type_function')"
    words = [row[0] for row in duckdb.sql(reserved).fetchall()]
    assert [word for word in words if sql_name(word, (), "") == word] == []


def test_a_label_that_is_merged_down_is_in_each_row():
    found = table(workbook(["A2:A3"], one=[["k", "x"], ["a", 1], [None, 5], ["b", 2]]))
    assert found.columns[0].values == ["a", "a", "b"]


@pytest.mark.parametrize(
    ("name", "raw", "why"),
    [
        ("a.csv", b"\n,,\n", "it is empty"),
        ("a.csv", bytes(range(256)), "it is not text"),
        ("a.csv", b'k,x\n"a,1\nb,2\n', "line 2 has a quotation mark that is not closed"),
        ("a.xlsx", b"k,x\n", "it is damaged"),
        ("a.xlsx", workbook(one=ROWS)[:-40], "it is damaged"),
        ("a.xlsx", workbook(one=[["k"], *[[]] * 999, {"XFD": 1}]), "more than 2,000,000 cells"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_file_that_cannot_be_read_says_why(name, raw, why):
    with pytest.raises(ValueError, match=why):
        read_tables(name, raw)


async def test_a_large_workbook_is_summed_exactly_and_joined():
    cents = [n * 7919 % 100_000 for n in range(5000)]
    sales = [["Id", "Shop", "Amount"], *([n, n % 2, c / 100] for n, c in enumerate(cents))]
    raw = workbook(sales=sales, shops=[["Shop", "Town"], [0, "Brno"], [1, "Oslo"]])
    started = time.process_time()
    tables = {each.sheet: each for each in read_tables("a.xlsx", raw)}
    assert time.process_time() - started < 3
    sql = "SELECT town, sum(amount) AS s FROM sales JOIN shops USING (shop) GROUP BY 1 ORDER BY 1"
    even, odd = (Decimal(sum(cents[n::2])).scaleb(-2) for n in (0, 1))
    assert await run_query(sql, tables) == f"town | s\nBrno | {even}\nOslo | {odd}"
    *rows, last = (await run_query("SELECT id FROM sales ORDER BY id", tables)).split("\n")
    assert rows == ["id", *map(str, range(50))]
    assert "OFFSET 50" in last


@pytest.mark.parametrize(
    ("sql", "why"),
    [
        ("SELECT price FROM t", r"(?s)price.*t\(day DATE, region TEXT, amount DECIMAL\)"),
        ("SELECT * FROM sales", "Tables: t"),
        ("SELEC 1", "syntax error"),
        ("DELETE FROM t", "one SELECT"),
        ("SELECT 1; SELECT 2", "one SELECT"),
        ("", "one SELECT"),
        ("COPY t TO '{folder}/out.csv'", "one SELECT"),
        ("SELECT * FROM read_csv('{folder}/other.csv')", "out of reach"),
        ("SELECT * FROM glob('{folder}/*')", "out of reach"),
        ("SELECT len(range(1000000000))", "memory"),
    ],
)
async def test_a_bad_query_says_what_to_mend(tmp_path, sql, why):
    (tmp_path / "other.csv").write_text("secret\n1\n")
    with pytest.raises(ValueError, match=why):
        await run_query(sql.format(folder=tmp_path), {"t": table(CLEAN)})
    assert not (tmp_path / "out.csv").exists()


async def test_an_endless_query_is_stopped():
    with pytest.raises(ValueError, match="ran for over 1 seconds"):
        await run_query("SELECT sum(hash(range)) FROM range(1000000000000)", {}, seconds=1)


async def test_an_agent_queries_its_folder_and_the_files_of_a_conversation(tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "analyst.py").write_text(ANALYST)
    sql = "SELECT boss, sum(amount) AS s FROM q1_sales JOIN regions USING (region) GROUP BY 1"
    async with served("analyst:agent", cwd=tmp_path) as client:
        assert (await client.run(sql)).answer == "no tool"

        (tmp_path / "docs/regions.tsv").write_text("Region\tBoss\nNorth\tAnn\n")
        files = [File("Q1 sales.xlsx", workbook(one=ROWS)), File("bad.xlsx", b"?")]
        first = await client.run(sql, files=files)
        assert first.answer.split("\n") == [
            "Tables for query_tables, each with its first rows:",
            "q1_sales (Q1 sales.xlsx, 3 rows): day DATE, region TEXT, amount DECIMAL",
            "2024-01-05 | North | 1200.5",
            "2024-01-19 | South | 80.1",
            "regions (regions.tsv, 1 rows): region TEXT, boss TEXT",
            "North | Ann",
            "Not read as tables: bad.xlsx (it is damaged, has a password or is not an XLSX "
            "workbook).",
            "boss | s",
            "Ann | 1220.7",
        ]

        (tmp_path / "docs/regions.tsv").write_text("Region\tBoss\nSouth\tBo\n")
        assert (await client.run(sql, context=first.context_id)).answer.endswith("Bo | 80.1")
        assert "q1_sales does not exist" in (await client.run(sql)).answer
        assert "boss | VARCHAR" in (await client.run("DESCRIBE regions")).answer
