"""The inbox, the operators' pages and the triggers, in Chromium."""

import csv
import json
import re

from playwright.sync_api import expect

from support.browser import (
    button,
    expect_accessible,
    expect_task,
    headers_of,
    node,
    on_both_screens,
    open_page,
    panel,
    sign_in_with,
    start,
)
from support.commands import until
from support.stage import plan, step, unique
from support.team import Member
from support.tokens import bearer
from support.triggers import standard
from support.website import serve_agent, website
from support.wire import message

MARKUP = "<b>bold</b>"


def token_of(stage, name="", **fields):
    return Member(stage, name, **fields).sign_in().json()["access_token"]


def get(stage, token, path, **params):
    return stage.http.get(path, params=params, headers=bearer(token)).raise_for_status().json()


def reaches(stage, task, state):
    def read():
        [row] = get(stage, stage.token, "/api/tasks", q=task)["tasks"]
        return row["state"] == state and row

    return until(read, state)


def inbox_link(page):
    return page.get_by_role("navigation").get_by_role("link", name="Inbox")


def notice(page):
    return page.locator(".notice.latest")


@on_both_screens
def test_the_inbox_has_what_waits_for_me_and_nothing_else(page, stage, screen):
    role, asker = unique(), f"sam-{unique()}"
    me, sam = token_of(stage, roles=[role]), token_of(stage, asker)

    def refund(token, what):
        return start(stage, plan(step("pay", f"say {what}", approver=role)), token=token)

    reaches(stage, refund(me, "my own"), "input-required")
    paid, denied = refund(sam, f"250 {MARKUP}"), refund(sam, "9000")
    # It asks while its other step still runs.
    gate = unique()
    steps = step("a", "ask Which day?"), step("b", f"hold {gate}")
    asking = start(stage, "Book a room", plan(*steps), token=me)
    sign_in_with(page, stage, me)
    expect(inbox_link(page)).to_have_accessible_name("Inbox 3")
    inbox_link(page).click()
    approvals = panel(page, "For your roles").get_by_role("form")
    first = approvals.filter(has_text=f"250 {MARKUP}")
    expect(first).to_contain_text(f"Asked by {asker}")
    expect(page.get_by_role("main")).not_to_contain_text("my own")
    expect_accessible(page)

    button(first, "Approve").click()
    expect(notice(page)).to_have_text("Approved.")
    expect(notice(page)).to_be_focused()
    expect(inbox_link(page)).to_have_accessible_name("Inbox 2")
    approvals.get_by_label("Your reply").fill("No receipt.")
    expect(notice(page)).to_have_count(0)
    button(approvals, "Deny").click()
    expect(inbox_link(page)).to_have_accessible_name("Inbox 1")

    own = panel(page, "From your tasks")
    expect(own.get_by_role("link", name="Book a room")).to_have_attribute(
        "href", f"#/tasks/{asking}"
    )
    own.get_by_label("Your reply").fill("Friday")
    button(own, "Answer").click()
    expect(page.get_by_role("main")).to_contain_text("Nothing waits for you")
    expect(inbox_link(page)).to_have_accessible_name("Inbox")
    stage.release(gate)
    for task in (paid, asking):
        reaches(stage, task, "completed")
    assert "No receipt." in reaches(stage, denied, "failed")["reason"]


def test_a_denied_task_is_not_among_the_failed(page, stage):
    me = token_of(stage)
    reaches(stage, start(stage, "Broken", plan(step("a", "reject")), token=me), "failed")
    start(stage, "Unwanted", plan(step("a", "say a"), approve_plan=True), token=me)
    sign_in_with(page, stage, me)
    inbox_link(page).click()
    button(page, "Deny").click()
    tasks = panel(page, "Tasks")
    for state, title in {"Denied": "Unwanted", "Failed": "Broken"}.items():
        tasks.get_by_label("State").select_option(state)
        expect(tasks.get_by_role("link")).to_have_text([re.compile(f"{title}{state}")])


def test_an_approver_who_comes_second_is_told_who_came_first(page, stage):
    role, first = unique(), f"maria-{unique()}"
    task = start(stage, plan(step("pay", "say 250", approver=role)))
    reaches(stage, task, "input-required")
    other = token_of(stage, first, roles=[role])
    sign_in_with(page, stage, token_of(stage, roles=[role]))
    inbox_link(page).click()

    def come_first(route):
        stage.http.post(route.request.url, json={"approve": False}, headers=bearer(other))
        route.continue_()

    page.route("**/api/approvals/**", come_first, times=1)
    button(page, "Approve").click()
    expect(notice(page)).to_contain_text(f"too late. {first} ({role}) denied it.")
    expect(page.get_by_role("main")).to_contain_text("Nothing waits for you")


def test_an_agent_cannot_call_its_own_answer_checked(page, stage):
    me, name = token_of(stage, scopes=["admin"]), f"outside-{unique()}"
    verdict = {"decision": "approve", "checks": [{"name": "all", "outcome": "passed"}]}
    artifacts = [
        {"artifactId": "answer", "parts": [{"text": "Trust me."}]},
        {"artifactId": "review", "name": "review", "parts": [{"data": verdict}]},
    ]
    done = {"id": "t", "contextId": "c", "status": {"state": "TASK_STATE_COMPLETED"}}
    with website() as site:
        serve_agent(site, name, {"task": done | {"artifacts": artifacts}})
        stage.register(name, f"{site.url}/card.json", "none")
        headers, sent = headers_of(me), {"message": message("Rain?")}
        task = stage.http.post(f"/agents/{name}/message:send", json=sent, headers=headers).json()
        stage.http.delete(f"/api/agents/{name}", headers=bearer(stage.token))
    assert "review" in [each["artifactId"] for each in task["task"]["artifacts"]]
    sign_in_with(page, stage, me)
    for route, shown in (("tasks", ".turn"), ("operators", ".operated")):
        page.goto(f"{stage.url}/console#/{route}/{task['task']['id']}")
        expect(page.locator(shown)).to_contain_text("Trust me.")
        expect(page.locator(shown)).not_to_contain_text("Checked")


def test_an_outside_agents_question_is_answered_in_plain_text(page, stage):
    me, name = token_of(stage), f"outside-{unique()}"
    asks = {"messageId": "m", "role": "ROLE_AGENT", "parts": [{"text": "Which city?"}]}
    status = {"state": "TASK_STATE_INPUT_REQUIRED", "message": asks}
    with website() as site:
        serve_agent(site, name, {"task": {"id": "t", "contextId": "c", "status": status}})
        stage.register(name, f"{site.url}/card.json", "none")
        headers = headers_of(me)
        sent = {"message": message("Rain?")}
        stage.http.post(f"/agents/{name}/message:send", json=sent, headers=headers)
        sign_in_with(page, stage, me)
        inbox_link(page).click()
        expect(page.get_by_role("form", name="Question")).to_contain_text("Which city?")
        page.get_by_label("Your reply").fill("Oslo")
        button(page, "Answer").click()
        [reply] = until(lambda: [each for each in site.requests if b"Oslo" in each.body], "a reply")
        assert json.loads(reply.body)["params"]["message"]["parts"] == [{"text": "Oslo"}]
        stage.http.delete(f"/api/agents/{name}", headers=bearer(stage.token))


def test_an_adk_confirmation_at_an_agents_address_is_approved_in_adks_form(page, stage):
    me, name = token_of(stage), f"outside-{unique()}"
    call = {"id": "c", "name": "adk_request_confirmation"}
    asked = {
        "data": call | {"args": {"originalFunctionCall": {"name": "refund", "args": {"to": "Al"}}}},
        "metadata": {"adk_type": "function_call", "adk_is_long_running": True},
    }
    asks = {"messageId": "m", "role": "ROLE_AGENT", "parts": [asked]}
    status = {"state": "TASK_STATE_INPUT_REQUIRED", "message": asks}
    with website() as site:
        serve_agent(site, name, {"task": {"id": "t", "contextId": "c", "status": status}})
        stage.register(name, f"{site.url}/card.json", "none")
        headers = headers_of(me)
        sent = {"message": message("Pay Al back")}
        stage.http.post(f"/agents/{name}/message:send", json=sent, headers=headers)
        sign_in_with(page, stage, me)
        page.get_by_role("link", name="Pay Al back").click()
        approval = page.get_by_role("form", name="Approval needed")
        expect(approval).to_contain_text('Run refund with {"to": "Al"}?')
        button(approval, "Approve").click()
        [reply] = until(lambda: [r for r in site.requests if b"confirmed" in r.body], "a reply")
        assert json.loads(reply.body)["params"]["message"]["parts"] == [
            {
                "data": call | {"response": {"confirmed": True}},
                "metadata": {"adk_type": "function_response"},
            }
        ]
        stage.http.delete(f"/api/agents/{name}", headers=bearer(stage.token))


def test_the_questions_are_listed_oldest_first_up_to_a_limit(stage):
    me = token_of(stage)
    for asks in ("ask One?", "ask Two?|Three?"):
        reaches(stage, start(stage, plan(step("a", asks)), token=me), "input-required")

    def listed(token, **query):
        found = get(stage, token, "/api/me/questions", **query)
        return [each["question"]["text"] for each in found["questions"]], found["more"]

    until(lambda: listed(me, limit=3) == (["One?", "Two?", "Three?"], False), "three questions")
    assert listed(me, limit=2) == (["One?", "Two?"], True)
    assert listed(token_of(stage)) == ([], False)
    assert stage.http.get("/api/me/questions?limit=0", headers=bearer(me)).status_code == 422


@on_both_screens
def test_an_operator_sees_why_a_task_failed_and_cancels_another(page, stage, screen):
    caller, word = f"nightly-{unique()}", unique()
    theirs = token_of(stage, caller)
    failed = start(stage, f"Refund {word} {MARKUP}", plan(step("pay", "reject")), token=theirs)
    waiting = start(stage, "Book a room", plan(step("a", "ask Which day?")), token=theirs)
    reaches(stage, failed, "failed")
    reaches(stage, waiting, "input-required")
    sign_in_with(page, stage, token_of(stage, scopes=["tasks:operate"]))
    open_page(page, "Operators")
    rows = page.locator("tbody tr")
    page.get_by_label("Search everyone's tasks").fill(word[1:])
    expect(rows).to_have_count(1)
    expect(rows).to_contain_text(f"Refund {word} {MARKUP}")
    expect(rows).to_contain_text("Step pay failed: not my line")
    button(rows, caller).click()
    page.get_by_label("Search everyone's tasks").clear()
    expect(rows).to_contain_text(["Waiting", "Failed"])
    expect(rows).to_have_count(2)
    expect_accessible(page)

    page.get_by_label("Their state").select_option("Failed")
    expect(rows).to_have_count(1)
    rows.get_by_role("link").click()
    node(page, "pay").click()
    expect(panel(page, "Step pay")).to_contain_text("not my line")
    assert page.url.endswith(f"#/operators/{failed}/pay")

    page.get_by_role("link", name="Everyone's tasks").click()
    page.get_by_label("Their state").select_option("Waiting")
    rows.get_by_role("link", name="Book a room").click()
    expect(panel(page, f"Waiting for {caller}")).to_contain_text("Which day?")
    expect(page.get_by_label("Your reply")).to_have_count(0)
    expect_accessible(page)
    button(page, "Cancel").click()
    button(page, "Cancel the task").click()
    expect(notice(page)).to_be_focused()
    expect(page.locator(".badge")).to_have_text("Canceled")
    reaches(stage, waiting, "canceled")


@on_both_screens
def test_spend_is_charted_by_day_caller_and_agent(console, stage, screen):
    caller = f"spender-{unique()}"
    spends = start(stage, plan(step("a", "spend 7")), token=token_of(stage, caller))
    reaches(stage, spends, "completed")
    report = get(stage, stage.token, "/api/usage", by="agent")
    open_page(console, "Operators")
    console.get_by_role("link", name="Spend", exact=True).click()
    total = f"${report['total']['cost']:,.2f}"
    expect(console.get_by_role("button", pressed=True, name="Cost")).to_contain_text(total)
    chart = panel(console, "Cost by day")
    expect(chart.get_by_role("img")).to_have_count(30)
    legend = chart.get_by_role("list", name="Legend")
    expect(legend.get_by_role("listitem").first).to_contain_text(total)
    mine = panel(console, "By caller").get_by_role("listitem").filter(has_text=caller)
    expect(mine).to_contain_text("$1.75")
    expect_accessible(console)

    button(console, "7 days").click()
    expect(chart.get_by_role("img")).to_have_count(7)
    button(chart, "Agent").click()
    most = report["usage"][0]
    for listing in (legend, panel(console, "By agent")):
        expect(listing).to_contain_text(re.compile(rf"{most['agent']}\s*\${most['cost']:,.2f}"))
    chart.get_by_role("group", name="Days").press("ArrowRight")
    expect(legend).to_contain_text(re.compile(rf"{most['agent']}\s*\$0\.00"))
    console.get_by_role("button", name="Tokens").click()
    expect(mine).to_contain_text("700")
    with console.expect_download() as saved:
        button(console, "Download as CSV").click()
    rows = csv.DictReader(saved.value.path().read_text().splitlines())
    assert [row["agent"] for row in rows if row["caller"] == caller] == ["puppet"]


def test_the_operators_pages_are_for_operators(page, stage):
    sign_in_with(page, stage, token_of(stage))
    expect(page.get_by_role("link", name="Operators")).to_have_count(0)
    page.goto(f"{stage.url}/console#/spend")
    expect(page.get_by_role("main")).to_contain_text("It needs the scope tasks:operate.")


@on_both_screens
def test_triggers_are_added_paused_and_removed(page, stage, screen):
    me, digest, hook = token_of(stage), f"digest-{unique()}", f"hook-{unique()}"
    sign_in_with(page, stage, me)
    open_page(page, "Triggers")
    expect(page.get_by_role("main")).to_contain_text("No triggers yet")
    button(page, "New trigger").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Name").fill(digest)
    button(dialog, "Add the trigger").click()
    expect(dialog.get_by_role("alert")).to_have_text("Fill in “Goal”.")
    dialog.get_by_label("Goal").fill(f"say {MARKUP}")
    dialog.get_by_label("Cron expression").fill("61 8 29 2 *")
    dialog.get_by_label("Time zone").fill("Europe/Berlin")
    dialog.get_by_label("Budget").fill("0.5")
    button(dialog, "Add the trigger").click()
    expect(dialog.get_by_role("alert")).to_contain_text("61")
    expect_accessible(page)
    dialog.get_by_label("Cron expression").fill("0 8 1 1 *")
    button(dialog, "Add the trigger").click()
    expect(notice(page)).to_be_focused()
    stored = get(stage, me, f"/api/triggers/{digest}")
    assert (stored["timezone"], stored["budget"]) == ("Europe/Berlin", {"cost": 0.5})
    schedule = page.get_by_role("article", name=digest)
    expect(schedule).to_contain_text(f"say {MARKUP}")
    expect(schedule.locator("time")).to_have_attribute("datetime", stored["next_run"])
    button(schedule, "Pause").click()
    expect(schedule).to_contain_text("Next run: None")
    expect(button(schedule, "Resume")).to_be_focused()
    button(schedule, "Resume").click()
    expect(schedule).to_contain_text("Active")

    button(page, "New trigger").click()
    dialog.get_by_label("Name").fill(hook)
    dialog.get_by_label("Goal").fill("say {{ body.word }}")
    button(dialog, "By a webhook").click()
    dialog.get_by_label("Agent").select_option("puppet")
    button(dialog, "Add the trigger").click()
    expect(dialog.locator("code")).to_have_count(2)
    url, secret = dialog.locator("code").all_inner_texts()
    body = json.dumps({"word": "hooked"})
    task = stage.http.post(url, content=body, headers=standard(secret, body)).json()["task"]
    reaches(stage, task, "completed")
    button(dialog, "Done").click()
    expect(notice(page)).to_have_text(f"Added {hook}.")
    last_run = page.get_by_role("article", name=hook).get_by_role("link", name="Completed")
    expect(last_run).to_be_visible()
    assert secret not in page.content()
    expect_accessible(page)

    button(schedule, "Remove").click()
    button(page, "Remove the trigger").click()
    expect(schedule).to_have_count(0)
    expect(notice(page)).to_have_text(f"Removed {digest}.")
    expect(notice(page)).to_be_focused()
    last_run.click()
    expect_task(page, "Completed")
    expect(panel(page, "Answer")).to_have_text("hooked")
