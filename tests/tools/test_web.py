import json

import pytest

from deputize import WebSearch
from deputize.errors import ConfigError, RemoteError
from deputize.settings import Settings

PAGE = "<title>菜单</title><script>track()</script><h2>Soup</h2><p>馄饨 costs <b>12</b> &amp; up"


async def test_a_page_is_read_as_text_after_a_redirect(lab, site):
    site.pages["/old"] = (302, {"Location": "/menu"}, b"")
    site.pages["/menu"] = (200, {"Content-Type": "text/html; charset=gbk"}, PAGE.encode("gbk"))
    found = await lab.one("fetch_url", url=f"{site.url}/old")
    assert found["result"] == f"[{site.url}/menu]\n# 菜单\n# Soup\n馄饨 costs 12 & up"


async def test_a_long_page_says_where_it_goes_on(lab, site):
    site.pages["/long"] = (200, {"Content-Type": "text/plain"}, b"a" * 6000 + b"rest")
    assert "start=6000" in (await lab.one("fetch_url", url=f"{site.url}/long"))["result"]
    assert (await lab.one("fetch_url", url=f"{site.url}/long", start=6000))["result"][
        -5:
    ] == "\nrest"


@pytest.mark.parametrize(
    ("page", "why"),
    [
        ((404, {}, b""), "HTTP 404"),
        ((302, {"Location": "/bad"}, b""), "too many times"),
        ((302, {"Location": "ftp://127.0.0.1/x"}, b""), "not an http(s) URL"),
        ((200, {"Content-Type": "image/png"}, b"\x89PNG\0\0\0\0"), "not text"),
        ((200, {}, b"x" * (11 << 20)), "larger than"),
    ],
    ids=["missing", "loop", "scheme", "image", "huge"],
)
async def test_a_page_that_cannot_be_read_is_an_observation(lab, site, page, why):
    site.pages["/bad"] = page
    found = await lab.one("fetch_url", url=f"{site.url}/bad")
    assert found["failed"] and why in found["result"]


async def test_a_file_address_is_refused(lab):
    (lab.folder / "local.txt").write_text("not yours")
    found = await lab.one("fetch_url", url=(lab.folder / "local.txt").as_uri())
    assert found["failed"] and "not yours" not in found["result"]


async def test_brave_gets_the_query_as_text_and_the_key_as_a_header(lab, site):
    hit = {"title": "Tea", "url": "https://tea.test/", "description": "<strong>Hot</strong> &amp;"}
    site.pages["/brave"] = (200, {}, json.dumps({"web": {"results": [hit]}}).encode())
    found = await lab.one("web_search", query="tea&count=9")
    assert found["result"] == "[https://tea.test/]\nTea: Hot &"
    assert site.requests[-1].path == "/brave?q=tea%26count%3D9&count=5"
    assert site.requests[-1].headers["X-Subscription-Token"] == "brave-key"


async def test_tavily_and_its_failures(site):
    search = WebSearch("tavily", url=f"{site.url}/tavily", api_key="key", results=1)
    hits = [{"title": name, "url": "https://tea.test/", "content": "Hot"} for name in "AB"]
    async with search.running(Settings.load()):
        site.pages["/tavily"] = (200, {}, json.dumps({"results": hits}).encode())
        assert await search.web_search("tea") == "[https://tea.test/]\nA: Hot"
        assert json.loads(site.requests[-1].body) == {"query": "tea", "max_results": 1}
        assert site.requests[-1].headers["Authorization"] == "Bearer key"
        for page, why in [
            ((200, {}, b"<html>"), "did not answer as tavily"),
            ((307, {"Location": "/elsewhere"}, b""), "HTTP 307"),
        ]:
            site.pages["/tavily"] = page
            with pytest.raises(RemoteError, match=why):
                await search.web_search("tea")


@pytest.mark.parametrize(("backend", "why"), [("brave", "api_key"), ("searxng", "url")])
def test_a_backend_says_what_it_needs(backend, why):
    with pytest.raises(ConfigError, match=why):
        WebSearch(backend)
