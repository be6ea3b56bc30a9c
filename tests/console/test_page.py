"""The agents' pages and the frame, in Chromium."""

import subprocess
import sys

import pytest
from playwright.sync_api import expect

from support.browser import (
    button,
    expect_accessible,
    expect_task,
    headers_of,
    on_both_screens,
    open_page,
    panel,
    show,
    sign_in_with,
    start,
)
from support.programs import require
from support.services import environment
from support.stage import plan, step, unique
from support.team import Member
from support.tokens import bearer
from support.website import serve_agent, website
from support.wire import message

MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script><b id=bold>b</b>'


def saying(*parts):
    return {"message": {"messageId": "m", "role": "ROLE_AGENT", "parts": parts}}


def register(page, url, name, credentials):
    page.get_by_label("Agent URL").fill(f" {url} ")
    if not page.get_by_label("Name", exact=True).is_visible():
        page.get_by_text("Name and credentials").click()
    page.get_by_label("Name", exact=True).fill(name)
    page.get_by_role("combobox", name="Credentials").select_option(credentials)
    button(page, "Register").click()


def test_markup_from_an_agent_stays_text(console, stage):
    def expect_inert():
        expect(console.locator("main :is(img, script, #bold, [href^=javascript])")).to_have_count(0)
        assert console.evaluate("window.ran") is None

    with website() as site:
        parts = [{"text": MARKUP}, {"url": "javascript:window.ran=1", "filename": MARKUP}]
        serve_agent(site, MARKUP, saying(*parts))
        open_page(console, "Agents")
        console.get_by_label("Agent URL").fill(f"{site.url}/card.json")
        console.get_by_text("Name and credentials").click()
        console.get_by_label("Name", exact=True).fill("marked")
        button(console, "Register").click()
        listed = console.get_by_role("article", name="marked")
        expect(listed.get_by_text(MARKUP)).to_have_count(3)
        expect(listed).to_contain_text("Unsigned")
        expect_inert()
        listed.get_by_role("link").click()
        expect(panel(console, "Skills")).to_contain_text(MARKUP)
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


@on_both_screens
def test_an_agent_is_registered_and_removed_with_a_word_of_its_open_tasks(console, stage, screen):
    name, notice = f"twin-{unique()}", console.locator(".notice.latest")
    open_page(console, "Agents")
    error = console.get_by_role("form").get_by_role("alert")
    with website() as empty:
        console.get_by_label("Agent URL").fill(empty.url)
        button(console, "Register").click()
        expect(error).to_contain_text(empty.url)
    console.get_by_label("Agent URL").fill("")
    expect(error).to_have_count(0)

    register(console, stage.puppet.url, name, "network")
    expect(notice).to_contain_text(f"Registered {name}.")
    expect(notice).to_be_focused()
    twin = console.get_by_role("article", name=name)
    for words in ("Healthy", "Does as it is told.", "Signed, key pinned", "This network's tokens"):
        expect(twin).to_contain_text(words)
    expect_accessible(console)

    task = start(stage, plan(step("a", "ask Which day?", agent=name)))
    show(console, stage, task)
    expect_task(console, "Needs you")
    open_page(console, "Agents")
    button(twin, "Remove").click()
    expect(console.get_by_role("dialog")).to_contain_text("It has 1 open task")
    button(console, "Remove the agent").click()
    expect(twin).to_have_count(0)
    expect(notice).to_contain_text(f"Removed {name}. It has 1 open task")
    expect(notice).to_be_focused()
    assert stage.http.get(f"/api/agents/{name}", headers=bearer(stage.token)).status_code == 404
    console.get_by_label("Search by skill").fill("a")
    expect(notice).to_have_count(0)


@on_both_screens
def test_registering_again_keeps_or_drops_the_credentials_as_chosen(console, stage, screen):
    name, notice = f"outside-{unique()}", console.locator(".notice.latest")
    open_page(console, "Agents")
    with website() as site:
        serve_agent(site, "outside", saying({"text": "Done."}))
        url = f"{site.url}/card.json"

        def token_sent():
            body = {"message": message("Hello")}
            headers = headers_of(stage.token)
            stage.http.post(f"/agents/{name}/message:send", json=body, headers=headers)
            return [each for each in site.requests if each.body][-1].headers["Authorization"]

        register(console, url, name, "bearer")
        console.get_by_text("Name and credentials").click()
        button(console, "Register").click()
        expect(console.get_by_role("form").get_by_role("alert")).to_have_text("Fill in “Token”.")
        expect(console.get_by_label("Token", exact=True)).to_be_focused()
        console.keyboard.type("first-secret\n")
        expect(notice).to_contain_text("It is sent a bearer token.")
        register(console, url, name, "Keep any that it has")
        expect(notice).to_contain_text("It is sent a bearer token.")
        assert token_sent() == "Bearer first-secret"
        register(console, url, name, "No credentials")
        expect(notice).to_contain_text("It is sent no credentials.")
        assert token_sent() is None
        stage.http.delete(f"/api/agents/{name}", headers=bearer(stage.token))


@pytest.mark.parametrize(("screen", "language"), [("desktop", "curl"), ("phone", "Python")])
def test_an_agent_is_found_by_part_of_a_word_and_its_snippet_calls_it(
    page, stage, tmp_path, language
):
    token = stage.keys.token(stage.url, sub=unique())
    with website() as site:
        serve_agent(site, "weather", saying({"text": "Rain in Oslo."}))
        stage.register("weather", f"{site.url}/card.json", "none")
        sign_in_with(page, stage, token)
        open_page(page, "Agents")
        page.get_by_label("Search by skill").fill("zzzz")
        expect(page.get_by_role("main")).to_contain_text("No agent matches")
        page.get_by_label("Search by skill").fill("weath")
        expect(page.get_by_role("article")).to_have_accessible_name("weather")
        expect(page.get_by_role("main")).to_contain_text("needs the scope agents:write")
        expect(button(page, "Remove")).to_have_count(0)

        page.get_by_role("link", name="weather").click()
        address = panel(page, "Address on the network").locator("code")
        expect(address).to_have_text(f"{stage.url}/agents/weather/")
        button(page, language).click()
        expect_accessible(page)
        snippet = panel(page, "Call it").locator("pre").inner_text()
        require("curl")
        program = "bash" if language == "curl" else sys.executable
        env = environment(tmp_path, DEPUTIZE_TOKEN=token)
        printed = subprocess.check_output([program, "-c", snippet], env=env, text=True, timeout=60)
        assert "Rain in Oslo." in printed
        stage.http.delete("/api/agents/weather", headers=bearer(stage.token))


@on_both_screens
def test_the_frame_names_a_client_and_suits_a_finger_on_a_phone(page, stage, screen):
    member = Member(stage, scopes=["admin"])
    sign_in_with(page, stage, member.sign_in().json()["access_token"])
    expect(page.locator(".who")).to_have_text(member.name)
    if screen == "phone":
        controls = page.locator("aside :is(nav a, footer button)").all()
        boxes = [each.bounding_box() for each in controls]
        assert len(boxes) == 8
        assert min(min(box["width"], box["height"]) for box in boxes) >= 44


def test_the_theme_is_the_systems_until_it_is_switched(console):
    light, dark = "rgb(247, 247, 249)", "rgb(15, 16, 21)"
    expect(console.locator("body")).to_have_css("background-color", light)
    console.emulate_media(color_scheme="dark")
    expect(console.locator("body")).to_have_css("background-color", dark)
    button(console, "Switch light and dark").click()
    console.reload()
    expect(console.locator("body")).to_have_css("background-color", light)
    button(console, "Switch light and dark").click()
    expect(console.locator("body")).to_have_css("background-color", dark)
