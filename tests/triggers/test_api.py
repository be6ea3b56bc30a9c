import base64
import json

import pytest
from typer.testing import CliRunner

from deputize.auth.caller import ANONYMOUS, TASK_SCOPES, Caller
from deputize.cli import app
from deputize.errors import RefusedError
from deputize.orchestrator.triggers.owners import check_may_own, present_owner
from deputize.orchestrator.triggers.trigger import Definition, Trigger
from deputize.protocol import now_ms
from deputize.settings import Settings
from support.stage import step, unique
from support.triggers import refusal
from support.wire import RpcError, questions, reason, state, text

DAILY = {"cron": "0 8 * * *", "goal": "say hi"}
HOOK = {"webhook": "standard"}
COUNTING = {"inputs": {"n": {"type": "number"}}, "steps": [step("a", "say {{ inputs.n }}")]}


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"goal": "hi"}, "either cron or webhook"),
        (DAILY | HOOK, "either cron or webhook"),
        (DAILY | {"name": "a/b"}, "name: expected"),
        (DAILY | {"timezone": "Mars/Olympus"}, "unknown timezone"),
        (DAILY | {"secret": "x" * 40}, "secret is for a webhook"),
        (DAILY | {"retry": "a-task"}, "retry"),
        (DAILY | {"agent": "absent"}, "absent"),
        (DAILY | {"budget": {"dollars": 1}}, "budget.dollars"),
        (DAILY | {"inputs": {"n": 1}}, "no plan that takes them"),
        (DAILY | {"agent": "puppet", "plan": COUNTING}, "both a plan and an agent"),
        ({"cron": "0 8 * * *"}, "no text"),
        ({"cron": "0 8 * * *", "plan": COUNTING}, "needs a value for its input 'n'"),
        ({"webhook": "stripe"}, "'standard' or 'github'"),
        (HOOK | {"overlap": "skip"}, "for a schedule"),
        (HOOK | {"secret": "whsec_c2hvcnQ="}, "at least 24 bytes"),
        (HOOK | {"goal": "Read {{ bdy.title }}"}, "'body'"),
        (HOOK | {"plan": {"steps": []}}, "plan.steps"),
        (HOOK | {"plan": COUNTING, "inputs": {"n": "many"}}, "must be a number"),
        (HOOK | {"plan": COUNTING, "inputs": {"m": "{{ body }}"}}, "no input 'm'"),
    ],
)
def test_a_trigger_that_could_not_run_is_refused_at_once(network, fields, cause):
    status, said = refusal(network.offer(**fields))
    assert status == 422 and cause in said, said


def test_who_may_see_and_change_a_trigger(network):
    hook = network.hook()
    path = f"/api/triggers/{hook['name']}"
    requests = [("GET", path), ("POST", f"{path}/pause"), ("POST", f"{path}/resume")]
    callers = {
        "owner": (network.owner, True, [200, 200, 200]),
        "administrator": (network.admin, True, [200, 200, 200]),
        "reading owner": (network.token(sub="owner", scope="tasks:read"), True, [200, 403, 403]),
        "someone else": (network.token(sub="other"), False, [404, 404, 404]),
        "her agent": (network.token(sub="owner", act={"sub": "worker"}), False, [403, 403, 403]),
    }
    for name, (token, listed, statuses) in callers.items():
        assert (hook["name"] in network.call("GET", "/api/triggers", token).text) == listed, name
        assert [network.call(*each, token).status_code for each in requests] == statuses, name
        if statuses[1] != 200:
            assert network.call("DELETE", path, token).status_code == statuses[1], name
    assert network.offer(callers["her agent"][0], **HOOK).status_code == 403
    assert network.offer(callers["someone else"][0], name=hook["name"], **HOOK).status_code == 409
    assert network.call("DELETE", path).status_code == 204

    entries = network.call("GET", "/api/audit?event=trigger", network.admin).json()["entries"]
    assert [(e["event"], e["subject"]) for e in entries if e["trigger"] == hook["name"]] == [
        ("trigger.added", "owner"),
        *[(f"trigger.{verb}", who) for who in ("owner", "admin") for verb in ("paused", "resumed")],
        ("trigger.removed", "owner"),
    ]


def test_a_secret_is_shown_once_and_stored_encrypted(network):
    secret = (hook := network.hook())["secret"].removeprefix("whsec_")
    assert secret not in json.dumps(network.show(hook)) + network.call("GET", "/api/triggers").text
    stored = b"".join(path.read_bytes() for path in network.folder.rglob("*") if path.is_file())
    assert secret.encode() not in stored and base64.b64decode(secret) not in stored


async def test_a_run_is_its_owners_and_keeps_to_the_budget(network):
    steps = [step(id, "say hi", needs=needs) for id, needs in (("a", []), ("b", ["a"]))]
    hook = network.hook(plan={"steps": steps}, budget={"steps": 1})
    task = await network.finish(network.deliver(hook, {}))
    assert state(task) == "failed" and "budget" in reason(task)
    with pytest.raises(RpcError, match="-32001"):
        await network.rpc(network.token(sub="other")).get(task["id"])


async def test_the_owner_is_the_submitter_and_cannot_approve(network):
    ada, bob = (network.token(sub=name, roles=["managers"]) for name in ("ada", "bob"))
    hook = network.hook(
        ada, plan={"steps": [step("pay", "say paid", approver="managers", approve=True)]}
    )
    task = await network.finish(network.deliver(hook, {}), ada)
    path = f"/api/approvals/{task['id']}/{questions(task)[0]['id']}"
    assert network.call("POST", path, ada, json={"approve": True}).status_code == 403
    network.call("POST", path, bob, json={"approve": True}).raise_for_status()
    assert text(await network.rpc(ada).until(task["id"], "completed")) == "paid"


def test_a_client_runs_with_the_rights_that_it_has_now(network):
    client, _ = network.keys.add_client(name := unique())
    hook = network.hook(network.token(sub=client))
    assert hook["owner"] == name
    assert network.deliver(hook, "say hi").status_code == 202

    def change(**fields):
        network.keys.store.change(
            lambda records: records.with_changed(client, lambda old: old.model_copy(update=fields))
        )

    change(agents=("another",))
    status, said = refusal(network.deliver(hook, "say hi"))
    assert status == 422 and "puppet" in said
    change(agents=None, scopes=("tasks:read",))
    assert refusal(network.deliver(hook, "say hi")) == (403, network.show(hook)["problem"])
    network.keys.admin.remove_client(client)
    network.keys.add_client(name)
    removed = "The client that owns this trigger was removed."
    assert refusal(network.deliver(hook, "say hi")) == (410, removed)
    assert network.show(hook)["runs"][0]["reason"] == removed


def test_a_monthly_cap_stops_new_runs_and_not_a_resend(network):
    client, _ = network.keys.add_client(unique(), monthly_cap={"runs": 1})
    hook = network.hook(network.token(sub=client))
    first = network.deliver(hook, "say hi", id="first").json()
    status, said = refusal(network.deliver(hook, "say hi"))
    assert (status, said) == (402, network.show(hook)["runs"][0]["reason"])
    assert network.deliver(hook, "say hi", id="first").json() == first


def test_an_owner_must_come_from_an_issuer_that_is_trusted_for_good(network):
    records = network.keys.store.load()
    with pytest.raises(RefusedError, match="another network"):
        check_may_own(Caller(issuer="urn:deputize:outer", subject="admin"), records.network)
    person = Caller(issuer=network.provider.issuer, subject="ada", scopes=("admin",))
    for caller, trusting in [
        (ANONYMOUS, {"no_auth": True}),
        (person, {"oidc_issuer": network.provider.issuer}),
    ]:
        trigger = Trigger("id", Definition(name="a"), None, caller, now_ms(), 0, None)
        assert present_owner(trigger, records, Settings(**trusting)).scopes == TASK_SCOPES
        with pytest.raises(RefusedError, match="no longer accepts"):
            present_owner(trigger, records, Settings())


def test_a_person_runs_with_the_rights_of_their_last_token(network):
    def sign_in(scope):
        token = network.provider.sign(aud=network.url, scope=scope)
        network.call("GET", "/api/session", token).raise_for_status()
        return token

    hook = network.hook(sign_in("tasks:run"))
    assert network.deliver(hook, "say hi").status_code == 202
    network.age(hook, "seen_at", 31 * 86_400)
    status, said = refusal(network.deliver(hook, "say hi"))
    assert status == 403 and "for 30 days" in said
    sign_in("tasks:read")
    status, said = refusal(network.deliver(hook, "say hi"))
    assert status == 403 and "scope tasks:run. Their last token lacked it." in said
    sign_in("tasks:run tasks:read")
    assert network.deliver(hook, "say hi").status_code == 202


def test_the_commands(network, tmp_path):
    env = {"DEPUTIZE_URL": network.url, "DEPUTIZE_TOKEN": network.token(sub="eve")}

    def triggers(*args, stdin=None):
        done = CliRunner().invoke(app, ["triggers", *args], stdin, env, catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.stdout

    (plan := tmp_path / "plan.yaml").write_text(json.dumps(COUNTING))
    options = ["--plan", str(plan), "--input", "n:=3", "--max-cost", "2", "--overlap", "skip"]
    when = ["--cron", "0 8 29 2 *", "--timezone", "Asia/Tokyo"]
    assert "Its first run is at" in triggers("add", "leap", *when, *options)
    shown = json.loads(triggers("show", "leap", "--json"))
    assert shown["next_run"].endswith("-02-28T23:00:00+00:00")
    assert (shown["inputs"], shown["budget"], shown["overlap"]) == ({"n": 3}, {"cost": 2}, "skip")

    secret = "the sender's own secret"
    options = ["--agent", "puppet", "--webhook", "github", "--secret", "-"]
    added = triggers("add", "pushes", "say \x1b[2J", *options, stdin=f"{secret}\n")
    assert added == f"WEBHOOK_URL={network.url}/hooks/pushes\nWEBHOOK_SECRET={secret}\n"
    task = network.deliver({"name": "pushes", "webhook": "github", "secret": secret}, {}).json()
    shown = triggers("show", "pushes")
    assert task["task"] in shown and r"say \x1b[2J" in shown

    triggers("pause", "leap")
    rows = [line.split("  ") for line in triggers("list").splitlines()]
    assert [cell.strip() for cell in rows[1] if cell] == [
        *("leap", "eve", "0 8 29 2 * (Asia/Tokyo)", "paused")
    ]
    assert "Its next run is at" in triggers("resume", "leap")
    triggers("remove", "leap")
    assert "leap" not in triggers("list")
