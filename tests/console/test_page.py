"""The console in Chromium, on a real orchestrator whose agents and planner are puppets."""

import json

import httpx
import pytest
from playwright.sync_api import expect

from deputize.auth.links import make_link
from support.browser import button, expect_step, expect_task, node, panel, submit
from support.commands import until
from support.stage import open_stage, plan, step, unique
from support.tokens import Keys, bearer
from support.website import website
from support.wire import message

MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script><b id=bold>b</b>'


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    with open_stage(tmp_path_factory.mktemp("stage")) as stage:
        stage.keys = Keys(stage.home)
        with httpx.Client(base_url=stage.url, trust_env=False, timeout=60) as stage.http:
            yield stage


@pytest.fixture
def console(page, stage):
    page.goto(make_link(stage.keys.store, stage.url))
    expect(page.get_by_label("Goal")).to_be_focused()
    return page


def start(stage, *parts, token=None):
    """Start a task from outside the page, and return its id."""
    sent = {"message": message(*parts), "configuration": {"returnImmediately": True}}
    headers = bearer(token or stage.token) | {"A2A-Version": "1.0"}
    return stage.http.post("/message:send", json=sent, headers=headers).json()["task"]["id"]


def show(page, stage, task):
    page.goto(f"{stage.url}/console#/tasks/{task}")


def sign_in_with(page, stage, token):
    page.goto(f"{stage.url}/console")
    page.get_by_text("Use an access token").click()
    page.get_by_label("Access token").fill(f" Bearer {token} ")
    button(page, "Sign in").click()


def downloaded(page, within, name):
    with page.expect_download() as download:
        button(within, f"Download {name}").click()
    assert download.value.suggested_filename == name
    return download.value.path().read_bytes()


def test_the_review_shows_that_an_answer_is_checked_and_what_it_cites(console, stage):
    verdict = {"decision": "approve", "checks": [{"name": "quotations", "outcome": "passed"}]}
    submit(console, stage.script(plans=[[step("a", f"cite {MARKUP}")]], verdicts=[verdict]))
    expect(panel(console, "Review")).to_contain_text("Checked: every check passed.")
    expect(panel(console, "Review")).to_contain_text(f"[1] notes.md, page 2: “{MARKUP}”")


def test_a_steps_words_are_shown_while_it_writes(console, stage):
    gate = unique()
    show(console, stage, start(stage, plan(step("a", f"write <b>So far hold {gate} good"))))
    expect(panel(console, "Step a is writing")).to_contain_text("<b>So far")
    stage.release(gate)
    expect(panel(console, "Answer")).to_contain_text("<b>So far good")
    expect(panel(console, "Step a is writing")).to_have_count(0)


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
        expect_step(console, "city", "Needs you")
        expect_step(console, "costly", "Completed")
        expect_step(console, "last", "Not started")
        expect(console.get_by_role("form", name="Question")).to_contain_text("Which city?")
        expect(node(console, "slow")).to_contain_text("puppet")

    expect_midway()
    node(console, "costly").click()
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

    expect(panel(console, "Review")).to_contain_text("Not verified: claims")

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
    expect_step(console, "slow", "Running")
    stage.orchestrator.kill()
    try:
        expect(console.get_by_role("main").get_by_role("alert")).to_contain_text("Trying again")
    finally:
        stage.release(gate)
        stage.orchestrator.start()
    expect_task(console, "Completed")
    expect(console.get_by_role("alert")).to_have_count(0)


def test_a_step_is_denied_retried_and_approved(console, stage):
    word = unique()
    steps = (
        step("first", f"say {word}"),
        step("pay", "file receipt.bin", approve=True, needs="first"),
    )
    show(console, stage, start(stage, "Pay the bill", plan(*steps)))
    expect_task(console, "Needs you")
    console.get_by_label("Your reply").fill("Too dear")
    console.get_by_label("Your reply").press("Control+Enter")
    button(console, "Deny").click()
    expect_task(console, "Failed")
    expect(console.get_by_role("alert")).to_contain_text("denied it. Too dear")

    button(console, "Retry").click()
    button(console, "Approve").click()
    expect_task(console, "Completed")
    assert len(stage.calls(f"say {word}")) == 1
    assert downloaded(console, panel(console, "Answer"), "receipt.bin") == bytes(range(256))
    assert downloaded(console, panel(console, "Artifacts"), "first.txt") == word.encode()


def test_cancelling_stops_the_steps(console, stage):
    show(console, stage, start(stage, plan(step("slow", f"hold {unique()}"))))
    expect_step(console, "slow", "Running")
    button(console, "Cancel").click()
    button(console, "Cancel the task").click()
    expect_task(console, "Canceled")
    expect_step(console, "slow", "Canceled")


def test_files_reach_the_agent_byte_for_byte(console, stage):
    word = unique()
    contents = {"résumé, 1.bin": bytes(range(256)), "empty.txt": b"", "unwanted.txt": b"no"}
    console.locator("input[type=file]").set_input_files(
        [{"name": name, "mimeType": "text/plain", "buffer": raw} for name, raw in contents.items()]
    )
    button(console, "Remove unwanted.txt").click()
    console.get_by_label("Agent", exact=True).select_option("puppet")
    submit(console, f"say {word}")
    expect_task(console, "Completed")
    [call] = stage.calls(word)
    assert [content for _, content in call["parts"][1:]] == [
        {"file": name, "hex": contents[name].hex()} for name in ("résumé, 1.bin", "empty.txt")
    ]


def test_a_goal_that_cannot_be_sent_is_explained_and_kept(console, stage, tmp_path):
    submit(console, " ")
    expect(console.get_by_role("alert")).to_have_text("Say what should be done.")
    (tmp_path / "big").write_bytes(bytes(25 * 2**20))
    console.locator("input[type=file]").set_input_files(tmp_path / "big")
    submit(console, "Read it")
    expect(console.get_by_role("alert")).to_contain_text("takes 24 MiB at most")
    expect(console.get_by_label("Goal")).to_have_value("Read it")


def test_a_new_plan_and_a_mapped_step_are_shown(console, stage):
    names = step("__proto__", 'data ["a", "b"]')
    mapped = step("each", "say {{ item }}", for_each="{{ steps.__proto__.data }}")
    submit(console, stage.script(plans=[[names, step("doomed", "fail 99")], [names, mapped]]))
    expect_task(console, "Completed")
    expect(console.locator(".node strong")).to_have_text(["__proto__", "each"])
    expect(node(console, "each")).to_contain_text("2/2")
    rows = panel(console, "Timeline").get_by_role("listitem")
    expect(rows).to_contain_text(["doomed earlier plan", "__proto__", "each", "each[", "each["])
    rows.filter(has_text="each[1]").click()
    expect(panel(console, "Step each[1]")).to_contain_text("say b")
    console.keyboard.press("Escape")
    expect(panel(console, "Step each[1]")).to_have_count(0)


def test_a_plan_too_large_to_draw_is_listed(console, stage):
    steps = [step(f"s{n}", "say it", needs=[f"s{n - 1}"] if n else []) for n in range(1000)]
    show(console, stage, start(stage, plan(*steps, approve_plan=True)))
    expect(panel(console, "Plan")).to_contain_text("Too large to draw")
    console.locator(".timeline a").last.click()
    expect(panel(console, "Step s999")).to_contain_text("s998")


def test_markup_from_an_agent_stays_text(console, stage):
    def expect_inert():
        expect(console.locator("main :is(img, script, #bold, [href^=javascript])")).to_have_count(0)
        assert console.evaluate("window.ran") is None

    with website() as site:
        card = {
            "name": MARKUP,
            "description": f"{MARKUP}!",
            "version": "1",
            "supportedInterfaces": [
                {"url": site.url, "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}
            ],
            "skills": [{"id": "s", "name": MARKUP, "description": MARKUP, "tags": []}],
        }
        parts = [{"text": MARKUP}, {"url": "javascript:window.ran=1", "filename": MARKUP}]
        reply = {"message": {"messageId": "m", "role": "ROLE_AGENT", "parts": parts}}
        for path, body in {"/card.json": card, "/": {"jsonrpc": "2.0", "result": reply}}.items():
            site.pages[path] = (
                200,
                {"Content-Type": "application/json"},
                json.dumps(body).encode(),
            )

        console.get_by_role("link", name="Agents").click()
        console.get_by_label("Agent URL").fill(f"{site.url}/card.json")
        console.get_by_text("Name and credentials").click()
        console.get_by_label("Name", exact=True).fill("marked")
        button(console, "Register").click()
        listed = console.get_by_role("article", name="marked")
        expect(listed.get_by_text(MARKUP)).to_have_count(3)
        expect(listed).to_contain_text("Unsigned")
        expect_inert()

        steps = step("asks", f"ask {MARKUP}"), step("says", "x", agent="marked")
        show(console, stage, start(stage, MARKUP, plan(*steps)))
        expect(console.get_by_role("form", name="Question")).to_contain_text(MARKUP)
        expect_inert()
        console.get_by_label("Your reply").fill(MARKUP)
        button(console, "Answer").click()
        expect(panel(console, "Answer").get_by_text(MARKUP, exact=True)).to_be_visible()
        expect(panel(console, "Answer")).to_contain_text("javascript:window.ran=1")
        expect(console.get_by_role("heading", level=1)).to_have_text(MARKUP)
        expect_inert()

    # Were the page's own code to slip, its policy would refuse.
    with pytest.raises(Exception, match="TrustedHTML"):
        console.evaluate("markup => { document.body.innerHTML = markup }", MARKUP)


def test_an_agent_is_registered_by_its_address_and_removed(console, stage):
    console.get_by_role("link", name="Agents").click()
    with website() as empty:
        console.get_by_label("Agent URL").fill(empty.url)
        button(console, "Register").click()
        expect(console.get_by_role("form").get_by_role("alert")).to_contain_text(empty.url)

    console.get_by_label("Agent URL").fill(f" {stage.puppet.url} ")
    console.get_by_text("Name and credentials").click()
    console.get_by_label("Name", exact=True).fill("twin")
    console.get_by_role("combobox", name="Credentials").select_option("network")
    button(console, "Register").click()
    twin = console.get_by_role("article", name="twin")
    for words in ("Healthy", "Does as it is told.", "Signed, key pinned", "This network's tokens"):
        expect(twin).to_contain_text(words)

    button(twin, "Remove").click()
    button(console, "Remove the agent").click()
    expect(twin).to_have_count(0)
    assert stage.http.get("/api/agents/twin", headers=bearer(stage.token)).status_code == 404


def test_the_list_is_the_callers_own_and_is_filtered(page, stage):
    anothers = start(stage, "Not yours", plan(step("a", "say a")))
    token = stage.keys.token(stage.url, sub=unique())
    sign_in_with(page, stage, token)
    tasks = panel(page, "Tasks")
    expect(tasks).to_contain_text("No tasks yet")
    show(page, stage, anothers)
    expect(page.get_by_role("main")).to_contain_text("There is no such task")

    start(stage, "Count the apples", plan(step("a", "say 3")), token=token)
    start(stage, "Count the pears", plan(step("a", "fail 99")), token=token)
    expect(tasks.get_by_role("img", name="Completed")).to_have_count(1)
    expect(tasks.get_by_role("img", name="Failed")).to_have_count(1)
    page.keyboard.press("/")
    page.keyboard.type("APPLES count")
    expect(tasks.get_by_role("link")).to_have_text(["Count the applesCompleted · just now"])
    tasks.get_by_label("State").select_option("failed")
    expect(tasks).to_contain_text("No task matches")
    tasks.get_by_label("Filter tasks").clear()
    page.get_by_role("main").click()
    page.keyboard.press("j")
    expect(page.get_by_role("heading", level=1)).to_have_text("Count the pears")

    page.keyboard.press("a")
    expect(page.get_by_role("article", name="puppet")).to_be_visible()
    expect(page.get_by_role("main")).to_contain_text("needs the scope agents:write")
    expect(button(page, "Remove")).to_have_count(0)


def test_older_tasks_are_fetched_on_demand(page, stage):
    token = stage.keys.token(stage.url, sub=unique())
    for number in range(32):
        start(stage, f"Task {number}", plan(step("a", "x"), approve_plan=True), token=token)
    headers = bearer(token) | {"A2A-Version": "1.0"}
    waiting = "/tasks?status=TASK_STATE_INPUT_REQUIRED&pageSize=1"
    until(lambda: stage.http.get(waiting, headers=headers).json()["totalSize"] == 32)
    sign_in_with(page, stage, token)
    rows = panel(page, "Tasks").get_by_role("link")
    expect(rows).to_have_count(30)
    button(page, "Show older tasks").click()
    expect(rows).to_have_count(32)
    start(stage, "One more", plan(step("a", "say a")), token=token)
    expect(rows).to_have_count(33)


def test_a_narrow_screen_and_both_themes(console, stage):
    console.set_viewport_size({"width": 360, "height": 740})
    steps = step("a", "say " + "W" * 300), step("b" * 60, "say b", needs="a")
    show(
        console, stage, start(stage, "W" * 300, plan(*steps, step("c", "ask Why?", needs="b" * 60)))
    )
    expect_task(console, "Needs you")
    node(console, "a").click()
    expect(panel(console, "Step a")).to_be_in_viewport()
    assert console.evaluate("document.documentElement.scrollWidth") == 360
    console.get_by_role("link", name="Tasks", exact=True).click()
    expect(panel(console, "Tasks")).to_be_visible()

    light, dark = "rgb(247, 247, 249)", "rgb(15, 16, 21)"
    expect(console.locator("body")).to_have_css("background-color", light)
    console.emulate_media(color_scheme="dark")
    expect(console.locator("body")).to_have_css("background-color", dark)
    button(console, "Switch light and dark").click()
    console.reload()
    expect(console.locator("body")).to_have_css("background-color", light)
