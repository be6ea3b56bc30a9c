"""The agents' page and the frame, in Chromium."""

import json

import pytest
from playwright.sync_api import expect

from support.browser import button, panel, show, sign_in_with, start
from support.stage import plan, step, unique
from support.tokens import bearer
from support.website import website

MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script><b id=bold>b</b>'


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


def test_agents_are_found_by_part_of_a_word_and_changed_only_with_the_scope(page, stage):
    sign_in_with(page, stage, stage.keys.token(stage.url, sub=unique()))
    page.get_by_role("link", name="Agents").click()
    page.get_by_label("Search by skill").fill("zzzz")
    expect(page.get_by_role("main")).to_contain_text("No agent matches")
    page.get_by_label("Search by skill").fill("pupp")
    expect(page.get_by_role("article", name="puppet")).to_be_visible()
    expect(page.get_by_role("main")).to_contain_text("needs the scope agents:write")
    expect(button(page, "Remove")).to_have_count(0)


def test_the_theme_is_the_systems_until_it_is_switched(console):
    light, dark = "rgb(247, 247, 249)", "rgb(15, 16, 21)"
    expect(console.locator("body")).to_have_css("background-color", light)
    console.emulate_media(color_scheme="dark")
    expect(console.locator("body")).to_have_css("background-color", dark)
    button(console, "Switch light and dark").click()
    console.reload()
    expect(console.locator("body")).to_have_css("background-color", light)
