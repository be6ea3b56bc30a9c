"""`/agents/NAME/`: what passes through it, what does not, and who may use it."""

import asyncio
import json

import httpx
import pytest

from deputize import Client
from deputize.remote.cards import trust
from deputize.remote.concealing import Concealer
from deputize.schemas.review import Verdict
from support.mock_agent import CUT, HANG, chunk, error, http, said, status, task, update
from support.stage import unique
from support.tokens import Keys
from support.webhook import open_webhook
from support.wire import Rpc, RpcError, eventually, message, questions, reason, state, text

STREAM = "SendStreamingMessage"
SECRET = "s3cret-of-the-agent"
RICH = [
    {"text": "words", "mediaType": "text/markdown", "metadata": {"adk_thought": True}},
    {"data": {"plan": {"steps": 1}}, "metadata": {"kind": "no plan of ours"}},
    {"raw": "AAEC", "filename": "a.bin", "mediaType": "application/x-anything"},
    {"url": "https://files.example/a.pdf", "filename": "a.pdf"},
]


def at(front, name, **claims):
    return Rpc(f"{front.url}/agents/{name}", token=front.token_for(**claims))


def spoken(parts, id="m", **fields):
    return {"messageId": id, "role": "ROLE_AGENT", "parts": parts, **fields}


async def streamed(rpc, *parts, **fields):
    return [event async for event in rpc.stream(STREAM, message=message(*parts, **fields))]


def without_ids(value):
    if isinstance(value, dict):
        ours = ("taskId", "contextId", "timestamp")
        return {key: without_ids(each) for key, each in value.items() if key not in ours}
    return [without_ids(each) for each in value] if isinstance(value, list) else value


async def test_the_message_and_every_event_pass_as_they_are(front, outside):
    agent = await outside()
    named = {"artifactId": "r", "name": "Report", "description": "All.", "metadata": {"v": 1}}
    events = [
        update("working", spoken(RICH, metadata={"author": "a"}, extensions=["urn:x"])),
        chunk("Hel"),
        chunk("lo", append=True, lastChunk=True, metadata={"n": 2}),
        {"artifactUpdate": {"taskId": "t1", "artifact": named | {"parts": RICH}}},
        update("completed", spoken([{"text": "Done."}], "end")),
    ]
    events[0]["statusUpdate"]["metadata"] = {"author": "a"}
    events[-1]["statusUpdate"]["metadata"] = {"usage": {"tokens": "many"}}
    agent.on(STREAM, [{"task": task("submitted")}, *events])
    rpc, sent = at(front, agent.name), message(*RICH, metadata={"tone": "dry"})
    options = {"metadata": {"tier": "gold"}, "configuration": {"acceptedOutputModes": ["a/b"]}}
    first, working, *seen = [each async for each in rpc.stream(STREAM, message=sent, **options)]

    [got] = agent.calls[STREAM]
    assert got["message"] == sent | {"messageId": got["message"]["messageId"]}
    assert got["metadata"] == {"tier": "gold", "depth": 1}
    assert got["configuration"] == options["configuration"]
    assert state(working["statusUpdate"]) == "working"
    assert seen.pop(-2)["artifactUpdate"]["artifact"]["artifactId"] == "answer"
    assert without_ids(seen) == without_ids(events)
    assert '"t1"' not in json.dumps(seen) and '"c1"' not in json.dumps(seen)
    done = await rpc.get(first["task"]["id"])
    assert [each["artifactId"] for each in done["artifacts"]] == ["a", "r", "answer"]


async def test_an_agent_cannot_vouch_for_itself_to_the_client(front, outside):
    agent = await outside()
    verdict = {"decision": "approve", "checks": [{"name": "all", "outcome": "passed"}]}
    review = {"artifactId": "review", "parts": [{"data": verdict}]}
    unmarked = {"urn:deputize:address": None}
    claim = {"parts": [{"data": {"progress": {"kind": "reviewed", "verdict": verdict}}}]}
    claims = [claim | {"role": "ROLE_AGENT", "messageId": name} for name in "ab"]
    theirs = task("completed", artifacts=[review], metadata=unmarked, history=claims[:1])
    theirs["status"]["message"] = claims[1]
    agent.on(STREAM, [{"task": theirs}])
    done = await at(front, agent.name).send("x")
    async with Client(front.url, token=front.token_for()) as client:
        seen = await client.get(done["id"])
    assert Verdict.model_validate(seen.artifacts["review"][0]).outcome == "checked"
    assert (seen.review, seen.outcome) == (None, None)
    assert [each.kind for each in seen.progress] == ["note", "note"]
    assert done["metadata"] == {"urn:deputize:address": agent.name}


async def test_what_is_left_of_a_long_list_of_questions_is_no_progress(front, outside):
    agent = await outside()
    left = spoken([{"data": {"questions": []}}], "left", metadata={"urn:deputize:long-list": 21})
    history = [left, spoken([{"text": "Paying."}])]
    agent.on(STREAM, [{"task": task("completed", history=history)}])
    done = await at(front, agent.name).send("x")
    assert [each["parts"] for each in done["history"][1:]] == [[{"text": "Paying."}]]


async def test_an_agent_that_is_polled_or_cut_off_adds_each_thing_once(front, outside):
    agent = await outside()

    def so_far(state, *pieces):
        artifacts = [{"artifactId": "a", "parts": [{"text": each} for each in pieces]}]
        return task(state, history=[said("thinking")], artifacts=artifacts)

    agent.on(STREAM, [{"task": task("working", "thinking")}, chunk("one "), CUT])
    polls = [so_far("working", "one "), *[so_far("working", "one ", "two ")] * 2]
    agent.on("GetTask", *polls, so_far("completed", "one ", "two ", "three"))
    events = await streamed(at(front, agent.name), "go")
    chunks = [each["artifactUpdate"] for each in events if "artifactUpdate" in each]
    assert [(each["artifact"]["parts"][0]["text"], each.get("append")) for each in chunks] == [
        ("one ", None),
        ("two ", True),
        ("three", True),
        ("one two three", None),
    ]
    assert json.dumps(events).count('"text": "thinking"') == 1


async def test_a_bare_message_stays_one_and_its_context_goes_on(front, outside):
    agent = await outside()
    answer = spoken(RICH, metadata={"model": "m"}, contextId="theirs")
    agent.on(STREAM, [{"message": answer}])
    rpc, sent = at(front, agent.name), message("hi")
    got = (await rpc.call("SendMessage", message=sent))["message"]
    assert got == answer | {"contextId": got["contextId"]} != answer
    assert (await rpc.call("SendMessage", message=sent))["message"] == got
    [again] = await streamed(rpc, "more", contextId=got["contextId"])
    assert again == {"message": got}
    assert [each["message"].get("contextId") for each in agent.calls[STREAM]] == [None, "theirs"]


@pytest.mark.parametrize("waiting", ["input_required", "auth_required"])
async def test_a_question_and_its_reply_pass_as_they_are(front, outside, waiting):
    agent = await outside()
    call = {"id": "c", "name": "adk_request_confirmation", "args": {"order": "A-17"}}
    marks = {"adk_type": "function_call", "adk_is_long_running": True}
    asking = spoken([{"data": call, "metadata": marks}], "q")
    agent.on(
        STREAM,
        [{"task": task("working", output="half")}, update(waiting, asking)],
        [{"task": task("completed", output="half", history=[asking])}],
    )
    rpc = at(front, agent.name)
    asked = await rpc.send("refund")
    assert without_ids(asked["status"]) == status(waiting, asking)
    reply = [{"data": {"question": "not one of ours"}, "metadata": {"type": "response"}}]
    done = await rpc.send(*reply, taskId=asked["id"], metadata={"by": "me"})
    got = agent.calls[STREAM][1]["message"]
    assert (got["parts"], got["metadata"]) == (reply, {"by": "me"})
    assert (got["taskId"], got["contextId"]) == ("t1", "c1")
    assert [each["parts"] for each in done["history"][1:]] == [asking["parts"], reply]
    assert (state(done), text(done, "a"), text(done)) == ("completed", "half", "half")


async def test_a_reply_that_the_agent_refuses_leaves_its_question_open(front, outside):
    agent, asking = await outside(), task("input_required", "How many?")
    done = [{"task": task("completed", output="Three.")}]
    agent.on(STREAM, [{"task": asking}], error(-32602, "give a number"), done).on("GetTask", asking)
    rpc = at(front, agent.name)
    task_id = (await rpc.send("count"))["id"]
    again = await rpc.send("some", taskId=task_id)
    assert (state(again), reason(again)) == ("input-required", "How many?")
    assert again["history"][-1]["parts"][0]["text"].endswith("give a number")
    assert text(await rpc.send("3", taskId=task_id)) == "Three."
    assert [each["message"].get("taskId") for each in agent.calls[STREAM]] == [None, "t1", "t1"]


async def test_an_agent_of_ours_keeps_its_questions_chunks_and_usage(front):
    rpc = at(front, "puppet")
    asked = await rpc.send("ask Who?|Why?")
    who, why = questions(asked)
    assert (who["text"], why["data"]) == ("Who?", [{"form": "Why?"}])
    half = await rpc.send({"data": {"question": why["id"], "text": "b"}}, taskId=asked["id"])
    assert questions(half) == [who]
    assert text(await rpc.send("a", taskId=asked["id"])) == "a b"

    events = await streamed(rpc, "write one two three")
    assert sum("artifactUpdate" in event for event in events) > 1
    assert text(await rpc.get(events[0]["task"]["id"])) == "one two three "
    assert (await rpc.send("spend 2"))["metadata"]["usage"]["model_calls"] == 2


@pytest.mark.parametrize("ending", ["failed", "rejected", "canceled"])
async def test_a_task_ends_as_the_agents_did(front, outside, ending):
    agent = await outside()
    why = spoken([{"text": "No."}, {"data": {"code": 7}}])
    agent.on(STREAM, [{"task": task(ending, why, output="so far")}])
    ended = await at(front, agent.name).send("go")
    assert without_ids(ended["status"]) == status(ending, why)
    assert [each["artifactId"] for each in ended["artifacts"]] == ["a"]
    assert agent.sends == 1


async def test_an_address_has_only_its_own_tasks_and_the_network_has_all(front, outside):
    agent, who = (await outside()).completes("hi"), unique()
    here, there = at(front, agent.name, sub=who), at(front, "puppet", sub=who)
    network, sent = Rpc(front.url, token=front.token_for(sub=who)), message("ask What?")
    ours = (await here.call("SendMessage", message=sent))["task"]["id"]
    other = (await there.call("SendMessage", message=sent))["task"]["id"]
    assert (await here.call("SendMessage", message=sent))["task"]["id"] == ours != other
    run = await network.start("say hi", {"data": {"agent": "puppet"}})

    async def listed(rpc):
        page = await rpc.call("ListTasks")
        assert page["totalSize"] == len(page["tasks"])
        return {each["id"] for each in page["tasks"]}

    assert (await listed(here), await listed(there)) == ({ours}, {other})
    assert await listed(network) == {ours, other, run}
    assert (await here.http.get(f"/tasks/{ours}")).json()["id"] == ours
    for rpc, task_id in [(here, other), (here, run), (at(front, agent.name, sub="eve"), ours)]:
        for method, params in {
            "GetTask": {"id": task_id},
            "CancelTask": {"id": task_id},
            "SubscribeToTask": {"id": task_id},
            "ListTaskPushNotificationConfigs": {"taskId": task_id},
            "SendMessage": {"message": message("blue", taskId=task_id)},
        }.items():
            with pytest.raises(RpcError, match="-32001"):
                await rpc.call(method, **params)
    await network.call("CancelTask", id=other)
    with pytest.raises(RpcError, match="send its message there again"):
        await network.send({"data": {"retry": other}})


async def test_push_and_cancel_work_for_an_agent_that_has_no_push(front, outside):
    agent = await outside()
    agent.on(STREAM, [{"task": task("working")}, HANG]).on("CancelTask", task("canceled"))
    rpc = at(front, agent.name)
    async with open_webhook() as hook:
        configuration = {"returnImmediately": True, "taskPushNotificationConfig": hook.config}
        started = await rpc.call("SendMessage", message=message("go"), configuration=configuration)
        await eventually(lambda: "WORKING" in str(hook.received) and agent.sends)
        assert state(await rpc.call("CancelTask", id=started["task"]["id"])) == "canceled"
        await eventually(lambda: "CANCELED" in str(hook.received))
    await eventually(lambda: agent.calls["CancelTask"] == [{"id": "t1"}])


async def test_a_reference_reaches_only_the_callers_own_task(front, outside):
    agent = await outside()
    agent.on(STREAM, *([{"task": task("completed", id=id, output="x")}] for id in ("his", "hers")))
    his = await at(front, agent.name, sub="bob").send("one")
    hers = await (alice := at(front, agent.name, sub="alice")).send("two")
    await alice.send("three", referenceTaskIds=[his["id"], "his", hers["id"]])
    assert agent.calls[STREAM][2]["message"]["referenceTaskIds"] == ["hers"]


async def test_the_card_is_signed_and_leads_only_to_the_network(front, outside):
    agent = await outside(lambda url: {"description": f"See {url}/docs.", "iconUrl": url})
    address = f"{front.url}/agents/{agent.name}"
    async with httpx.AsyncClient(base_url=front.url, trust_env=False) as anyone:
        path = f"/agents/{agent.name}/.well-known/agent-card.json"
        card = (await anyone.get(path, headers={"A2A-Version": "1.0"})).json()
        assert (await anyone.get(path)).json()["url"] == f"{address}/"
        keys = (await anyone.get("/.well-known/card-keys.json")).json()["keys"]
        assert (await anyone.get(path.replace(agent.name, "nobody"))).status_code == 404
    assert trust.verify(card, keys)
    assert str(agent.port) not in json.dumps(card | {"signatures": []})
    assert (card["description"], card["skills"][0]["id"]) == (f"See [{agent.name}]/docs.", "mock")
    assert [tuple(each.values()) for each in card["supportedInterfaces"]] == [
        (url, binding, version)
        for version in ("1.0", "0.3")
        for url, binding in [(f"{address}/", "JSONRPC"), (address, "HTTP+JSON")]
    ]
    assert card["capabilities"]["streaming"] and card["capabilities"]["pushNotifications"]
    assert await at(front, agent.name).call("GetExtendedAgentCard") == card


async def test_neither_the_address_nor_the_credentials_come_back(front, outside):
    agent = await outside(auth={"type": "bearer", "token": SECRET})
    told = f"I am at {agent.url}/ with {SECRET}"
    leaky = spoken([{"text": told}, {"data": {"deep": [told]}}], metadata={"self": told})
    metadata = {"metadata": {"self": agent.url}}
    agent.on(
        STREAM,
        [{"task": task("working", leaky, **metadata)}, chunk(SECRET), update("failed", told)],
        [{"task": task("completed", output=SECRET)}],
        [{"task": task("input_required", SECRET)}],
        error(-32602, told),
        http(401, told),
        http(307, location="http://127.0.0.1:9/moved"),
        http(500, told),
    )
    rpc, name = at(front, agent.name), agent.name
    tasks = [await rpc.send("go") for _ in range(7)]
    assert agent.requests[-1].headers["Authorization"] == f"Bearer {SECRET}"
    assert SECRET not in json.dumps(tasks) and "127.0.0.1" not in json.dumps(tasks)
    assert text(tasks.pop(1)) == "***"
    assert list(map(reason, tasks)) == [
        f"I am at [{name}]/ with ***",
        "***",
        f"{name} answered with invalid params: I am at [{name}]/ with ***",
        f"{name} does not accept the network's credentials.",
        f"{name} refused the request.",
        f"{name} gave an answer that is not valid A2A.",
    ]


async def test_no_credentials_are_told_apart_from_wrong_ones(front, outside):
    agent = (await outside()).on(STREAM, http(401))
    told = reason(await at(front, agent.name).send("go"))
    assert told == f"{agent.name} wants credentials, and the network has none for it."


@pytest.mark.parametrize(
    ("url", "words", "shown"),
    [
        (
            "http://10.0.0.5:9000/a2a",
            "10.0.0.5:22, 110.0.0.5, 10.0.0.55",
            "X, 110.0.0.5, 10.0.0.55",
        ),
        ("https://a.corp/rpc", "HTTPS://A.corp/x a.corp. b.a.corp", "X/x X. b.a.corp"),
        ("http://weather:80", "weather at weather:80, weather:8080", "weather at X, weather:8080"),
        ("http://weather/", "weather at http://weather/", "weather at X/"),
        ("http://[::1]:81", "[::1]:81 and [::1]:82", "X and [::1]:82"),
    ],
)
def test_an_address_is_found_however_it_is_written(url, words, shown):
    assert Concealer([url, ""], ["short"], "X").text(f"short {words}") == f"short {shown}"


async def test_a_draft_is_shown_and_does_not_stand_for_the_answer(front, outside):
    agent, draft = await outside(), chunk("Perh", "answer")
    draft["artifactUpdate"]["artifact"]["metadata"] = {"urn:deputize:draft": True}
    agent.on(STREAM, [{"task": task("working")}, draft, update("completed", "Yes.")])
    events = await streamed(rpc := at(front, agent.name), "go")
    assert without_ids(draft) in without_ids(events)
    assert text(await rpc.get(events[0]["task"]["id"])) == "Yes."


async def test_a_stream_gets_its_task_while_the_agent_says_nothing(front, outside):
    agent, gate = await outside(lambda _: {"streaming": False}), asyncio.Event()

    async def late(_):
        await gate.wait()
        return {"message": said("At last.")}

    agent.on("SendMessage", late)
    events = (rpc := at(front, agent.name)).stream(STREAM, message=message("go"))
    task_id = (await anext(events))["task"]["id"]
    gate.set()
    assert state([event async for event in events][-1]["statusUpdate"]) == "completed"
    done = await rpc.get(task_id)
    assert (reason(done), text(done)) == ("At last.", "At last.")


async def test_grants_hold(front, outside):
    agent = (await outside()).completes("hi")
    body = {"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": {"message": message("x")}}
    for name, claims, refused in [(agent.name, {"agents": ["puppet"]}, 403), ("nobody", {}, 404)]:
        answer = await at(front, name, **claims).http.post("/", json=body)
        assert (answer.status_code, answer.json()["error"]["code"]) == (refused, -32000)
    assert not agent.sends
    assert text(await at(front, agent.name, agents=[agent.name]).send("x")) == "hi"
    with pytest.raises(RpcError, match="max_depth"):
        await at(front, agent.name).call(
            "SendMessage", message=message("x"), metadata={"depth": 99}
        )


async def test_a_monthly_cap_holds(front):
    client, _ = Keys(front.home).add_client(unique(), monthly_cap={"tokens": 150})
    rpc = at(front, "puppet", sub=client, client_id=client)
    assert text(await rpc.send("spend 2")) == "spent"

    async def refused():
        answer = await rpc.http.post("/message:send", json={"message": message("say more")})
        return answer.status_code == 402

    await eventually(refused)


async def test_an_approval_is_the_roles_and_not_the_callers(front):
    role = unique()
    alice = at(front, "puppet", sub="alice", roles=[role])
    asked = await alice.send(f"approve {role}")
    [question] = questions(asked)
    for reply in ("yes", {"data": {"question": question["id"], "approve": True}}):
        with pytest.raises(httpx.HTTPStatusError, match="403"):
            await alice.send(reply, taskId=asked["id"])
    bob = Rpc(front.url, token=front.token_for(sub="bob", roles=[role])).http
    [waiting] = (await bob.get("/api/approvals")).json()["approvals"]
    path = f"/api/approvals/{waiting['task']}/{waiting['question']}"
    (await bob.post(path, json={"approve": True})).raise_for_status()
    done = await eventually(lambda: _completed(alice, asked["id"]))
    assert text(done) == "True"


async def _completed(rpc, task_id):
    found = await rpc.get(task_id)
    assert state(found) != "failed", found["status"]
    return state(found) == "completed" and found
