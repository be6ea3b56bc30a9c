"""Conversations, their list and the goal box, in Chromium."""

import base64
import re
import struct
import zlib

import pytest
from playwright.sync_api import expect

from support.browser import (
    SCREENS,
    button,
    copied,
    expect_accessible,
    expect_step,
    expect_task,
    follow_up,
    headers_of,
    node,
    on_both_screens,
    open_details,
    open_page,
    panel,
    show,
    sign_in_with,
    start,
    submit,
    turn,
)
from support.commands import until
from support.stage import plan, step, unique
from support.tokens import bearer
from support.wire import message

MARKDOWN = """# Fares
| Ticket | Price |
|---|--:|
| **Adult** | 37 |

3. first
4. second
   - inner

So 2*3*4 is in fares.md, and `x < y`.

```python
print("<b>")
```
"""


def downloaded(page, within, name):
    with page.expect_download() as download:
        within.get_by_role("button", name=f"Download {name}").click()
    assert download.value.suggested_filename == name
    return download.value.path().read_bytes()


def png(width, height, colour):
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress((b"\0" + bytes(colour) * width) * height))
    return b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b"")


def file_part(name, content, media_type="text/plain"):
    return {"raw": base64.b64encode(content).decode(), "filename": name, "mediaType": media_type}


def open_list(page, screen):
    if screen == "phone":
        open_page(page, "Tasks")
    return panel(page, "Tasks")


@on_both_screens
def test_a_context_is_one_page_and_one_row_and_keeps_its_agent(page, stage, screen):
    sign_in_with(page, stage, stage.keys.token(stage.url, sub=unique()))
    page.get_by_label("Agent", exact=True).select_option("puppet")
    open_page(page, "Agents")
    expect(page.get_by_role("heading", level=1)).to_have_text("Agents")
    page.go_back()
    expect(page.get_by_label("Agent", exact=True)).to_have_value("puppet")
    expect_accessible(page)
    submit(page, f"say {MARKDOWN}")
    answer = panel(page, "Answer")
    expect(answer.get_by_role("heading")).to_have_text("Fares")
    expect(answer.get_by_role("cell")).to_have_text(["Adult", "37"])
    expect(answer.get_by_role("cell").last).to_have_css("text-align", "right")
    expect(answer.locator("ol[start='3'] ul")).to_have_text("inner")
    expect(answer).to_contain_text("So 2*3*4 is in fares.md, and x < y.")
    expect(answer.get_by_role("link")).to_have_count(0)
    assert copied(page, button(answer, "Copy the code")) == 'print("<b>")\n'

    expect(page.get_by_label("Agent", exact=True)).to_have_value("puppet")
    image = {"name": "red.png", "mimeType": "image/png", "buffer": png(900, 30, (200, 0, 0))}
    page.locator("input[type=file]").set_input_files(image)
    follow_up(page, "return-file")
    preview = page.get_by_role("img", name="Preview of red.png")
    expect(preview).to_have_attribute("width", "900")
    corner = "canvas => [...canvas.getContext('2d').getImageData(0, 0, 1, 1).data]"
    assert preview.evaluate(corner) == [200, 0, 0, 255]
    expect(preview).to_be_in_viewport()

    page.reload()
    expect(page.locator(".goal")).to_contain_text(["say # Fares", "return-file"])
    expect(turn(page)).to_contain_text("Sent to puppet")
    page.evaluate("scrollTo(0, 0)")
    expect(page.get_by_label("Follow-up")).to_be_in_viewport(ratio=1)
    expect_accessible(page)
    row = open_list(page, screen).get_by_role("link")
    expect(row).to_have_count(1)
    expect(row).to_contain_text("say # Fares")
    expect(row).to_contain_text("2 turns")


@on_both_screens
def test_a_plan_is_changed_and_denied_and_its_follow_up_asks_again(console, stage):
    word = unique()
    long = f"say {word} {'and so on ' * 300}then mail it to everyone"
    plans = [[step("a", long)], [step("b", f"say {word} less")], [step("c", f"mail {word}")]]
    goal, approve = stage.script(plans=plans), console.get_by_label("Approve the plan first")
    console.get_by_label("Goal").fill(goal)
    approve.check()
    open_page(console, "Agents")
    console.go_back()
    console.reload()
    expect(approve).to_be_checked()
    button(console, "Run").click()

    approval = console.get_by_role("form", name="Approval needed")
    expect(approval).to_contain_text(long)
    button(console, "Ask for changes").click()
    expect(approval.get_by_role("alert")).to_have_text("Say what should change.")
    expect_accessible(console)
    console.get_by_label("Your reply").fill(f"Shorter, {word}")
    console.get_by_label("Your reply").press("Control+Enter")
    button(console, "Ask for changes").click()
    expect(approval).to_contain_text(f"say {word} less")
    assert stage.calls(f"Shorter, {word}")

    console.get_by_label("Your reply").fill("Do not mail anyone")
    button(console, "Deny").click()
    expect_task(console, "Denied")
    expect(console.locator(".exchange .bubble")).to_have_text(
        [f"Asked for changes. Shorter, {word}", "Denied. Do not mail anyone"]
    )
    expect(console.get_by_role("alert")).to_have_count(0)
    expect(console.locator(".tasks [aria-current]")).to_contain_text("Denied")

    expect(approve).to_be_checked()
    follow_up(console, f"{goal} Make it shorter")
    expect(approval).to_contain_text(f"mail {word}")
    expect(turn(console).locator(".goal")).to_contain_text("Approve the plan first")
    assert not [call for call in stage.calls(word) if isinstance(call["parts"][0][1], str)]
    expect(button(console, "Run")).to_be_disabled()
    button(console, "Approve").click()
    expect_task(console, "Completed")


def test_a_run_is_watched_answered_and_reloaded(console, stage):
    gate = unique()
    steps = [
        step("slow", f"hold {gate}"),
        step("city", "ask Which city?"),
        step("costly", "spend 2"),
        step("last", "say Go to {{ steps.city.text }}", needs=["slow", "costly"]),
    ]
    checks = [
        {"name": "figures", "outcome": "passed", "detail": "All are in the evidence."},
        {"name": "claims", "outcome": "unverified", "step": "slow"},
    ]
    submit(
        console, stage.script(plans=[steps], verdicts=[{"decision": "approve", "checks": checks}])
    )

    def expect_midway():
        expect_step(console, "slow", "Running")
        expect_step(console, "city", "Waiting")
        expect_step(console, "costly", "Completed")
        expect_step(console, "last", "Not started")
        expect(console.get_by_role("form", name="Question")).to_contain_text("Which city?")
        expect(node(console, "slow")).to_contain_text("puppet")

    open_details(console)
    expect_midway()
    console.get_by_label("Your reply").fill("   ")
    button(console, "Answer").click()
    expect(console.get_by_role("alert")).to_have_text("Type an answer first.")
    node(console, "costly").click()
    expect(panel(console, "Step costly")).to_be_focused()
    console.get_by_label("Your reply").fill("Zürich")
    console.reload()
    expect_midway()
    expect(panel(console, "Step costly")).to_contain_text("200 tokens")
    expect(panel(console, "Step costly")).to_contain_text("$0.50")
    expect(console.get_by_label("Your reply")).to_have_value("Zürich")

    console.get_by_label("Your reply").press("Control+Enter")
    expect_step(console, "city", "Completed")
    expect(console.get_by_role("form", name="Question")).to_have_count(0)
    expect_step(console, "slow", "Running")
    stage.release(gate)
    expect_task(console, "Completed")
    expect(panel(console, "Answer")).to_contain_text("Go to Zürich")
    expect(panel(console, "Review").get_by_role("listitem")).to_contain_text(
        ["All are in the evidence.", "Not verified."]
    )

    expect(console.get_by_role("note")).to_have_text("Not verified claims")

    def bar(name):
        row = panel(console, "Timeline").get_by_role("link").filter(has_text=name)
        box = row.locator(".bar").first.bounding_box()
        return box["x"], box["x"] + box["width"]

    assert bar("costly")[0] < bar("slow")[1] <= bar("last")[0] + 1
    assert node(console, "slow").bounding_box()["x"] < node(console, "last").bounding_box()["x"]

    # The events one by one, and the stored task, must add up to the same page.
    live = console.locator(".plan").inner_text()
    console.reload()
    expect(console.locator(".plan")).to_have_text(live, use_inner_text=True)


def test_a_run_is_followed_across_a_crash_of_the_orchestrator(console, stage):
    gate = unique()
    show(console, stage, start(stage, plan(step("slow", f"hold {gate}"))))
    expect(turn(console).get_by_role("link", name="Running slow")).to_be_visible()
    stage.orchestrator.kill()
    try:
        expect(console.get_by_role("main").get_by_role("alert")).to_contain_text("Trying again")
    finally:
        stage.release(gate)
        stage.orchestrator.start()
    expect_task(console, "Completed")
    expect(console.get_by_role("alert")).to_have_count(0)


@on_both_screens
def test_a_retry_is_linked_and_shows_its_files_and_kept_evidence(console, stage):
    word, long = unique(), "a-step-with-a-very-long-name-that-differs-only-at-its-end-"
    steps = (
        step(f"{long}1", f"mail {word}"),
        step(f"{long}2", "file receipt.bin", approve=True, needs=f"{long}1"),
    )
    show(console, stage, start(stage, "W" * 300, plan(*steps), file_part("bill.txt", b"9 euros")))
    expect_task(console, "Needs you")
    expect(button(console, "Ask for changes")).to_have_count(0)
    button(console, "Deny").click()
    expect_task(console, "Denied")

    button(console, "Retry").click()
    button(console, "Approve").click()
    expect_task(console, "Completed")
    retry = console.url
    assert len(stage.calls(f"mail {word}")) == 1
    assert downloaded(console, turn(console).locator(".goal"), "bill.txt") == b"9 euros"
    assert downloaded(console, panel(console, "Answer"), "receipt.bin") == bytes(range(256))
    turn(console).get_by_role("link", name="A retry of an earlier turn").click()
    expect(console).not_to_have_url(retry)
    expect(button(console, "Retry")).to_have_count(0)
    turn(console, 0).get_by_role("link", name="See its retry").click()
    expect(console).to_have_url(retry)

    open_details(console)
    artifacts = panel(console, "Artifacts").locator("button .clip")
    expect(artifacts).to_have_text([f"{long}1.txt", "receipt.bin", "evidence.json"])
    node(console, f"{long}1").click()
    kept = panel(console, f"Step {long}1")
    expect(kept).to_be_in_viewport()
    expect(kept.locator(".call")).to_contain_text("Sent.")
    overflowing = """all => all.filter(
        (each) => each.scrollWidth > each.clientWidth || each.scrollHeight > each.clientHeight
    ).length"""
    assert (
        console.locator(".node, .node strong, .timeline .row > :last-child").evaluate_all(
            overflowing
        )
        == 0
    )
    expect_accessible(console)


def test_cancelling_stops_the_steps(console, stage):
    show(console, stage, start(stage, plan(step("slow", f"hold {unique()}"))))
    open_details(console)
    expect_step(console, "slow", "Running")
    button(console, "Cancel").click()
    button(console, "Cancel the task").click()
    expect_task(console, "Canceled")
    expect_step(console, "slow", "Canceled")


@pytest.mark.parametrize("screen", ["phone"])  # The next test does it on a desktop.
def test_a_task_is_followed_with_only_the_scope_to_run(page, stage, screen):
    sign_in_with(page, stage, stage.keys.token(stage.url, sub=unique(), scope="tasks:run"))
    word = unique()
    submit(page, stage.script(plans=[[step("a", f"ask {word}?")]]))
    page.get_by_label("Your reply").fill("Because")
    button(page, "Answer").click()
    expect_task(page, "Completed")
    expect(panel(page, "Answer")).to_have_text("Because")
    assert len(stage.calls(f"ask {word}?")) == 2  # The agent's one task, and the reviewer's.
    expect(open_list(page, screen).get_by_role("link")).to_contain_text("Completed")
    expect(page.get_by_role("alert")).to_have_count(0)
    expect_accessible(page)
    panel(page, "Tasks").get_by_role("link").click()
    expect_task(page, "Completed")
    page.reload()
    expect(page.get_by_role("main")).to_contain_text("Without the scope tasks:read")


def test_a_message_is_not_repeated_in_the_next_persons_name(new_profile, stage):
    page = new_profile  # Its clock cannot be put back.
    first, second = (stage.keys.token(stage.url, sub=unique(), scope="tasks:run") for _ in "12")
    page.clock.install()
    sign_in_with(page, stage, first)
    page.get_by_label("Agent", exact=True).select_option("puppet")
    submit(page, "ask Why?")
    expect_task(page, "Needs you")
    # Nor is one that is still on its way answered on the next person's page.
    page.route(
        f"{stage.url}/", lambda route: "Unanswered" in route.request.post_data or route.continue_()
    )
    with page.expect_request(lambda request: "Unanswered" in (request.post_data or "")) as held:
        submit(page, "Unanswered")
    with page.expect_event("requestfailed", lambda request: request == held.value):
        button(page, "Sign out").click()
    sign_in_with(page, stage, second)
    bodies = []
    page.on("request", lambda request: bodies.append(request.post_data or ""))
    page.clock.fast_forward(60_000)
    submit(page, stage.script(plans=[[step("a", "say hello")]]))
    expect_task(page, "Completed")
    assert not [body for body in bodies if "Why?" in body]


def test_a_roles_approval_is_waited_for_and_not_found_is_no_error(console, stage):
    task = start(stage, plan(step("pay", "say paid", approver="managers")))
    show(console, stage, task)
    waiting = console.get_by_role("form", name="Waiting for managers to approve")
    expect(waiting).to_contain_text("say paid")
    expect(waiting.get_by_role("button")).to_have_count(0)
    expect_task(console, "Waiting")
    expect(console.locator(".tasks [aria-current]")).to_contain_text("Waiting for managers")
    manager = bearer(stage.keys.token(stage.url, sub="maria", roles=["managers"]))
    [asked] = stage.http.get(f"/api/approvals?task={task}", headers=manager).json()["approvals"]
    decision = f"/api/approvals/{task}/{asked['question']}"
    stage.http.post(decision, json={"approve": True}, headers=manager).raise_for_status()
    expect(console.locator(".exchange .bubble")).to_have_text("Approved by maria (managers).")

    lacking = {"decision": "replan", "final": True, "not_found": True, "reason": "No fares."}
    submit(console, stage.script(plans=[[step("a", "say Nothing")]], verdicts=[lacking]))
    expect(console.get_by_role("note").locator(".badge")).to_have_text("Not found")
    expect(console.get_by_role("alert")).to_have_count(0)


def test_a_task_at_an_agents_address_is_answered_and_keeps_that_agent(console, stage):
    sent = {"message": message("ask Which floor?")}
    path, headers = "/agents/puppet/message:send", headers_of(stage.token)
    show(console, stage, stage.http.post(path, json=sent, headers=headers).json()["task"]["id"])
    console.get_by_label("Your reply").fill("Third")
    button(console, "Answer").click()
    expect(panel(console, "Answer")).to_have_text("Third")
    expect(console.get_by_label("Agent", exact=True)).to_have_value("puppet")


def test_many_waiting_turns_leave_the_browser_a_connection(console, stage):
    context = unique()
    asks = [start(stage, plan(step("a", f"ask Number {n}?")), contextId=context) for n in range(22)]
    questions = console.locator(".question > .text")
    show(console, stage, asks[-1])
    expect(questions).to_have_count(10)
    turn(console).get_by_label("Your reply").fill("Last")
    turn(console).get_by_label("Your reply").press("Control+Enter")
    expect_task(console, "Completed")
    # A link to an early turn does not load every turn after it.
    show(console, stage, asks[0])
    expect(questions).to_have_text([f"Number {n}?" for n in range(21) if n not in (10, 11)])
    button(console, "Show earlier turns").click()
    expect(questions).to_have_text([f"Number {n}?" for n in range(21)])


DROP = """([target, name]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File(["dropped"], name));
    const options = { dataTransfer, bubbles: true, cancelable: true };
    return document.querySelector(target).dispatchEvent(new DragEvent("drop", options));
}"""


@on_both_screens
def test_files_are_picked_or_dropped_anywhere_and_arrive_whole(console, stage):
    word = unique()
    console.get_by_label("Goal").press("Escape")
    console.keyboard.press("a")
    expect(console.get_by_role("heading", level=1)).to_have_text("Agents")
    assert console.evaluate(DROP, ["h1", "dropped.txt"]) is False
    expect(button(console, "Remove dropped.txt")).to_be_visible()
    console.evaluate(DROP, ["nav", "unwanted.txt"])
    button(console, "Remove unwanted.txt").click()
    picked = {"résumé, 1.bin": bytes(range(256)), "empty.txt": b""}
    console.locator("input[type=file]").set_input_files(
        [{"name": name, "mimeType": "text/plain", "buffer": raw} for name, raw in picked.items()]
    )
    console.get_by_label("Agent", exact=True).select_option("puppet")
    submit(console, f"say {word}")
    expect_task(console, "Completed")
    [call] = stage.calls(word)
    assert [content for _, content in call["parts"][1:]] == [
        {"file": name, "hex": raw.hex()}
        for name, raw in ({"dropped.txt": b"dropped"} | picked).items()
    ]


def test_a_goal_that_cannot_be_sent_is_explained_and_kept(console, stage, tmp_path):
    submit(console, " ")
    expect(console.get_by_role("alert")).to_have_text("Say what should be done.")
    (tmp_path / "big").write_bytes(bytes(25 * 2**20))
    console.locator("input[type=file]").set_input_files(tmp_path / "big")
    submit(console, "Read it")
    expect(console.get_by_role("alert")).to_contain_text("takes 24 MiB at most")
    expect(console.get_by_label("Goal")).to_have_value("Read it")


def test_a_new_plan_a_mapped_step_and_a_plan_too_large_to_draw_are_shown(console, stage):
    names = step("__proto__", 'data ["a", "b"]')
    mapped = step("each", "say {{ item }}", for_each="{{ steps.__proto__.data }}")
    submit(console, stage.script(plans=[[names, step("doomed", "fail 99")], [names, mapped]]))
    expect_task(console, "Completed")
    open_details(console)
    expect(console.locator(".node strong")).to_have_text(["__proto__", "each"])
    expect(node(console, "each")).to_contain_text("2/2")
    rows = panel(console, "Timeline").get_by_role("listitem")
    expect(rows).to_contain_text(["doomed earlier plan", "__proto__", "each", "each[", "each["])
    rows.filter(has_text="each[1]").click()
    expect(panel(console, "Step each[1]")).to_contain_text("say b")
    console.keyboard.press("Escape")
    expect(panel(console, "Step each[1]")).to_have_count(0)

    steps = [step(f"s{n}", "say it", needs=[f"s{n - 1}"] if n else []) for n in range(101)]
    show(console, stage, start(stage, plan(*steps, approve_plan=True)))
    expect(console.locator(".proposal > li")).to_have_count(101)
    open_details(console)
    expect(panel(console, "Plan")).to_contain_text("Too large to draw")
    console.locator(".timeline a").last.click()
    expect(panel(console, "Step s100")).to_contain_text("s99")


def test_the_list_is_the_callers_own_and_the_network_searches_it(page, stage):
    anothers = start(stage, "Zürich is not yours", plan(step("a", "say a")))
    token = stage.keys.token(stage.url, sub=unique())
    oldest = start(stage, "The weather in Zürich", plan(step("a", "fail 99")), token=token)
    for number in range(31):
        start(stage, f"Task {number}", plan(step("a", "x"), approve_plan=True), token=token)
    waiting = "/tasks?status=TASK_STATE_INPUT_REQUIRED&pageSize=1"
    until(lambda: stage.http.get(waiting, headers=headers_of(token)).json()["totalSize"] == 31)
    sign_in_with(page, stage, token)
    show(page, stage, anothers)
    expect(page.get_by_role("main")).to_contain_text("There is no such task")

    for screen in ("desktop", "phone"):
        page.set_viewport_size(SCREENS[screen]["viewport"])
        tasks = open_list(page, screen)
        rows, search = tasks.get_by_role("link"), tasks.get_by_label("Search tasks")
        for words in ("weath zurich", oldest[:8]):
            search.fill("nowhere")
            expect(tasks).to_contain_text("No task matches")
            search.fill(words)
            expect(rows).to_have_text(
                [re.compile(r"^The weather in ZürichFailed · (just now|\d+ min ago)$")]
            )
        search.clear()
        expect(rows).to_have_count(30)
        tasks.get_by_label("State").select_option("Failed")
        expect(rows).to_have_count(1)
        tasks.get_by_label("State").select_option("All")
        expect(rows).to_contain_text([f"Task {number}" for number in range(30, 0, -1)])
        expect(rows).to_have_count(30)
        button(page, "Show older tasks").click()
        expect(rows).to_have_count(32)
    expect_accessible(page)

    start(stage, "One more", plan(step("a", "say a")), token=token)
    expect(rows.first).to_contain_text("One more")
    page.keyboard.press("/")
    page.keyboard.press("Escape")
    page.set_viewport_size(SCREENS["desktop"]["viewport"])
    page.keyboard.press("j")
    expect(page.get_by_role("heading", level=1)).to_have_text("One more")
