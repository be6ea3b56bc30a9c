"""How an answer is drawn as it is written, in Chromium."""

from playwright.sync_api import expect

from support.browser import (
    copied,
    expect_accessible,
    expect_task,
    headers_of,
    on_both_screens,
    open_details,
    panel,
    show,
    start,
    submit,
    turn,
)
from support.commands import until
from support.stage import plan, step, unique
from support.website import website


@on_both_screens
def test_an_answer_is_written_checked_and_opens_what_it_cites(console, stage):
    gate, quotation = unique(), "<b>37 crowns</b>"
    steps = [
        step("find", f"cite {quotation}"),
        step("note", f"write Looking hold {gate}1 done"),
        step("tell", f"write So **far** hold {gate}2 good", needs=["find", "note"]),
    ]
    checked = {"decision": "approve", "checks": [{"name": "quotations", "outcome": "passed"}]}
    submit(console, stage.script(plans=[steps], verdicts=[checked]))
    expect(panel(console, "Step note is writing")).to_contain_text("Looking")
    stage.release(f"{gate}1")
    expect(panel(console, "Draft").locator("strong")).to_have_text("far")
    stage.release(f"{gate}2")
    expect(panel(console, "Answer")).to_contain_text("So far good")
    expect(panel(console, "Draft")).to_have_count(0)
    expect(console.get_by_role("note").locator(".badge")).to_have_text("Checked")

    passage = console.locator(".citations blockquote")
    expect(passage).to_be_hidden()
    console.get_by_text("notes.md, page 2").click()
    expect(passage).to_have_text(f"It says {quotation} here.", use_inner_text=True)
    expect(passage.locator("mark")).to_have_text(quotation)
    open_details(console)
    expect(panel(console, "Review")).to_contain_text("Quotations")
    expect_accessible(console)


def test_hostile_markdown_is_harmless(console, stage):
    with website() as site:
        requests = []
        console.on("request", lambda request: requests.append(request.url))
        texts = [
            f"""<script>window.ran=1</script><img src="{site.url}/a" onerror="window.ran=1">

[one](javascript:window.ran=1) [two](JaVa&#9;Script:window.ran=1) <javascript:window.ran=1>
[three][ref] [four](data:text/html,x) [five](#/agents) [six](//127.0.0.1/x)
![seven](data:image/png;base64,AA==)
![chart]({site.url}/b.png) [https://127.0.0.2/]({site.url}/c "a\\" onclick=\\"window.ran=1")

[ref]: vbscript:x

```"><img src=x onerror=window.ran=1>
```""",
            "> " * 5000 + "deep quotation",
            "".join(f"{'  ' * depth}- x\n" for depth in range(90)) + "  " * 90 + "- deep list",
            "*" * 5000 + "deep emphasis" + "*" * 5000,
            "[" * 5000 + "deep link" + "](x)" * 1000,
            "|a" * 1500 + "\n" + "|-" * 1500 + "\n" + "b\n" * 2000 + "wide table",
        ]
        first = start(stage, f"say {texts[0]}", {"data": {"agent": "puppet"}})
        context = stage.http.get(f"/tasks/{first}", headers=headers_of(stage.token)).json()[
            "contextId"
        ]
        for text in texts[1:]:
            start(stage, "Say it", plan(step("a", f"say {text}")), contextId=context)
        show(console, stage, first)
        answers = panel(console, "Answer")
        expect(answers).to_contain_text(
            ["<script>", "deep quotation", "deep list", "deep emphasis", "deep link", "wide table"]
        )
        links = answers.get_by_role("link").evaluate_all("all => all.map((a) => a.href)")
        assert links == [f"{site.url}/{path}" for path in ("a", "b.png", "c")]
        expect(answers.first).to_contain_text(
            f"https://127.0.0.2/ ({site.url.removeprefix('http://')})"
        )
        expect(answers.locator("img, script, [onclick], [onerror], [style]")).to_have_count(0)
        assert answers.locator("*").count() < 3000
        assert console.evaluate("window.ran") is None
        assert all(url.startswith(stage.url) for url in requests)


COUNT_PARSING = """async () => {
    const { default: Parser } = await import("./console/static/vendor/markdown-it.js");
    const { parse } = Parser.prototype;
    window.parsed = [];
    Parser.prototype.parse = function (text, env) {
        parsed.push(text.length);
        return parse.call(this, text, env);
    };
}"""


def test_twenty_thousand_streamed_lines_take_bounded_work(console, stage):
    name, gate = unique(), unique()
    code = "".join(f"c{number}\n" for number in range(7000))
    rows = "".join(f"|t{number}|\n" for number in range(3000))
    items = "".join(f"- i{number}\n" for number in range(10_000))
    text = f"```\n{code}```\n\n|Head|\n|-|\n{rows}\n{items}"
    (stage.folder / name).write_text(text)
    console.evaluate(COUNT_PARSING)
    console.get_by_label("Agent", exact=True).select_option("puppet")
    submit(console, f"pour {name} {gate}")
    latest = console.locator(".answer .markdown > ul:last-of-type > li:last-child")
    expect(latest).to_have_text("i982")  # Where the last piece but one ends.
    expect(latest).to_be_in_viewport()
    assert console.locator("main *").count() < 5000
    console.get_by_label("Follow-up").press_sequentially("Still here")
    expect(console.get_by_label("Follow-up")).to_have_value("Still here")

    stage.release(gate)
    expect_task(console, "Completed")
    parsed = console.evaluate("parsed")
    # Parsing it all for each of its hundred pieces would come to fifty times its length.
    assert max(parsed) < 13_000
    assert sum(parsed) < 15 * len(text)
    answer = console.locator(".answer")
    assert copied(console, answer.locator(".code button").nth(1)) == code
    while (more := answer.locator(".markdown > button")).count():
        more.click()
    assert (answer.locator("td").count(), answer.locator("li").count()) == (3000, 10_000)


# Each height is laid out at once, but the page hears of any scrolling only with the next frame.
RESIZE = """async (turns, heights) => {
    for (const height of heights) {
        turns.style.minHeight = `${height}px`;
        turns.offsetHeight;
    }
    for (const _ of "12") await new Promise(requestAnimationFrame);
    return document.documentElement.scrollHeight - innerHeight - scrollY;
}"""


def test_the_end_is_kept_in_view_until_the_reader_scrolls_up(console, stage):
    def pixels_below_after(*heights):
        return console.locator(".turns").evaluate(RESIZE, heights)

    gate = unique()
    show(console, stage, start(stage, plan(step("slow", f"hold {gate}"))))
    expect(turn(console).get_by_role("link", name="Running slow")).to_be_visible()
    until(lambda: pixels_below_after(2000) + pixels_below_after(3000) == 0, "the page to follow")
    # A long answer drops its start as it grows, and the shorter page scrolls up by itself.
    assert pixels_below_after(2000, 4000) == 0
    console.evaluate("scrollBy(0, -5)")
    assert pixels_below_after() == 5
    assert pixels_below_after(5000) == 1005
    console.keyboard.press("End")
    assert pixels_below_after(6000) == 0
    console.evaluate("scrollBy(0, -500)")
    assert pixels_below_after() == 500
    console.evaluate("scrollBy(0, 490)")
    assert pixels_below_after() == 10
    assert pixels_below_after(7000) == 0
    stage.release(gate)
