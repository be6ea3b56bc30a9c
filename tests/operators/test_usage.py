"""Usage: every run is counted, and nothing twice."""

import asyncio
import csv
import io
import json
from contextlib import closing
from datetime import UTC, datetime

import pytest

from deputize.auth.caller import OPERATE
from deputize.schemas.usage import usage_csv
from deputize.storage import Database
from support.stage import plan, step, unique
from support.team import Member, read, usage_of
from support.wire import Rpc, eventually, progress, state


async def holding(member, task, steps):
    async def reached():
        notes = progress(await member.get(task), "note")
        return sum(note["text"] == "holding" for note in notes) >= steps

    await eventually(reached)


async def test_runs_tokens_and_cost_are_added_up_by_caller_agent_and_day(stage):
    member = Member(stage)
    await member.send("", plan(step("a", "spend 1"), step("b", "spend 2", "twin")))
    task = await member.send("", plan(step("a", "spend 4")))
    day = task["status"]["timestamp"][:10]
    columns = ("runs", "model_calls", "input_tokens", "output_tokens", "cost")
    assert await usage_of(member, "caller", *columns) == {member.name: (2, 7, 630, 70, 1.75)}
    assert await usage_of(member, "agent") == {"puppet": (2, 500), "twin": (1, 200)}
    assert await usage_of(member, "day") == {day: (2, 700)}

    asked = {"by": "day,agent", "caller": member.id, "since": day, "until": day}
    report = await read(stage.rpc, "/api/usage", **asked)
    assert [(row["day"], row["agent"]) for row in report["usage"]] == [
        (day, "puppet"),
        (day, "twin"),
    ]
    assert (report["total"]["runs"], report["total"]["tokens"]) == (2, 700)
    for outside in ({"until": "2020-01-01"}, {"since": "2999-01-01"}):
        assert (await read(stage.rpc, "/api/usage", **outside))["usage"] == []


async def test_a_person_is_one_caller_whichever_networks_have_vouched_for_her(stage):
    person = unique()
    for by_way_of in ("", "urn:deputize:outer#"):
        token = stage.keys.token(stage.url, sub=f"{by_way_of}https://idp.test#{person}")
        await Rpc(stage.url, token=token).send("", plan(step("a", "spend 1")))
    [row] = (await read(stage.rpc, "/api/usage", caller=person))["usage"]
    assert (row["caller"], row["caller_id"], row["runs"]) == (person, person, 2)


async def test_runs_are_summarized_only_when_someone_asks_and_then_in_batches(stage):
    member = Member(stage)
    large = plan(*(step(f"s{number}", "say " + "x" * 40_000) for number in range(22)))
    small = plan(step("a", "spend 1"))
    await asyncio.gather(member.send("", large), *(member.send("", small) for _ in range(3)))
    with closing(Database(stage.keys.settings, "orchestrator")) as db, db.transaction() as query:
        written = query.exec_driver_sql(f"SELECT * FROM summaries WHERE caller = '{member.name}'")
        assert written.all() == []
    # Requests that arrive together each find the same tasks due.
    reports = await asyncio.gather(*(usage_of(member) for _ in range(4)))
    assert reports == [{member.name: (4, 300)}] * 4


async def test_a_failed_run_counts_and_its_retry_counts_only_what_it_does(stage):
    member = Member(stage)
    steps = step("a", "spend 1"), step("b", f"spend-then 2 fail 1 {unique()}", "twin", needs=["a"])
    failed = await member.send("", plan(*steps))
    assert await usage_of(member, "caller", "failed", "tokens") == {member.name: (1, 300)}
    for _ in range(2):  # The second leads to the first retry's task.
        assert state(await member.send({"data": {"retry": failed["id"]}})) == "completed"
    assert await usage_of(member, "agent") == {"puppet": (1, 100), "twin": (2, 400)}
    assert await usage_of(member) == {member.name: (2, 500)}


async def test_a_cancelled_run_counts_what_each_unfinished_step_had_used(stage):
    member, tag = Member(stage), unique()
    steps = step("a", f"spend-then 1 hold {tag}"), step("b", f"spend-then 2 hold {tag}", "twin")
    task = await member.start("", plan(*steps))
    await holding(member, task, 2)
    await member.call("CancelTask", id=task)
    assert await usage_of(member, "caller", "canceled", "tokens") == {member.name: (1, 300)}

    async def attributed():
        return await usage_of(member, "agent") == {"puppet": (1, 100), "twin": (1, 200)}

    await eventually(attributed)


async def test_a_run_that_its_budget_stops_counts_what_passed_it(stage):
    member, tag = Member(stage), unique()
    steps = [step(name, f"spend-then 1 hold {tag} {name}") for name in "ab"]
    assert state(await member.send("", plan(*steps, budget={"tokens": 150}))) == "failed"
    assert await usage_of(member, "agent") == {"puppet": (1, 200)}


async def test_a_crash_counts_nothing_twice_and_usage_outlives_tasks_and_clients(stage):
    member, tag, orchestrator = Member(stage), unique(), stage.orchestrator
    waiting = await member.send("", plan(step("a", "spend-then 1 ask Well?")))
    steps = step("a", "spend 2"), step("b", f"spend-then 4 hold {tag}", needs=["a"])
    running = await member.start("", plan(*steps))
    await holding(member, running, 1)
    assert await usage_of(member) == {member.name: (2, 700)}
    unseen = await member.send("", plan(step("a", "spend 8")))

    orchestrator.restart()
    stage.release(tag)
    await member.until(running, "completed")
    await member.send("Yes", taskId=waiting["id"])

    orchestrator.env["DEPUTIZE_RETENTION_DAYS"] = "1e-9"
    orchestrator.restart()

    async def expired():
        return not (await member.call("ListTasks")).get("tasks")

    try:
        await eventually(expired)
    finally:
        del orchestrator.env["DEPUTIZE_RETENTION_DAYS"]
        orchestrator.restart()
    stage.keys.admin.remove_client(member.name)
    assert (await read(stage.rpc, "/api/tasks", q=unseen["id"]))["tasks"] == []
    assert await usage_of(member) == {member.name: (3, 1500)}


def test_the_command_prints_a_table_csv_and_json(stage, command):
    member, operator = Member(stage, f"=Zoë, {unique()}"), Member(stage, scopes=(OPERATE,))
    asyncio.run(member.send("", plan(step("a", "spend 12"))))
    asked = ("usage", "--caller", member.name)
    _, row, total = command(operator, *asked, "--by", "agent").splitlines()
    assert row.split() == ["puppet", "1", "0", "0", "12", "1,080", "120", "$3.0000"]
    assert total.split() == ["(total)", *row.split()[1:]]
    since = ("--since", f"{datetime.now(UTC).year - 1}-01-01")
    assert json.loads(command(operator, *asked, *since, "--json"))["usage"][0]["cost"] == 3

    printed = command(operator, *asked, "--csv")
    [row] = csv.DictReader(io.StringIO(printed.removeprefix("\ufeff")))
    assert (row["caller"], row["tokens"], row["cost"]) == (f"'{member.name}", "1200", "3.0")
    params = {"caller": member.name, "format": "csv"}
    served = asyncio.run(operator.http.get("/api/usage", params=params))
    assert served.text.splitlines() == printed.splitlines()


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("=1+1", "'=1+1"),
        ("+1", "'+1"),
        ("-1", "'-1"),
        ("@SUM(A1)", "'@SUM(A1)"),
        ("\t=1", "' =1"),
        ("＝1", "'＝1"),
        ("a;=1", "a;'=1"),
        ("a\r\n=1", "a  =1"),
        ('night-shift, "東京"', 'night-shift, "東京"'),
    ],
)
def test_no_name_is_a_formula_in_a_spreadsheet(name, cell):
    report = {"by": ["agent"], "usage": [{"agent": name, "runs": 1}], "total": {"runs": 1}}
    rows = csv.reader(io.StringIO(usage_csv(report).decode("utf-8-sig")))
    assert list(rows) == [["agent", "runs"], [cell, "1"]]
