"""Attached tables as the inputs of a plan."""

import base64
import json

import pytest

from support.stage import admin_token, step, unique
from support.wire import Rpc, RpcError, progress, state, text


def table(content, name="export.csv"):
    return {"raw": base64.b64encode(content.encode()).decode(), "filename": name}


def over(kind, input, **inputs):
    each = step("a", input, for_each="{{ inputs.tickets }}")
    return {"data": {"plan": {"inputs": {"tickets": {"type": kind}, **inputs}, "steps": [each]}}}


@pytest.mark.parametrize(("kind", "goal"), [("rows", "Pay these"), ("list", "")])
async def test_each_row_is_an_item_and_no_agent_gets_the_file(stage, kind, goal):
    tag = unique()
    file = table("Refunds\n\nId;Amount\nT1;20,50\nT2;400\n")
    task = await stage.rpc.send(goal, file, over(kind, f"say {tag} {{{{ item }}}}"))
    assert text(task).split("\n") == [
        f'{tag} {{"id": "T1", "amount": 20.5}}',
        f'{tag} {{"id": "T2", "amount": 400}}',
    ]
    assert [len(call["parts"]) for call in stage.calls(tag)] == [1, 1]
    assert progress(task, "note")[0]["text"] == "The input tickets is the 2 rows of export.csv."


async def test_the_goal_fills_a_list_before_a_table_does(stage):
    task = await stage.rpc.send("a, b", table("id\nT1\n"), over("list", "say {{ item }}"))
    assert text(task) == "a\nb"


async def test_several_tables_are_told_apart_by_name(stage):
    say = "say {{ inputs.title }} {{ item.id }} {{ inputs.staff.0.id }}"
    files = table("id\nAnn\n", "Staff.csv"), table("id\nT1\n", "tickets.csv")
    run = over("rows", say, staff={"type": "rows"}, title="")
    assert text(await stage.rpc.send("March", *files, run)) == "March T1 Ann"


async def test_a_served_workflow_takes_a_table(stage):
    path = stage.folder / "rows.yaml"
    path.write_text(json.dumps(over("rows", "say {{ item.id }}")["data"]["plan"]))
    served = stage.serve(path).wait_ready()
    rpc = Rpc(served.url, token=admin_token(stage.home, served.url))
    assert text(await rpc.send(table("id\nT1\nT2\n"))) == "T1\nT2"
    served.close()


async def test_a_retry_has_the_same_rows(stage):
    tag = unique()
    file = table(f"do\nsay {tag}\nfail 1 {tag}\n")
    task = await stage.rpc.send(file, over("rows", "{{ item.do }}"))
    assert state(task) == "failed"
    task = await stage.rpc.send({"data": {"retry": task["id"]}})
    assert text(task) == f"{tag}\nworked on try 2"
    assert [len(call["parts"]) for call in stage.calls(tag)] == [1, 1, 1]


@pytest.mark.parametrize(
    ("sent", "cause"),
    [
        (table("id,sum\nT1,5\n"), "'tickets': in export.csv, there is no column 'amount'"),
        ("Pay these", "'tickets' must be a JSON list, or an attached CSV file or workbook"),
    ],
    ids=["a column", "no table"],
)
async def test_a_run_that_lacks_its_rows_is_refused(stage, sent, cause):
    with pytest.raises(RpcError, match=cause):
        await stage.rpc.send(sent, over("rows", "say {{ item.amount }}"))
