"""The MCP client, against real server processes. The examples drive the reference servers."""

import socket
import subprocess
import sys
from contextlib import asynccontextmanager
from types import SimpleNamespace

import psutil
import pytest

from deputize import McpServers
from deputize.errors import ConfigError, RemoteError
from deputize.remote.errors import NotDeliveredError, OutcomeUnknownError
from deputize.schemas.tool_call import TOOL_CALL
from deputize.settings import Settings
from deputize.tools.mcp.offers import qualified
from deputize.tools.tool import NAME, Invocation
from support.services import TESTS, reserve_port
from support.wire import eventually

SERVER = str(TESTS / "support/mcp_server.py")


def stdio(**more):
    return {"command": sys.executable, "args": [SERVER], **more}


@asynccontextmanager
async def running(config):
    """Yields a function that lists the tools, and what the toolset would have told a task."""
    servers, notes = McpServers(config), []

    async def progress(text):
        notes.append(text)

    async def tools():
        return {each.name: each for each in await servers.tools(SimpleNamespace(progress=progress))}

    async with servers.running(Settings.model_construct()):
        yield tools, notes


async def use(tool, metadata=None, /, **arguments):
    turn = SimpleNamespace(journal=SimpleNamespace(results={}))
    task = SimpleNamespace(step_key="", metadata=metadata or {}, _turn=turn)
    return await tool.run(Invocation(tool.checked(arguments), task, "key"))


async def test_tools_resources_and_prompts_of_two_servers(monkeypatch):
    monkeypatch.setenv("NOT_PASSED", "a secret")
    monkeypatch.setenv("SECOND", "two")
    second = stdio(env={"WHO": "${SECOND}"}, effects={"whoami": "neither"}, autoApprove=[])
    second["disabledTools"] = ["divide", "read_resource"]
    async with running({"mcpServers": {"a": stdio(env={"WHO": 1}), "b": second}}) as (listed, _):
        tools = await listed()
        said = [(await use(tools[f"{name}__whoami"])).split() for name in "ab"]
        assert [(who, leaked) for who, _, leaked in said] == [("1", "None"), ("two", "None")]
        assert not {"b__divide", "b__read_resource"} & tools.keys()
        effects = [tools[name].effect for name in ("a__whoami", "a__divide", "b__whoami")]
        assert effects == ["read-only", "neither", "neither"]
        assert await use(tools["a__divide"], a=1, b=4) == "0.25"
        with pytest.raises(RemoteError, match="b is zero") as raised:
            await use(tools["a__divide"], a=1, b=0)
        assert not isinstance(raised.value, OutcomeUnknownError)
        assert "- notes://menu: Today's menu." in tools["a__read_resource"].description
        assert await use(tools["a__read_resource"], uri="notes://staff/Ada") == "Ada is in."
        prompt = await use(tools["b__get_prompt"], name="greet", arguments={"name": "Ada"})
        assert prompt == "Greet Ada warmly."
    assert not any(psutil.pid_exists(int(pid)) for _, pid, _ in said)


async def test_a_dead_server_is_restarted_and_an_action_is_not_repeated(tmp_path):
    async with running({"a": stdio()}) as (listed, _):
        tools = await listed()
        with pytest.raises(OutcomeUnknownError):
            await use(tools[qualified("a", "die.now")], log=str(tmp_path / "log"))
        assert (tmp_path / "log").read_text() == "ran\n"
        pid = int((await use(tools["a__whoami"])).split()[1])
        psutil.Process(pid).kill()
        # It died while idle, so even an action is safe to send to the next one.
        assert await use(tools["a__divide"], a=6, b=3) == "2.0"


async def test_http_with_a_header_or_oauth_and_a_server_that_comes_and_goes():
    with reserve_port() as holder:
        port = holder.getsockname()[1]
        url = f"http://127.0.0.1:{port}"
        oauth = {"issuer": url, "client_id": "robot", "client_secret": "secret"}
        token = {"Authorization": "Bearer sesame"}
        config = {
            "sse": {"type": "sse", "url": f"{url}/sse", "headers": token},
            "untyped": {"url": f"{url}/sse", "headers": token},
            "header": {"url": f"{url}/mcp", "headers": token},
            "oauth": {"type": "http", "url": f"{url}/mcp", "oauth": oauth},
            "wrong": {"url": f"{url}/mcp", "headers": {"Authorization": "Bearer barley"}},
            "browser": {"url": f"{url}/mcp", "oauth": {"clientId": "editor"}},
            "astray": {"url": f"{url}/nowhere"},
        }

        def listening():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        async with running(config) as (listed, notes):
            assert await listed() == {}
            assert notes[:2] == [
                f"Cannot use the MCP server {name}: it cannot be reached."
                for name in ("sse", "untyped")
            ]
            for _ in range(2):
                with subprocess.Popen([sys.executable, SERVER, str(port)]) as process:
                    try:
                        await eventually(listening)
                        notes.clear()
                        tools = await listed()
                        for name in ("header", "oauth", "sse", "untyped"):
                            assert await use(tools[f"{name}__divide"], a=1, b=2) == "0.5"
                        assert [each.partition(": ")[2] for each in notes] == [
                            "it refuses our credentials (HTTP 401).",
                            "it wants a token in `headers`, or a client in `oauth` (HTTP 401).",
                            "its url answers with HTTP 404.",
                        ]
                    finally:
                        process.kill()
                for name in ("header", "sse"):
                    with pytest.raises(NotDeliveredError):
                        await use(tools[f"{name}__divide"], a=1, b=2)


def said(*texts):
    return {"content": [{"type": "text", "text": each} for each in texts]}


async def test_a_tool_that_ran_gives_its_result_however_odd():
    results = [
        (said("Chart saved.") | {"structuredContent": {"x": {}}}, 'Chart saved.\n{"x": {}}'),
        (said('{\n "x": 1}') | {"structuredContent": {"x": 1}}, '{\n "x": 1}'),
        (said("1", "a") | {"structuredContent": {"result": [1, "a"]}}, "1\na"),
        ({"structuredContent": ["é"]}, '["é"]'),
        ({"content": None, "isError": None, "_meta": 1}, "Done."),
        ({"content": "Saved."}, "Saved."),
        ({"content": [{"type": "json", "json": 1}, 2]}, '{"type": "json", "json": 1}\n2'),
        ({"content": [{"type": "text", "text": "a", "annotations": {"priority": 7}}]}, "a"),
    ]
    older = {"command": sys.executable, "args": [str(TESTS / "support/mcp_older_server.py")]}
    async with running({"a": older}) as (listed, _):
        tools = await listed()
        assert list(tools) == ["a__say", "a__list", "a__order", "a__later"]
        for result, text in results:
            assert await use(tools["a__say"], result=result) == text
        for result, given_to_a_plan in [
            (said('{"x": 1}') | {"structuredContent": {"result": [{"x": 1}]}}, [{"x": 1}]),
            (said("Chart saved.") | {"structuredContent": {"x": 1}}, {"x": 1}),
            (said("Saved."), "Saved."),
        ]:
            assert await use(tools["a__say"], {TOOL_CALL: True}, result=result) == given_to_a_plan
        with pytest.raises(RemoteError, match=r'No\.\n\{"code": 4}'):
            failure = {"isError": True, "structuredContent": {"code": 4}}
            await use(tools["a__say"], result=said("No.") | failure)


@pytest.mark.parametrize(
    ("server", "why"),
    [
        ({"command": "no-such-program"}, "no-such-program: No such file"),
        ({"command": sys.executable, "args": ["-c", "pass"]}, "it exited"),
        ({"url": "localhost/mcp"}, "must start with http"),
        ({"command": sys.executable, "envFile": "nowhere.env"}, "Cannot read .*nowhere.env"),
    ],
)
async def test_a_server_that_cannot_work_stops_the_agent_starting(server, why):
    with pytest.raises(ConfigError, match=why):
        async with running({"a": server}):
            pass


def test_names_are_legal_and_never_collide():
    pairs = [("a", "b__c"), ("a__b", "c"), ("a", "b.c"), ("a", "b_c"), ("a_", "b"), ("a", "_b")]
    pairs += [("1 文件", "read"), ("a", "x" * 80), ("a", "x" * 81)]
    names = {qualified(*pair) for pair in pairs}
    assert len(names) == len(pairs) and all(map(NAME.fullmatch, names))
