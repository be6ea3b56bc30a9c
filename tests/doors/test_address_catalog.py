"""Catalogs of the Agentic Resource Discovery specification: ours, and `agents add` of any."""

import asyncio
import json
import re
from types import SimpleNamespace

import pytest

from deputize.remote.cards.catalog import CARD_TYPE, CatalogReader
from deputize.remote.errors import CardError
from support.commands import Home
from support.mock_agent import card, mock_agent
from support.stage import unique
from support.wire import Rpc, text

PATH = "/.well-known/ai-catalog.json"
NESTED = "application/ai-catalog+json"
# The pattern of the specification's `ai-catalog.schema.json`.
IDENTIFIER = re.compile(r"urn:air:[a-zA-Z0-9.-]+(:[a-zA-Z0-9._-]+)+")


def entry(name, type=CARD_TYPE, **where):
    return {"identifier": f"urn:air:a.test:{name}", "displayName": name, "type": type, **where}


async def add(front, *args):
    with Home(front.folder / unique(), DEPUTIZE_URL=front.url, DEPUTIZE_TOKEN=front.token) as home:
        done = await asyncio.to_thread(home.run, "agents", "add", *args)
        return SimpleNamespace(status=done.status, stdout=done.stdout, stderr=done.stderr)


async def test_the_catalog_lists_what_the_caller_may_use(front, outside):
    skill = {"id": "rain", "name": "Rain", "description": "Rain.", "tags": ["sky"]}
    skills, pool = [skill | {"examples": ["Rain today?", "And tomorrow?"]}], unique()
    agent = await outside(lambda _: {"skills": skills}, name=f"météo-{unique()}", pool=pool)
    agent.completes("dry")
    token = front.token_for(agents=[agent.name, "clerk"])
    http = Rpc(front.url, token=token).http
    catalog = (await http.get(PATH)).json()
    assert (await http.get("/.well-known/ard.json")).json() == catalog
    assert (catalog["specVersion"], list(catalog["host"])) == ("1.0", ["displayName"])
    listed = {each["displayName"]: each for each in catalog["entries"]}
    assert listed.keys() == {agent.name, "clerk", pool}
    assert all(IDENTIFIER.fullmatch(each["identifier"]) for each in listed.values())
    assert f":{agent.port}" not in json.dumps(catalog)
    ours = listed[agent.name]
    assert (ours["type"], ours["capabilities"], ours["tags"]) == (CARD_TYPE, ["rain"], ["sky"])
    assert ours["representativeQueries"] == ["Rain today?", "And tomorrow?"]

    address = (await http.get(ours["url"])).json()["supportedInterfaces"][0]["url"]
    assert address == (await http.get(f"/api/agents/{agent.name}")).json()["address"]
    assert text(await Rpc(address, token=token).send("Rain?")) == "dry"
    assert (await Rpc(front.url).http.get(PATH)).status_code == 401


async def test_agents_add_takes_a_sites_catalog_and_keeps_its_credentials_there(front):
    near, inline, far = (f"agent-{unique()}" for _ in range(3))
    async with mock_agent() as site, mock_agent() as elsewhere:
        site.pages = {"/near.json": card(site.url, near)}
        elsewhere.publish(name=far)
        site.pages["/more.json"] = {"entries": [entry(far, url=elsewhere.url)]}
        site.pages[PATH] = {
            "entries": [
                entry(near, url="/near.json"),
                entry(inline, data=card(f"{site.url}/inline", inline)),
                entry("more", NESTED, url="/more.json"),
                entry("tools", "application/mcp-server-card+json", url="/mcp.json"),
                entry("gone", url="/gone.json"),
            ]
        }
        done = await add(front, site.url, "--token", "a-secret-token", "--json")
    added = json.loads(done.stdout)["agents"]
    assert [(each["name"], each["auth"]["type"]) for each in added] == [
        (near, "bearer"),
        (inline, "bearer"),
        (far, "none"),
    ]
    assert done.status == 1
    for words in ("Skipped tools", f"{far} is at another origin", "Cannot register gone", "1 of"):
        assert words in done.stderr


async def test_agents_add_takes_a_catalogs_file(front, tmp_path):
    name, path = f"agent-{unique()}", tmp_path / "agents.json"
    listed = {"entries": [entry(name, data=card("http://127.0.0.1:9/", name))]}
    path.write_text(json.dumps(listed), encoding="utf-8-sig")
    done = await add(front, path)
    assert done.stdout == f"Registered {name} at http://127.0.0.1:9/, with 1 skill.\n"
    assert done.status == 0


async def test_a_bad_entry_costs_only_itself_and_a_bad_catalog_is_refused():
    deep = {"entries": []}
    for _ in range(5):
        deep = {"entries": [entry("deep", NESTED, data=deep)]}
    entries = [7, {"url": "/x"}, entry("both", url="/x", data={}), entry("odd", url="http://[")]
    read = await CatalogReader(None).read({"entries": [*entries, *deep["entries"]]}, "http://a/")
    assert [(each.label, each.fault) for each in read] == [
        ("entry 1", "It is not a JSON object."),
        ("entry 2", "It has no `type`."),
        ("both", "It must have either `url` or `data`."),
        ("odd", "Its `url` is not an address."),
        ("deep", "Catalogs may be nested 4 deep."),
    ]
    for bad, words in [({}, "must be a list"), ([{}] * 1001, "more than 1,000")]:
        with pytest.raises(CardError, match=words):
            await CatalogReader(None).read({"entries": bad})
