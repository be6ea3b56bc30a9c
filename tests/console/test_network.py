"""From `deputize up` to a reviewed answer in the console, on all four services."""

from playwright.sync_api import expect

from support.browser import expect_task, follow_up, node, open_details, panel, submit, visitor
from support.commands import Home
from support.scripted import network_model


def test_the_printed_link_leads_to_an_answer_with_its_evidence(browser, new_profile, tmp_path):
    page = new_profile
    with network_model().serve() as env, Home(tmp_path / "home", **env) as home:
        unstarted = home.run("console")
        assert (unstarted.status, "deputize up" in unstarted.stderr) == (1, True)

        link = home.up().urls["console"]
        page.goto(link)
        submit(page, "6 * 7")
        expect_task(page, "Completed")
        assert "link=" not in page.url
        expect(panel(page, "Answer")).to_contain_text("42")
        open_details(page)
        expect(panel(page, "Review")).to_contain_text("Approved")
        node(page, "work").click()
        details = panel(page, "Step work")
        expect(details).to_contain_text("2 model calls")
        expect(details.get_by_role("group").locator("code, pre")).to_contain_text(
            ["calculator", '"expression": "6 * 7"', "42"]
        )

        follow_up(page, "42 + 1")
        expect(panel(page, "Answer")).to_contain_text(["42", "43"])
        assert len({task["contextId"] for task in home.json("tasks", "list")["tasks"]}) == 1

        with visitor(browser) as other:
            other.goto(link)
            expect(other.get_by_role("alert")).to_contain_text("used already")
            other.goto(home.run("console").stdout.strip())
            expect(panel(other, "Tasks").get_by_role("link")).to_contain_text("2 turns")
