"""A table's rows as the items of a plan."""

import io
import re

import openpyxl
import pytest

from deputize.protocol import File
from deputize.tools.tables.items import read_items

TICKETS = [{"id": "T1", "amount": 20}, {"id": "T2", "amount": 1250.5}, {"id": "T3", "amount": 90}]


def read(*files, fields=("id", "amount")):
    files = [File("export.csv", f.encode()) if isinstance(f, str) else f for f in files]
    return read_items("tickets", files, fields, 5)


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(saved := io.BytesIO())
    return File("export.xlsx", saved.getvalue())


ROWS = [["id", "amount"], *([*each.values()] for each in TICKETS)]


@pytest.mark.parametrize(
    "file",
    [
        "id,amount\nT1,20\nT2,1250.5\nT3,90\n",
        "```csv\nid,amount\nT1,20\nT2,1250.5\nT3,90\n```\n",
        "Refunds for March\n\nID;Amount (€)\r\nT1;20,00\r\nT2;1.250,50\r\n\r\nT3;90\r\n",
        'id,amount\nT1,$20\nT2,"$1,250.50"\nT3,$90\nTotal,"$1,360.50"\n',
        "id\tamount\nT1\t20 EUR\nT2\t1 250,50 EUR\nT3\t90 EUR\n\t1 360,50 EUR\n",
        workbook(Notes=[["Ask Ann first"]], March=[["Refunds"], [], *ROWS]),
        workbook(Old=ROWS[:2], Tickets=ROWS),
    ],
)
def test_the_ways_to_write_a_table_give_the_same_items(file):
    assert read(file).records == TICKETS


def test_what_is_left_out_is_said():
    assert read("id,amount\nT1,20\nT2,30\nT3,90\nSum,140\n").notes == [
        "The input tickets is the 3 rows of export.csv.",
        "In export.csv, line 5 (Sum, 140) is a total and is left out.",
    ]


def test_a_ticket_that_equals_the_sum_of_the_others_is_kept():
    assert len(read("id,amount\nT1,10\nT2,20\nT3,30\nT4,60\n").records) == 4


@pytest.mark.parametrize("ids", [["1.10", "1.1"], ["12E3", "7"], ["1.250", "2.500"]])
def test_an_id_that_looks_like_a_number_is_not_rewritten(ids):
    table = "Order ID,amount\n" + "".join(f"{each},5\n" for each in ids)
    assert [each["order_id"] for each in read(table, fields=["amount"]).records] == ids


def test_what_could_be_misread_stays_as_it_is_written():
    table = (
        "Order,zip,amount,weight,due,sent\n"
        "1001,01234,20,5 kg,01/02/2024,31.01.2024\n"
        "1002,20095,n/a,7 kg,03/02/2024,\n"
    )
    first, second = (list(each.values()) for each in read(table, fields=["order"]).records)
    assert first == [1001, "01234", 20, "5 kg", "01/02/2024", "2024-01-31"]
    assert second == [1002, "20095", "n/a", "7 kg", "03/02/2024", None]


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("id;amount\nT1;20\nT2;1.250\n", "'1.250' on line 3 may be 1.250 or 1250"),
        (
            "id,amount\nT1,20\nT2,19,99\nT3,5\n",
            "line 3 (T2, 19, 99) has more cells than the header",
        ),
        ("id,amount\nAnn,10\nBo,20\nCy,30\nDi,60\n", "line 5 (Di, 60) may be a total"),
        ("id,amuont\nT1,20\n", "no column 'amount' (did you mean 'amuont'?), only id, amuont"),
        ("T1,20\nT2,30\n", "line 1 (T1, 20) is no header"),
        ("id,amount\n" + "T1,0\n" * 6, "more than 5 rows"),
        ("id,amount\n" + "T1,0\n" * 600, "more than 5 rows"),
        ("", "export.csv cannot be read: it is empty"),
        (File("a.csv", url="http://127.0.0.1/a.csv"), "sent as an address"),
        (workbook(A=ROWS, B=ROWS), "any of export.xlsx (sheet A), export.xlsx (sheet B)"),
        (workbook(A=[*ROWS, ["T4", "=B2*2"]]), "line 5 has an error or a formula with no saved"),
    ],
    ids=lambda each: each[:30] if isinstance(each, str) else "",
)
def test_a_table_that_could_be_taken_in_two_ways_is_refused(file, cause):
    with pytest.raises(ValueError, match=re.escape(cause)):
        read(file)
