"""The rules of A2A 1.0, on the wire. Numbers are sections of the specification."""

import asyncio
import base64
import json

import pytest

from support.subject import HOSTING, Subject
from support.wire import Rpc, RpcError, artifact, message, questions, reason, state, text


async def code_of(call):
    with pytest.raises(RpcError) as refused:
        await call
    return refused.value.code


async def collect(stream):
    return [event async for event in stream]


def kinds(events):
    return [next(iter(event)) for event in events]


async def test_a_stream_starts_with_a_task_and_closes_at_a_terminal_state(agent):
    events = await collect(agent.rpc.stream("SendStreamingMessage", message=message("say hi")))
    assert kinds(events) == ["task", "statusUpdate", "artifactUpdate", "statusUpdate"]
    assert state(events[0]["task"]) == "submitted"
    assert state(events[-1]["statusUpdate"]) == "completed"


async def test_results_are_artifacts_and_not_status_messages(agent):
    task = await agent.rpc.send("say hi")
    assert (text(task), "message" in task["status"]) == ("hi", False)


@pytest.mark.parametrize(
    ("sent", "ends"),
    [
        ("say x", "completed"),
        ("fail no stock", "failed"),
        ("reject not mine", "rejected"),
        ("ask first", "input-required"),
        ("sign-in", "auth-required"),
    ],
)
async def test_a_blocking_send_waits_for_a_terminal_or_interrupted_state(agent, sent, ends):
    assert state(await agent.rpc.send(sent)) == ends


async def test_a_streaming_follow_up_starts_with_the_task(agent, tag):
    task = await agent.rpc.send(f"ask {tag}")
    reply = message("red", taskId=task["id"])
    events = await collect(agent.rpc.stream("SendStreamingMessage", message=reply))
    assert kinds(events)[0] == "task"
    assert events[0]["task"]["history"][-1]["messageId"] == reply["messageId"]
    assert state(events[-1]["statusUpdate"]) == "input-required"


async def test_a_subscription_stays_open_across_questions_and_all_streams_see_one_order(agent, tag):
    task_id = (await agent.rpc.send(f"ask {tag}"))["id"]
    streams = [agent.rpc.stream("SubscribeToTask", id=task_id) for _ in range(3)]
    for stream in streams:
        assert state((await anext(stream))["task"]) == "input-required"
    await agent.rpc.send("red", taskId=task_id)
    await agent.rpc.send("big", taskId=task_id)
    first, *others = [await collect(stream) for stream in streams]
    assert state(first[-1]["statusUpdate"]) == "completed"
    assert others == [first, first]


async def test_an_ended_task_takes_no_message_subscription_or_cancel(agent):
    task_id = (await agent.rpc.send("say x"))["id"]
    assert await code_of(agent.rpc.send("more", taskId=task_id)) == -32004
    assert await code_of(collect(agent.rpc.stream("SubscribeToTask", id=task_id))) == -32004
    assert await code_of(agent.rpc.call("CancelTask", id=task_id)) == -32002


async def test_a_message_that_answers_nothing_is_refused_and_not_dropped(agent, tag):
    task_id = await agent.hold("hold", tag)
    assert await code_of(agent.rpc.send("also this", taskId=task_id)) == -32004


async def test_the_server_makes_task_ids_infers_the_context_and_rejects_a_mismatch(agent, tag):
    assert await code_of(agent.rpc.send("say x", taskId="mine")) == -32001
    task = await agent.rpc.send(f"ask {tag}")
    assert await code_of(agent.rpc.send("red", taskId=task["id"], contextId="other")) == -32602
    again = await agent.rpc.send("red", taskId=task["id"])
    assert {each["contextId"] for each in again["history"]} == {task["contextId"]}


async def test_a_context_carries_over_to_its_next_task(agent, tag):
    await agent.rpc.send("say one", contextId=tag)
    await agent.rpc.send("say elsewhere")
    await agent.rpc.send("say two", contextId=tag)
    assert text(await agent.rpc.send("earlier", contextId=tag)) == "one two"


async def test_unfinished_turns_are_given_only_on_request(agent, tag):
    await agent.rpc.send("fail It broke.", contextId=tag)
    task = await agent.rpc.send("approve", contextId=tag)
    denial = {"question": questions(task)[0]["id"], "approve": False, "text": "Not today."}
    await agent.rpc.send({"data": denial}, taskId=task["id"])
    assert text(await agent.rpc.send("earlier", contextId=tag)) == "left"
    assert artifact(await agent.rpc.send("turns", contextId=tag))[0]["data"] == [
        ["fail It broke.", "None: the task ended as failed. It broke."],
        ["approve", "left\nThe caller denied an approval. Not today."],
        ["earlier", "left"],
    ]


async def test_a_context_keeps_the_newest_file_of_each_name(agent, tag):
    def file(name, content):
        return {"filename": name, "raw": base64.b64encode(content).decode()}

    await agent.rpc.send("say one", file("a.txt", b"old"), file("b.txt", b"kept"), contextId=tag)
    await agent.rpc.send("say elsewhere", file("c.txt", b"other"))
    await agent.rpc.send("fail no", file("a.txt", b"new"), contextId=tag)
    assert text(await agent.rpc.send("files", contextId=tag)) == "b.txt=kept a.txt=new"
    replacing = await agent.rpc.send("files", file("b.txt", b"newest"), contextId=tag)
    assert text(replacing) == "a.txt=new"
    assert text(await agent.rpc.send("files")) == ""


@pytest.mark.parametrize(("length", "kept"), [(0, []), (1, ["big"]), (2, ["Size?", "big"])])
async def test_history_length(agent, tag, length, kept):
    task_id = (await agent.rpc.send(f"ask {tag}"))["id"]
    await agent.rpc.send("red", taskId=task_id)
    await agent.rpc.send("big", taskId=task_id)
    task = await agent.rpc.call("GetTask", id=task_id, historyLength=length)
    assert [each["parts"][0]["text"] for each in task.get("history", [])] == kept


async def test_lists_go_newest_first_page_by_cursor_and_leave_out_artifacts(agent, tag):
    made = [await agent.rpc.send(f"say {n}", contextId=tag) for n in range(4)]
    made.append(await agent.rpc.send("fail x", contextId=tag))
    pages, token = [], ""
    while not pages or token:
        pages.append(await agent.rpc.call("ListTasks", contextId=tag, pageSize=2, pageToken=token))
        token = pages[-1]["nextPageToken"]
    listed = [task for page in pages for task in page["tasks"]]
    assert [task["id"] for task in listed] == [task["id"] for task in reversed(made)]
    assert [page["totalSize"] for page in pages] == [5, 5, 5]
    assert not any("artifacts" in task for task in listed)

    async def ids(**filters):
        page = await agent.rpc.call("ListTasks", contextId=tag, **filters)
        return [task["id"] for task in page["tasks"]]

    assert await ids(status="TASK_STATE_FAILED") == [made[4]["id"]]
    assert await ids(statusTimestampAfter=made[3]["status"]["timestamp"]) == [
        t["id"] for t in listed[:2]
    ]
    whole = await agent.rpc.call("ListTasks", contextId=tag, includeArtifacts=True, historyLength=0)
    assert (text(whole["tasks"][1]), "history" in whole["tasks"][1]) == ("3", False)


@pytest.mark.parametrize(
    "bad", [{"pageSize": 0}, {"pageSize": 101}, {"pageToken": "nonsense"}, {"historyLength": -1}]
)
async def test_a_bad_list_request_is_invalid_params(agent, bad):
    assert await code_of(agent.rpc.call("ListTasks", **bad)) == -32602


@pytest.mark.parametrize(
    "fault", [{"parts": []}, {"parts": [{}]}, {"messageId": ""}, {"contextId": "a\0b"}]
)
async def test_a_malformed_message_is_invalid_params(agent, fault):
    assert await code_of(agent.rpc.call("SendMessage", message=message("say x") | fault)) == -32602


async def test_text_file_and_data_parts_come_and_go_whole(agent):
    raw = base64.b64encode(bytes(range(256))).decode()
    parts = [
        {"text": "parts"},
        {"raw": raw, "filename": "a.bin", "mediaType": "application/octet-stream"},
        {"url": "https://example.com/a.png", "filename": "a.png", "mediaType": "image/png"},
        {"data": {"count": 42, "none": None, "empty": {}}},
    ]
    task = await agent.rpc.send(*parts)
    assert artifact(task, "parts") == parts
    assert text(task) == "[{'count': 42, 'empty': {}, 'none': None}]"


async def test_a_media_type_that_the_card_does_not_list_is_refused(executor):
    picture = {"raw": "AA==", "mediaType": "image/png"}
    assert await code_of(executor.rpc.send("say x", picture)) == -32005
    marked = {"text": "say x", "mediaType": "text/plain; charset=utf-8"}
    assert state(await executor.rpc.send(marked)) == "completed"


@pytest.mark.parametrize("version", ["1.7", "2.0", "0.2", "one"])
async def test_an_unknown_version_is_refused(agent, version):
    assert await code_of(Rpc(agent.url, headers={"A2A-Version": version}).send("say x")) == -32009


async def test_no_version_means_0_3(agent):
    old = Rpc(agent.url, headers={"A2A-Version": ""})
    assert await code_of(old.send("say x")) == -32009
    sent = {"messageId": "old", "role": "user", "parts": [{"kind": "text", "text": "say x"}]}
    task = await old.call("message/send", message=sent)
    assert (task["kind"], task["status"]["state"]) == ("task", "completed")


@pytest.mark.parametrize("method", ["message/send", "message/stream"])
async def test_a_0_3_request_that_the_sdk_cannot_convert_is_invalid_params(agent, method):
    sent = {"messageId": "m", "role": "user", "parts": [{"kind": "file", "file": {"bytes": "é"}}]}
    assert (
        await code_of(Rpc(agent.url, headers={"A2A-Version": ""}).call(method, message=sent))
        == -32602
    )


async def test_rest_errors_carry_error_info(agent):
    response = await agent.rpc.http.get("/tasks/nothing")
    [info] = response.json()["error"]["details"]
    assert (response.status_code, info["reason"]) == (404, "TASK_NOT_FOUND")
    assert info["@type"].endswith("google.rpc.ErrorInfo")


async def test_missing_capabilities_and_required_extensions_have_their_own_errors(tmp_path):
    card = json.loads((HOSTING / "card.json").read_text())
    off = dict.fromkeys(("streaming", "pushNotifications", "extendedAgentCard"), False)
    card["capabilities"] = off | {"extensions": [{"uri": "urn:example:must", "required": True}]}
    (tmp_path / "card.json").write_text(json.dumps(card))
    with Subject(
        tmp_path, "executor", args=["--no-auth", "--card", tmp_path / "card.json"]
    ) as plain:
        assert await code_of(plain.rpc.send("say x")) == -32008
        rpc = Rpc(plain.url, headers={"A2A-Extensions": "urn:example:must"})
        task = await rpc.send("say x")
        assert (
            await code_of(collect(rpc.stream("SendStreamingMessage", message=message("x"))))
            == -32004
        )
        assert (
            await code_of(rpc.call("ListTaskPushNotificationConfigs", taskId=task["id"])) == -32003
        )
        assert await code_of(rpc.call("GetExtendedAgentCard")) == -32004


async def test_the_same_message_gives_the_same_task_also_when_both_arrive_at_once(agent, tag):
    agent.open(tag)
    sent = message(f"hold {tag}")
    answers = await asyncio.gather(
        *(agent.rpc.call("SendMessage", message=sent) for _ in range(10))
    )
    answers.append(await agent.rpc.call("SendMessage", message=sent))
    assert len({answer["task"]["id"] for answer in answers}) == 1
    assert {text(answer["task"]) for answer in answers} == {"first ran 1x"}


async def test_the_same_id_with_other_content_is_a_new_message(agent, tag):
    first = await agent.rpc.send("say one", messageId=tag)
    second = await agent.rpc.send("say two", messageId=tag)
    assert (text(first), text(second)) == ("one", "two")


async def test_a_repeated_reply_does_not_answer_the_next_question(agent, tag):
    task = await agent.rpc.send(f"ask {tag}")
    reply = message("red", taskId=task["id"])
    for _ in range(2):
        assert reason((await agent.rpc.call("SendMessage", message=reply))["task"]) == "Size?"


async def test_a_body_past_the_limit_is_refused(agent):
    response = await agent.rpc.http.post("/", content=b" " * (33 * 1024 * 1024))
    assert response.status_code == 413


@pytest.mark.parametrize("media_type", ["application/json", "application/a2a+json"])
async def test_rest_answers_in_the_media_type_that_the_client_uses(agent, media_type):
    http, body = agent.rpc.http, json.dumps({"message": message("say x")})
    sent = await http.post("/message:send", content=body, headers={"Content-Type": media_type})
    missing = await http.get("/tasks/nothing", headers={"Accept": media_type})
    assert (sent.status_code, missing.status_code) == (200, 404)
    assert sent.headers["Content-Type"] == missing.headers["Content-Type"] == media_type


async def test_a_body_that_is_not_declared_json_is_refused(agent):
    http, plain = agent.rpc.http, {"Content-Type": "text/plain"}
    rpc = await http.post("/", content="{'id': 1}", headers=plain)
    assert rpc.json()["error"]["code"] == -32005
    body = json.dumps({"message": message("say x")})
    rest = await http.post("/message:send", content=body, headers=plain)
    assert rest.json()["error"]["details"][0]["reason"] == "CONTENT_TYPE_NOT_SUPPORTED"
    assert (await http.post("/", content="{'id': 1}")).json()["error"]["code"] == -32700


async def test_an_unknown_state_is_refused_and_does_not_list_everything(agent):
    assert await code_of(agent.rpc.call("ListTasks", status="completed")) == -32602
    assert (await agent.rpc.http.get("/tasks?status=completed")).status_code == 400


@pytest.mark.parametrize("request_id", [0, -(2**70), 'a"%b\n\u2028é', None])
@pytest.mark.parametrize("method", ["SendMessage", "SendStreamingMessage", "GetTask"])
async def test_every_answer_has_its_requests_id(agent, method, request_id):
    params = {"id": "unknown"} if method == "GetTask" else {"message": message("say x")}
    body = {"jsonrpc": "2.0", "id": request_id, "method": method, "params": params}
    lines = (await agent.rpc.http.post("/", json=body)).content.splitlines()
    answers = [json.loads(line.removeprefix(b"data:")) for line in lines if line]
    assert {(each["jsonrpc"], each.get("id")) for each in answers} == {("2.0", request_id)}
    assert {"error" in each for each in answers} == {method == "GetTask"}


@pytest.mark.parametrize(
    ("fault", "code"),
    [
        ({"id": True}, -32600),
        ({"jsonrpc": "1.0"}, -32600),
        ({"extra": 1}, -32600),
        ({"params": {"id": 5}}, -32602),
        ({"params": {"id": "x", "historyLength": 1e30}}, -32602),
        ({"params": {"id": "\ud800"}}, -32602),
        ({"method": "SendMessage", "params": {"metadata": {"n": 10**400}}}, -32602),
        ({"method": "SendMessage", "params": {"metadata": {"\ud800": 1}}}, -32602),
    ],
)
async def test_a_request_that_is_not_well_formed_is_refused(agent, fault, code):
    body = {"jsonrpc": "2.0", "id": 1, "method": "GetTask", "params": {"id": "x"}} | fault
    assert (await agent.rpc.http.post("/", content=json.dumps(body))).json()["error"][
        "code"
    ] == code
