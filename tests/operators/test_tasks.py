"""Listing and searching one's own tasks, and an operator's reach into everyone's."""

import asyncio
import json
from datetime import datetime
from urllib.parse import quote

import pytest

from deputize.auth.caller import ADMIN, AGENTS, OPERATE, READ, RUN
from deputize.errors import ConfigError, RefusedError
from support.stage import plan, step, unique
from support.team import Member, read
from support.wire import Rpc, RpcError, eventually, reason, state

SAY = plan(step("a", "say done"))


async def found(member, path="/api/me/tasks", **params):
    return [row["id"] for row in (await read(member, path, **params))["tasks"]]


async def test_who_may_see_and_cancel_a_task(stage):
    owner = Member(stage)
    hop = stage.keys.token(stage.url, sub=owner.id, act={"sub": "orchestrator"})
    # In its own list, over A2A; then everyone's list, the task, the usage and a cancel.
    table = {
        "its owner": (owner, (True, True), 403),
        "an agent acting for the owner": (Rpc(stage.url, token=hop), (True, True), 403),
        "another client": (Member(stage, scopes=(RUN, READ, AGENTS)), (False, False), 403),
        "an approver": (Member(stage, roles=("managers", OPERATE)), (False, False), 403),
        "an operator": (Member(stage, scopes=(RUN, READ, OPERATE)), (False, False), 200),
        "an administrator": (Member(stage, scopes=(ADMIN,)), (False, False), 200),
    }
    for who, (rpc, private, status) in table.items():
        task = (await owner.send("", plan(step("a", "ask Well?"))))["id"]
        over_a2a = (await rpc.http.get(f"/tasks/{task}")).is_success
        assert (task in await found(rpc), over_a2a) == private, who
        assert (task in (await rpc.http.get("/api/me/conversations")).text) == private[0], who
        assert await found(rpc, caller=owner.name, q=task) == [task] * private[0], who
        if not over_a2a:
            for attempt in (rpc.call("CancelTask", id=task), rpc.send("Yes", taskId=task)):
                with pytest.raises(RpcError, match="-32001"):
                    await attempt
        for path in ("/api/tasks", f"/api/tasks/{task}", "/api/usage"):
            assert (await rpc.http.get(path)).status_code == status, (who, path)
        assert (await rpc.http.post(f"/api/tasks/{task}/cancel")).status_code == status, who
        assert (state(await owner.get(task)) == "canceled") == (status == 200), who


async def test_an_operator_sees_why_a_run_failed_and_each_read_is_audited(stage):
    maria, operator = Member(stage), Member(stage, scopes=(OPERATE,))
    await maria.send("Fine", SAY)
    failed = await maria.send("Refund the secret order", plan(step("pay", f"fail 1 {unique()}")))
    page = await read(operator, "/api/tasks", caller=maria.name, state="failed", q="")
    [row] = page["tasks"]
    assert (row["id"], row["caller"], row["caller_id"]) == (failed["id"], maria.name, maria.id)
    assert (row["title"], row["reason"]) == ("Refund the secret order", reason(failed))
    assert await found(operator, "/api/tasks", caller=maria.id, q="secret broke") == [row["id"]]
    shown = await read(operator, f"/api/tasks/{row['id']}")
    assert (shown["metadata"]["caller"], shown["status"]) == (maria.name, failed["status"])
    await read(operator, "/api/usage")

    entries = (await read(stage.rpc, "/api/audit", subject=operator.id))["entries"][1:]
    assert [(each["event"], each.get("of"), each.get("task")) for each in entries] == [
        ("task.listed", maria.name, None),
        ("task.listed", maria.id, None),
        ("task.read", maria.id, row["id"]),
        ("usage.read", None, None),
    ]
    assert "secret" not in json.dumps(entries)


async def test_a_row_names_the_roles_that_a_task_waits_for_unless_its_caller_is_asked_too(stage):
    maria, pay = Member(stage), step("pay", "say 250", approver="managers")
    await maria.send("", plan(pay))
    await maria.send("", plan(pay, step("day", "ask Which day?")))
    await maria.send("", SAY)
    rows = (await read(maria, "/api/me/tasks"))["tasks"]
    assert [row["waits_for"] for row in rows] == [[], [], ["managers"]]


async def test_an_operators_cancel_stops_the_agents_task_and_tells_the_owner(stage):
    maria, operator, tag = Member(stage), Member(stage, scopes=(OPERATE,)), unique()
    task = await maria.start("", plan(step("a", f"hold {tag}")))
    remote = (await stage.called(tag))["task"]
    assert state((await operator.http.post(f"/api/tasks/{task}/cancel")).json()) == "canceled"
    assert reason(await maria.get(task)) == "An operator canceled the task."
    token = maria.sign_in(resource=stage.puppet.url).json()["access_token"]
    await Rpc(stage.puppet.url, token=token).until(remote, "canceled")
    assert (await operator.http.post(f"/api/tasks/{task}/cancel")).status_code == 409
    for absent in ("none", quote("\0")):
        assert (await operator.http.get(f"/api/tasks/{absent}")).status_code == 404
        assert (await operator.http.post(f"/api/tasks/{absent}/cancel")).status_code == 404


async def test_search_finds_parts_of_words_and_ids_in_any_script(stage):
    member = Member(stage)
    goals = {
        "Crème brûlée in Łódź and Tromsø": ["creme", "BRULEE lodz", "romso", "ûlé"],
        "Die Straße in İSTANBUL": ["strasse", "straße istanb"],
        "Погода в Москве, ещё раз": ["МОСКВ", "еще"],
        "Ο καιρός στην Αθήνα": ["αθηνα", "ΚΑΙΡΟΣ"],
        "東京の天気予報とﾊﾞｽ": ["天気", "バス", "京"],
        "서울의 날씨 กรุงเทพมหานคร दिल्ली": ["서울", "เทพ", "दिल्"],
        "مَدْرَسَة שָׁלוֹם Hà Nội đẹp": ["مدرسة", "שלום", "ha noi dep"],
        "100% of a_b \\ it’s\0nul": ["%", "a_b", "\\", "it's", "s\0nul"],
        "A long goal " + "x" * 100_000: ["long goal"],
    }
    tasks = await asyncio.gather(*(member.send(goal, SAY) for goal in goals))
    for task, queries in zip(tasks, goals.values(), strict=True):
        ids = [task["id"], task["id"][:8].upper(), task["id"][-12:], task["contextId"]]
        for query in [*queries, *(ids if task is tasks[0] else ())]:
            assert await found(member, q=query) == [task["id"]], query
    for nothing in ("creme strasse", "1_0", "-", "ハス"):
        assert await found(member, q=nothing) == []

    file = {"raw": "", "filename": "März.csv", "mediaType": "text/csv"}
    task = await member.send("", plan(step("first", "say Zanzibar")), file)
    for query in ("marz", "zanzi", "first"):
        [row] = (await read(member, "/api/me/tasks", q=query))["tasks"]
        assert (row["id"], row["title"]) == (task["id"], "Plan: first")


async def test_a_running_task_is_listed_at_once_and_its_row_follows_it(stage):
    member, tag = Member(stage), unique()
    task = await member.start("Slow", plan(step("a", f"spend-then 1 hold {tag}")))
    assert await found(member, q="slow", state="submitted,working") == [task]
    assert await found(member, q="released") == []
    stage.release(tag)
    await eventually(lambda: found(member, q="released"))
    [row] = (await read(member, "/api/me/tasks"))["tasks"]
    assert (row["state"], row["tokens"], row["cost"]) == ("completed", 100, 0.25)


async def test_conversations_are_one_row_each_and_pages_have_no_gaps(stage):
    member = Member(stage)
    first = [await member.send(f"Topic {number}", SAY) for number in range(3)]
    context = first[0]["contextId"]
    waiting = await member.send("More", plan(step("a", "ask Well?")), contextId=context)
    last = await member.send("Again", SAY, contextId=context)

    async def rows(**params):
        page = await read(member, "/api/me/conversations", **params)
        listed = [(row["title"], row["tasks"], row["task"]["id"]) for row in page["conversations"]]
        return listed, page["next"]

    top, cursor = await rows(limit=2)
    assert top == [("Topic 0", 3, last["id"]), ("Topic 2", 1, first[2]["id"])]
    await member.send("A later one", SAY)
    assert await rows(limit=2, cursor=cursor) == ([("Topic 1", 1, first[1]["id"])], None)
    assert await rows(state="input-required") == ([("Topic 0", 3, waiting["id"])], None)
    assert await rows(q="topic 0") == ([("Topic 0", 3, first[0]["id"])], None)
    assert await found(member, context=context) == [last["id"], waiting["id"], first[0]["id"]]


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("/api/tasks?state=faild", "did you mean 'failed'"),
        ("/api/tasks?cursor=bm8", "earlier page"),
        ("/api/me/tasks?limit=201", "limit"),
        ("/api/me/conversations?q=" + "a+" * 33, "32 words"),
        ("/api/me/tasks?q=" + "a" * 1001, "1000 characters"),
        ("/api/usage?by=week", "'caller', 'agent' or 'day'"),
        ("/api/usage?since=2026-02-01&until=2026-01-01", "later than"),
    ],
    ids=lambda text: text[:30],
)
async def test_a_bad_query_is_refused_with_its_cause(stage, path, cause):
    response = await stage.rpc.http.get(path)
    assert response.status_code == 422
    assert cause in response.json()["error"]["message"]


def test_the_commands_list_show_and_cancel_anyones_task(stage, command):
    maria, operator = Member(stage), Member(stage, scopes=(OPERATE,))

    async def prepare():
        failed = await maria.send("Pay \x1b[2J", plan(step("a", f"fail 1 {unique()}")))
        return failed["id"], (await maria.send("Café", plan(step("a", "ask Well?"))))["id"]

    failed, waiting = asyncio.run(prepare())
    _, first, second = command(operator, "tasks", "list", "--all", "--limit", "2").splitlines()
    assert first.split()[:3] == [waiting, maria.name, "input-required"]
    assert "Pay \\x1b[2J" in second and "broke on try 1" in second
    [row] = json.loads(command(maria, "tasks", "list", "--search", "cafe", "--json"))["tasks"]
    plain = json.loads(command(maria, "tasks", "list", "--json"))["tasks"][0]
    del plain["status"]["message"]
    for each in (row, plain):
        each["status"]["timestamp"] = datetime.fromisoformat(each["status"]["timestamp"])
    assert row | {"metadata": {}} == plain | {"metadata": {}} and row["id"] == waiting
    assert (row["metadata"]["goal"], row["metadata"]["caller"]) == ("Café", maria.name)
    assert f"Caller   {maria.name}\n" in command(operator, "tasks", "show", failed[:8])
    with pytest.raises(ConfigError, match="There is no task"):
        command(Member(stage), "tasks", "show", failed)
    with pytest.raises(RefusedError, match=OPERATE):
        command(maria, "tasks", "list", "--all")
    assert command(operator, "tasks", "cancel", waiting[:8]) == f"Canceled task {waiting}.\n"
    assert json.loads(command(maria, "tasks", "list", "--state", "canceled", "--json"))["tasks"]
