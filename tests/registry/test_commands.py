"""`deputize agents` and `deputize card`."""

import asyncio
import json

import pytest
from typer.testing import CliRunner

from deputize.cli import agents, card
from deputize.errors import ConfigError, DeputizeError
from support import mock_agent
from support.services import Served

OLD = {
    "name": "Old \x1b[31m[bold]Agent",
    "url": "https://old.test/",
    "capabilities": {"streaming": "True"},
    "skills": [{"id": "rooms", "description": "预订会议室\nWarning: forged"}],
}


def command(module, *args, **options):
    arguments = [str(each) for each in args]
    return CliRunner().invoke(module.app, arguments, catch_exceptions=False, **options)


@pytest.fixture
def old_card(tmp_path):
    (tmp_path / "old.json").write_text(json.dumps(OLD), "utf-16")
    return tmp_path / "old.json"


def test_check_prints_the_card_alone_and_its_repairs_beside_it(old_card):
    result = command(card, "check", old_card, "--json")
    assert json.loads(result.stdout)["supportedInterfaces"] == [
        {"url": "https://old.test/", "protocolBinding": "JSONRPC", "protocolVersion": "0.3"}
    ]
    assert 'capabilities.streaming: read "True" as true' in result.stderr
    shown = command(card, "check", old_card).stdout
    assert "\x1b" not in shown
    assert "[bold]Agent" in shown
    assert "预订会议室 Warning: forged" in shown


async def test_check_reads_an_agents_card(agent):
    result = await asyncio.to_thread(command, card, "check", f"127.0.0.1:{agent.port}", "--json")
    assert json.loads(result.stdout) == mock_agent.card(agent.url)


@pytest.mark.parametrize("name", ["missing.json", "cards/missing.json", "./missing"])
def test_a_missing_file_is_not_taken_for_a_host(name):
    with pytest.raises(ConfigError, match="Cannot read"):
        command(card, "check", name)


@pytest.mark.parametrize("source", ["a.test", "a.test/card.json", "localhost:1/c.json", "[::1]:80"])
def test_a_host_is_not_taken_for_a_file(source):
    assert card.card_file(source) is None


def test_show_prints_what_serve_would_publish():
    shown = json.loads(command(card, "show", "reviewer", "--public-url", "https://r.test").stdout)
    assert (shown["name"], shown["supportedInterfaces"][0]["url"]) == (
        "reviewer",
        "https://r.test/",
    )


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--auth", "magic"], "must be one of"),
        (["--auth", "oauth2", "--client-id", "a"], "need --token-url"),
        (["--token", "a", "--key", "b"], "--key does not go with bearer"),
    ],
)
def test_credentials_that_do_not_add_up_are_refused(flags, cause):
    with pytest.raises(ConfigError, match=cause):
        command(agents, "add", "https://a.test", *flags)


async def test_add_list_show_search_and_remove(agent, tmp_path, monkeypatch):
    async def run(*args, **options):
        return await asyncio.to_thread(command, agents, *args, **options)

    (tmp_path / "old.json").write_text(json.dumps(OLD | {"url": agent.url}))
    with Served("orchestrator", home=tmp_path / "home") as served:
        monkeypatch.setenv("DEPUTIZE_HOME", str(served.home))
        assert "No agent is registered" in (await run("list")).stderr
        added = await run("add", agent.url, "--key", "-", "--pool", "p", input="hunter2\n")
        assert added.stdout == f"Registered mock at {agent.url}, with 1 skill.\n"
        assert "Repaired" in (await run("add", tmp_path / "old.json", "--name", "old")).stderr

        rows = [line.split() for line in (await run("list")).stdout.splitlines()]
        assert rows[0] == ["NAME", "URL", "HEALTH", "LATENCY", "SKILLS", "POOL", "LAST", "ERROR"]
        assert rows[1][:3] + rows[1][4:] == ["mock", agent.url, "healthy", "ms", "1", "p"]
        shown = (await run("show", "mock")).stdout
        assert ("api_key" in shown, "hunter2" in shown + served.output()) == (True, False)
        assert (await run("search", "订个会议室")).stdout.splitlines()[1].split()[:2] == [
            "old",
            "rooms",
        ]

        await run("remove", "old")
        assert len(json.loads((await run("list", "--json")).stdout)["agents"]) == 1
        with pytest.raises(DeputizeError, match="No agent is registered as 'old'"):
            await run("show", "old")
