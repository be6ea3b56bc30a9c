"""The refund desk, from a webhook to its report, with a kill while approvals are open."""

import json
import re
import runpy
from contextlib import ExitStack
from pathlib import Path

import httpx

from deputize.schemas.plan import read_plan
from deputize.testing import ScriptedModel
from support.services import Served
from support.tokens import Keys, bearer
from support.wire import Rpc, eventually, reason, state, text

EXAMPLE = Path(__file__).parents[2] / "examples" / "refund_desk"
TICKETS = (EXAMPLE / "tickets.json").read_bytes()
SMALL = {"T1": 14.5, "T4": 39, "T10": 58, "T13": 100, "T25": 45, "T31": 89, "T37": 32, "T40": 19.99}
APPROVED = {"T16": 340, "T22": 100.01, "T34": 650}


def sort(request):
    asked = " ".join(message.text for message in request.messages)
    [ticket] = (each["text"] for each in json.loads(TICKETS) if each["text"] in asked)
    if re.search("refund|back[.,]", ticket):
        return {"kind": "refund"}
    return {"kind": "question" if "?" in ticket else "complaint"}


def start(stack, folder):
    env = {"SHOP_FOLDER": folder} | stack.enter_context(ScriptedModel(then=sort).serve())
    services = [
        Served("orchestrator", home=folder),
        Served("clerk.py:clerk", home=folder, env=env, cwd=EXAMPLE),
    ]
    for each in services:
        stack.callback(each.close)
        each.start()
    return services


def sign_in(stack, keys, url, name, **rights):
    credentials, form = keys.add_client(name, **rights), {"grant_type": "client_credentials"}
    http = stack.enter_context(httpx.Client(base_url=url, trust_env=False, timeout=60))
    token = http.post("/oauth/token", data=form, auth=credentials).json()["access_token"]
    http.headers.update(bearer(token) | {"Connection": "close"})
    return http, Rpc(url, token=token)


def waiting(manager):
    approvals = manager.get("/api/approvals").json()["approvals"]
    return {re.search(r'"ticket": "(\w+)"', each["text"])[1]: each for each in approvals}


def decide(http, approval, **decision):
    return http.post("/api/approvals/{task}/{question}".format(**approval), json=decision)


def payments(folder):
    lines = (folder / "payments.jsonl").read_text().splitlines()
    return sorted((each["ticket"], each["amount"]) for each in map(json.loads, lines))


async def test_each_approved_refund_is_paid_once_and_the_report_names_the_rest(tmp_path):
    with ExitStack() as stack:
        orchestrator, clerk = start(stack, tmp_path)
        keys, url = Keys(tmp_path), orchestrator.url
        scopes = ["tasks:run", "tasks:read", "agents:write"]
        owner, rpc = sign_in(stack, keys, url, "desk", scopes=scopes, roles=["managers"])
        maria, _ = sign_in(stack, keys, url, "maria", roles=["managers"])
        agent = {"url": clerk.url, "auth": {"type": "network"}}
        owner.post("/api/agents", json=agent).raise_for_status()
        plan = read_plan(EXAMPLE / "refunds.yaml").model_dump(exclude_defaults=True)
        trigger = {"name": "refunds", "plan": plan, "webhook": "standard"}
        hook = owner.post("/api/triggers", json=trigger).raise_for_status().json()
        send = runpy.run_path(EXAMPLE / "send.py")["send"]
        delivery = hook["url"], hook["secret"], TICKETS

        task_id = send(*delivery).raise_for_status().json()["task"]
        task = await rpc.until(task_id, "input-required", "completed", "failed")
        assert state(task) == "input-required", reason(task)
        asked = waiting(maria)
        assert sorted(asked) == ["T16", "T22", "T34", "T7"]
        assert '"amount": 1200' in asked["T7"]["text"]
        assert payments(tmp_path) == sorted(SMALL.items())
        assert decide(owner, asked["T7"], approve=True).status_code == 403

        decide(maria, asked["T16"], approve=True).raise_for_status()
        await eventually(lambda: ("T16", 340) in payments(tmp_path))
        await rpc.until(task_id, "input-required")
        clerk.kill()
        # The orchestrator has this one to send when it is killed.
        decide(maria, asked["T22"], approve=True).raise_for_status()
        orchestrator.kill()
        clerk.start()
        orchestrator.start()

        assert send(*delivery).json()["task"] == task_id
        assert waiting(maria) == {ticket: asked[ticket] for ticket in ("T7", "T34")}
        decide(maria, asked["T7"], approve=False, text="It never came back.").raise_for_status()
        decide(maria, asked["T34"], approve=True).raise_for_status()
        task = await rpc.until(task_id, "completed", "failed")

    assert state(task) == "completed", reason(task)
    assert payments(tmp_path) == sorted((SMALL | APPROVED).items())
    # The shop refuses a second payment, which would then be in this report as well.
    counts, paid, *lines, failed, closed, unreadable, denied = text(task).splitlines()
    assert counts == "Tickets sorted: 40 (complaint 12, question 14, refund 14)"
    assert (paid, len(lines), failed) == ("Paid: 11, 1487.50 in all", 11, "Denied or failed: 3")
    assert closed.startswith("  T19: ") and closed.endswith("The customer's card is closed.")
    assert unreadable == "  T28: There is no number to compare in 'unknown'."
    assert denied == "  T7: maria (managers) denied it. It never came back."
    assert (tmp_path / "mail.txt").read_text() == f"{text(task)}\n\n"
