"""AG-UI on a real orchestrator: with the protocol's own client, and on the bare wire."""

import base64
import json
import subprocess
from contextlib import ExitStack

import httpx
import pytest

from support.commands import until
from support.peers import SCRIPTS, node_command, npm_packages
from support.stage import step, unique
from support.tokens import bearer
from support.wire import Rpc, state

STAMP = 'Run stamp {"paper": "form 9"}?'


def with_real_client(front, goal, options, payloads=None, gate=None):
    command = node_command(
        SCRIPTS / "ag_ui_client.mjs", npm_packages("ag-ui", ["@ag-ui/client@1.0.5"])
    )
    job = {"url": f"{front.url}/ag-ui", "token": front.token, "goal": goal, "options": options}
    job |= {"payloads": payloads, "gate": gate and str(front.folder / gate)}
    done = subprocess.run([*command, json.dumps(job)], capture_output=True, text=True)
    # It warns of whatever it had to strip or could not apply.
    assert done.returncode == 0 and not done.stderr, done.stderr
    return json.loads(done.stdout)


def of_type(events, kind):
    return [event for event in events if event["type"] == kind]


class Thread:
    def __init__(self, front, name=None, **claims):
        self.url, self.id = f"{front.url}/ag-ui", name or unique()
        self.token = front.token_for(**{"sub": unique()} | claims)

    def body(self, content=None, options=None, **fields):
        messages = [] if content is None else [{"id": "m", "role": "user", "content": content}]
        props = {"deputize": {"agent": "puppet"} if options is None else options, "theirs": 1}
        body = {"threadId": self.id, "runId": unique(), "messages": messages}
        return body | {"forwardedProps": props} | fields

    def post(self, *args, **fields):
        body = self.body(*args, **fields)
        return httpx.post(self.url, json=body, headers=bearer(self.token), timeout=60)

    def run(self, *args, **fields):
        response = self.post(*args, **fields)
        assert response.status_code == 200, response.text
        return [json.loads(x[5:]) for x in response.text.split("\n") if x.startswith("data:")]

    def stream(self, *args, **fields):
        body = self.body(*args, **fields)
        return httpx.stream("POST", self.url, json=body, headers=bearer(self.token), timeout=60)


def resume(events, payload=None, status="resolved"):
    interrupts = events[-1]["outcome"]["interrupts"]
    return [{"interruptId": x["id"], "status": status, "payload": payload} for x in interrupts]


def task_of(events):
    return events[1]["snapshot"]["task"]["id"]


def test_the_real_client_finishes_a_run_that_pauses_twice(front):
    steps = [
        step("size", "ask Which size?"),
        step("colour", "ask Which colour?"),
        step("stamp", "form {{ steps.size.text }}", agent="clerk"),
        step("sum", "say {{ steps.colour.text }}, {{ steps.stamp.text }}"),
    ]
    payloads = {"Which size?": "9", "Which colour?": {"text": "red"}, STAMP: {"approved": True}}
    seen = with_real_client(front, "Order it", {"plan": {"steps": steps}}, payloads)

    first, second, third = seen["runs"]
    asked = first[-1]["outcome"]["interrupts"]
    assert sorted(each["message"] for each in asked) == ["Which colour?", "Which size?"]
    assert {
        event["subagentRunId"]: event["outcome"]["interruptIds"]
        for event in of_type(first, "SUBAGENT_FINISHED")
    } == {each["subagentRunId"]: [each["id"]] for each in asked}

    [approval] = second[-1]["outcome"]["interrupts"]
    [call] = of_type(second, "TOOL_CALL_START")
    assert (approval["reason"], approval["toolCallId"]) == ("tool_call", call["toolCallId"])
    started = of_type(third, "SUBAGENT_STARTED")
    assert [each["name"] for each in started] == ["clerk", "puppet"]
    assert started[0]["subagentRunId"] == call["subagentRunId"]

    assert (third[-1]["type"], third[-1]["outcome"]) == ("RUN_FINISHED", {"type": "success"})
    _, called, returned, answer = seen["messages"]
    assert called["toolCalls"][0]["function"] == {
        "name": "stamp",
        "arguments": '{"paper": "form 9"}',
    }
    assert (returned["toolCallId"], returned["content"]) == (call["toolCallId"], "stamped form 9")
    assert (answer["role"], answer["content"]) == ("assistant", "red, stamped form 9")
    assert seen["state"]["task"]["state"] == "completed"
    assert {name: each["state"] for name, each in seen["state"]["steps"].items()} == {
        each["id"]: "completed" for each in steps
    }


def test_the_real_client_follows_a_review_that_sends_a_step_back(front):
    verdicts = [{"decision": "revise", "feedback": {"a": "more"}}, {"decision": "approve"}]
    goal = front.script(plans=[[step("a", "redo draft")]], verdicts=verdicts)
    seen = with_real_client(front, goal, {})
    [events] = seen["runs"]
    results = [each["result"] for each in of_type(events, "SUBAGENT_FINISHED")]
    assert results == ["draft", "draft, with more"]
    assert [each["content"] for each in seen["messages"]] == [goal, "draft, with more"]
    assert seen["state"]["review"]["decision"] == "approve"


def test_the_real_client_gets_a_steps_words_as_state_and_the_answer_once(front):
    gate = unique()
    goal = f"write one two hold {gate} three four"
    seen = with_real_client(front, goal, {"agent": "puppet"}, gate=gate)
    changes = [each["delta"][0] for each in of_type(seen["runs"][0], "STATE_DELTA")]
    first, *later = [each["value"] for each in changes if "/draft" in each["path"]]
    assert "".join(first + later) == "one two three four "
    assert [each["content"] for each in seen["messages"][1:]] == ["one two three four "]
    assert not any("draft" in each for each in seen["state"]["steps"].values())


def test_a_failure_ends_the_run_with_its_reason(front):
    events = Thread(front).run("reject")
    assert of_type(events, "SUBAGENT_ERROR")[0]["code"] == "failed"
    assert events[-1]["type"] == "RUN_ERROR"
    assert "not my line" in events[-1]["message"]


def test_files_go_in_and_come_out(front):
    name = f"{unique()}.bin"
    source = {"type": "data", "value": "AAEC", "mimeType": "application/pdf"}
    content = [
        {"type": "text", "text": f"file {name}"},
        {"type": "document", "source": source, "metadata": {"filename": "in.pdf"}},
    ]
    [file] = Thread(front).run(content)[-1]["result"]["files"]
    assert (file["name"], base64.b64decode(file["data"])) == (name, bytes(range(256)))
    assert front.calls(name)[0]["parts"][1][1] == {"file": "in.pdf", "hex": "000102"}


def test_only_a_yes_approves(front):
    thread = Thread(front)
    paused = thread.run("form 9", {"agent": "clerk"})
    for payload in ("yes", {"approved": "yes"}, {"approved": True, "editedArgs": {}}, None):
        assert thread.post(resume=resume(paused, payload)).status_code == 400
    denied = thread.run(resume=resume(paused, {"approved": False, "text": "Wrong form."}))
    assert "did not approve this call. They said: Wrong form." in denied[-1]["result"]["text"]


async def test_abandoning_an_interrupt_cancels_the_task(front):
    thread = Thread(front)
    paused = thread.run("ask Well?")
    events = thread.run(resume=resume(paused, status="cancelled"))
    assert events[-1]["outcome"] == {"type": "cancelled"}
    assert state(await Rpc(front.url, token=thread.token).get(task_of(paused))) == "canceled"


def test_a_client_that_leaves_frees_its_stream_and_can_come_back(front):
    thread, gate = Thread(front), unique()
    with ExitStack() as streams:
        for _ in range(2):
            opened = streams.enter_context(thread.stream(f"hold {gate}", runId="same"))
            assert opened.status_code == 200
        refused = thread.post("say more")
        assert (refused.status_code, "max_streams" in refused.text) == (429, True)
    until(lambda: "\ndeputize_streams_open 0.0" in httpx.get(f"{front.url}/metrics").text)
    front.release(gate)
    again, followed = thread.run(f"hold {gate}", runId="same"), thread.run()
    assert again[-1]["result"]["text"] == f"released {gate}"
    assert task_of(again) == task_of(followed)
    assert [each["value"]["text"] for each in of_type(followed, "CUSTOM")] == ["holding"]
    assert len(front.calls(f"hold {gate}")) == 1

    said = {"id": of_type(again, "TEXT_MESSAGE_START")[0]["messageId"], "role": "assistant"}
    assert not of_type(thread.run(messages=[said]), "TEXT_MESSAGE_CONTENT")


def test_a_thread_is_a_context_of_its_callers_alone(front):
    word, name = unique(), unique()
    mine, theirs = Thread(front, name), Thread(front, name)
    mine.run(f"say {word}")
    theirs.run(f"say theirs {name}")
    paused = mine.run(f"ask mine {name}")
    assert word not in str(front.calls(f"say theirs {name}"))
    assert word in str(front.calls(f"ask mine {name}"))
    for status in ("resolved", "cancelled"):
        assert theirs.post(resume=resume(paused, "x", status)).status_code == 404
        assert mine.post(resume=resume(paused, "x", status), threadId="other").status_code == 400
    assert mine.run(resume=resume(paused, "kept"))[-1]["result"]["text"] == "kept"


def test_running_needs_no_scope_to_read_but_following_does(front):
    thread = Thread(front, scope="tasks:run")
    assert thread.run(resume=resume(thread.run("ask Well?"), "so"))[-1]["result"]["text"] == "so"
    assert thread.post().status_code == 403


def document(**source):
    return [{"type": "document", "source": {"mimeType": "text/plain"} | source}]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"threadId": 7}, "threadId"),
        ({}, "no task to follow"),
        ({"content": " ", "options": {}}, "no text"),
        ({"content": "x", "options": {"agnet": "puppet"}}, "agnet"),
        ({"content": "x", "options": []}, "must be an object"),
        ({"content": "x", "options": {"agent": "nobody"}}, "nobody"),
        ({"content": document(type="data", value="é")}, "not base64"),
        ({"content": document(type="file", value="file-1")}, "held by a provider"),
        ({"resume": [{"interruptId": "q1", "status": "resolved"}]}, "resume must name"),
    ],
)
def test_a_bad_request_is_told_the_cause(front, fields, cause):
    response = Thread(front).post(**fields)
    assert response.status_code == 400
    assert cause in response.json()["error"]["message"]
