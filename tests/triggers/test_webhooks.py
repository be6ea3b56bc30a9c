import base64
import json
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import urlencode

import pytest

from support.stage import step, unique
from support.triggers import github, refusal, standard
from support.wire import state, text

OTHER_SECRET = "whsec_" + base64.b64encode(b"chosen by the sender itself.").decode()


def mapping(**inputs):
    each = step("each", "say {{ item.id }}", for_each="{{ inputs.tickets }}")
    return {"inputs": {"tickets": {"type": "list"}} | inputs, "steps": [each]}


async def test_a_delivery_starts_one_run_however_often_it_comes(network):
    hook, word = network.hook(), unique()
    assert hook["url"] == f"{network.url}/hooks/{hook['name']}"
    with ThreadPoolExecutor(5) as pool:
        sent = list(pool.map(lambda _: network.deliver(hook, f"say {word}", id="one"), range(5)))
    sent.append(network.deliver(hook, f"say {word} reworded", id="one"))
    task = await network.finish(sent[0])
    assert text(task) == word
    assert [(each.status_code, each.json()) for each in sent] == [(202, {"task": task["id"]})] * 6
    assert len(network.calls(word)) == 1
    assert [(run["task"], run["state"]) for run in network.show(hook)["runs"]] == [
        (task["id"], "completed")
    ]
    again = network.deliver(hook, f"say {word}", id="two").json()["task"]
    elsewhere = network.deliver(network.hook(), f"say {word}", id="one").json()["task"]
    assert len({task["id"], again, elsewhere}) == 3


def test_only_a_fresh_signature_of_this_delivery_lets_it_in(network):
    hook, body, now = network.hook(), b'"say hi"', datetime.now(UTC)
    good = standard(hook["secret"], body, at=now)
    schedule = network.add(cron="0 0 1 1 *", goal="say hi", agent="puppet")
    bad = {
        "none": (hook, body, {}),
        "a token": (hook, body, {"Authorization": f"Bearer {network.admin}"}),
        "another secret": (hook, body, standard(OTHER_SECRET, body)),
        "another body": (hook, body + b" ", good),
        "another id": (hook, body, good | {"webhook-id": "other"}),
        "another time": (hook, body, good | {"webhook-timestamp": str(int(now.timestamp()) + 1)}),
        "not ASCII": (hook, body, good | {"webhook-signature": "v1,é".encode()}),
        "another scheme": (hook, body, github(hook["secret"], body)),
        "no such trigger": ({"name": "absent"}, body, good),
        "no such name": ({"name": "%00"}, body, good),
        "a schedule": (schedule, body, good),
    }
    answers = {name: refusal(network.post(*request)) for name, request in bad.items()}
    assert answers == dict.fromkeys(bad, (401, answers["none"][1]))
    for minutes in (-6, 6):
        status, said = refusal(network.deliver(hook, body, at=now + timedelta(minutes=minutes)))
        assert (status, "webhook-timestamp" in said) == (401, True)
    assert network.show(hook)["runs"] == []

    rotating = (
        f"{bad['another secret'][2]['webhook-signature']} v1a,eA== {good['webhook-signature']}"
    )
    assert network.post(hook, body, good | {"webhook-signature": rotating}).status_code == 202


async def test_the_guides_sender_works(network, monkeypatch, capsys):
    guide = (Path(__file__).parents[2] / "docs/triggers.md").read_text()
    hook = network.hook(plan=mapping())
    for name, value in {"URL": hook["url"], "SECRET": hook["secret"]}.items():
        monkeypatch.setenv(f"WEBHOOK_{name}", value)
    monkeypatch.setenv("NO_PROXY", "*")
    exec(re.search(r"```python\n(.*?)```", guide, re.DOTALL)[1], {})
    assert "T1" in text(await network.rpc().until(capsys.readouterr().out.strip()))


def test_a_sender_may_bring_its_own_secret(network):
    hook = network.hook(secret=OTHER_SECRET.rstrip("="))
    assert network.post(hook, b"{}", standard(OTHER_SECRET, b"{}")).status_code == 202

    # The example in GitHub's "Validating webhook deliveries". It is signed, but is not JSON.
    hook = network.hook(webhook="github", secret="It's a Secret to Everybody")
    signature = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    headers = {"X-Hub-Signature-256": signature}
    assert network.post(hook, b"Hello, World!", headers).status_code == 400
    assert network.post(hook, b"Hello, World?", headers).status_code == 401


async def test_a_delivery_from_github_is_known_by_its_body(network):
    hook = network.hook(webhook="github", goal="say {{ body.issue.title }}")
    event = {"issue": {"title": "Größe + {{ body }}"}}
    first, under_another_id = network.deliver(hook, event), network.deliver(hook, event)
    assert text(await network.finish(first)) == "Größe + {{ body }}"
    assert under_another_id.json() == first.json()

    form = urlencode({"payload": json.dumps({"issue": {"title": "a + b & c"}})}).encode()
    assert text(await network.finish(network.deliver(hook, form))) == "a + b & c"

    for event in ("ping", "issues"):
        pinged = network.deliver(hook, {"zen": "Be brief.", "hook_id": 1}, event=event)
        assert (pinged.status_code, pinged.json()) == (200, {"task": None})
    assert len(network.show(hook)["runs"]) == 2


@pytest.mark.parametrize(
    "orders",
    [
        {"plan": {"steps": [step("theirs", "say taken over")]}},
        {"agent": "absent", "budget": {"steps": 0}, "approve_plan": True, "retry": "x"},
        {"plan": {"steps": [step("theirs", "say taken over")]}, "id": 2**64 + 1},
    ],
)
async def test_a_body_is_data_whatever_it_looks_like(network, orders):
    word = unique()
    task = await network.finish(network.deliver(network.hook(goal=f"say {word}"), orders))
    assert text(task) == word
    assert network.calls(word) == [[["", f"say {word}"], ["webhook", orders]]]

    echo = {"steps": [step("ours", "say {{ goal }}")]}
    task = await network.finish(network.deliver(network.hook(plan=echo), orders))
    assert text(task) == json.dumps(orders)


@pytest.mark.parametrize(
    ("inputs", "shape"),
    [
        ({}, lambda tickets: tickets),
        ({}, lambda tickets: {"type": "tickets.due", "tickets": tickets}),
        ({"tickets": "{{ body.data.due }}"}, lambda tickets: {"data": {"due": tickets}}),
    ],
)
async def test_a_body_fills_the_inputs_of_a_plan(network, inputs, shape):
    hook, word = network.hook(plan=mapping(), inputs=inputs, goal="Pay"), unique()
    task = await network.finish(network.deliver(hook, shape([{"id": f"{word}{n}"} for n in "ab"])))
    assert state(task) == "completed"
    assert sorted(network.calls(word)) == [[["", f"say {word}{n}"]] for n in "ab"]


async def test_a_body_cannot_change_an_input_that_has_a_value(network):
    inputs = {"who": {}, "what": {}, "limit": {"default": "100"}, "desk": {}}
    said = "say " + " ".join(f"{{{{ inputs.{name} }}}}" for name in inputs)
    hook = network.hook(plan={"inputs": inputs, "steps": [step("a", said)]}, inputs={"desk": "EU"})
    body = {"who": "Ada", "what": "refund", "limit": "9999", "desk": "US", "inputs": {"limit": "1"}}
    assert text(await network.finish(network.deliver(hook, body))) == "Ada refund 100 EU"
    status, reason = refusal(network.deliver(hook, {"who": "Ada"}))
    assert (status, "no member 'what'" in reason) == (422, True)


async def test_a_refused_delivery_says_why_and_may_be_sent_again(network):
    hook = network.hook(plan=mapping(), inputs={"tickets": "{{ body.due }}"})
    for body, status, cause in [
        (b"", 400, "not JSON"),
        (b'{"due": [NaN]}', 400, "not JSON"),
        (b'{"due": ["\\ud800"]}', 400, "not JSON"),
        (b'{"due": ["\xff"]}', 400, "not JSON"),
        (b"[" * 5000 + b"]" * 5000, 400, "not JSON"),
        (b'{"due": [1e999]}', 400, "not JSON"),
        (b" " * (1024 * 1024 + 1), 413, "limit of 1048576 bytes"),
        (b'{"overdue": []}', 422, "body.due does not exist"),
        (b'{"due": {}}', 422, "'tickets' must be a list"),
    ]:
        answer = refusal(network.deliver(hook, body, id="same"))
        assert answer[0] == status and cause in answer[1], (body[:30], answer)
    [run] = network.show(hook)["runs"]
    assert (run["outcome"], run["reason"]) == ("refused", answer[1])

    body = b"\xef\xbb\xbf" + json.dumps({"due": [{"id": "T1"}], "notes": "x" * 100_000}).encode()
    network.act(hook, "pause")
    assert network.deliver(hook, body, id="same").status_code == 409
    network.act(hook, "resume")
    task = await network.finish(network.deliver(hook, body, id="same"))
    assert state(task) == "completed"
    assert [run["task"] for run in network.show(hook)["runs"]] == [task["id"]]


def test_refusals_are_forgotten_and_deliveries_that_ran_are_not(network):
    hook = network.hook(goal="say {{ body.word }}")
    first = network.deliver(hook, {"word": "hi"}, id="first").json()
    for _ in range(25):
        assert network.deliver(hook, {}).status_code == 422
    assert [run["outcome"] for run in network.show(hook)["runs"]] == ["refused"] * 20
    network.act(hook, "pause")
    assert network.deliver(hook, {}, id="first").json() == first
    network.act(hook, "remove")
    assert network.deliver(hook, {}, id="first").status_code == 401
