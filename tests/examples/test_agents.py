"""Each file under examples/agents, served as its comment says, on the scripted model."""

import json
import os
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from deputize import Client, Workspace
from deputize.auth.credentials import sign_in
from deputize.settings import Settings
from deputize.testing import ScriptedModel, ToolCall
from support.peers import python_env
from support.programs import require, unavailable
from support.services import Served
from support.website import website
from support.wire import Rpc, eventually, message

EXAMPLES = Path(__file__).parents[2] / "examples" / "agents"


def call(name, /, **arguments):
    return ToolCall(name=name, arguments=arguments)


def last_result(request):
    return request.messages[-1].text


def evidence(task):
    return task.artifacts["evidence"][0]["evidence"]


def connect(served):
    return Client(served.url, settings=Settings.load(home=served.home))


@pytest.fixture
def serve(tmp_path):
    with ExitStack() as stack:

        def start(example, model=None, **env):
            env |= stack.enter_context(model.serve()) if model else {}
            target = f"{EXAMPLES}/{example}"
            return stack.enter_context(Served(target, home=tmp_path / "home", env=env))

        yield start


def test_every_example_is_run_here():
    tests = Path(__file__).read_text()
    files = [each.name for each in EXAMPLES.iterdir() if each.is_file()]
    assert files and [name for name in files if f'"{name}' not in tests] == []


async def test_hello(serve):
    async with connect(serve("hello.py:hello")) as client:
        assert (await client.run("Ada")).artifacts == {"answer": ["Hello, Ada!"]}


async def test_streaming(serve):
    served = serve("streaming.py:countdown")
    token = await sign_in(Settings.load(home=served.home), served.url).token()
    events = Rpc(served.url, token=token).stream("SendStreamingMessage", message=message("2"))
    updates = [event["artifactUpdate"] async for event in events if "artifactUpdate" in event]
    chunks = [part["text"] for each in updates for part in each["artifact"]["parts"]]
    assert list(filter(None, chunks)) == ["2... ", "1... ", "lift-off!"]
    async with connect(served) as client:
        assert (await client.run("soon")).state == "rejected"


async def test_function_tools(serve):
    model = ScriptedModel(
        call("order_total", order="A17"),
        call("order_total", order="A-17"),
        call("refund", order="A-17", amount=42.5),
        last_result,
    )
    async with connect(serve("function_tools.py:agent", model)) as client:
        task = await client.run("Refund order A-17.")
        assert task.questions[0].data[0]["arguments"] == {"order": "A-17", "amount": 42.5}
        await client.reply(task.id, approve=True)
        assert (await client.wait(task.id)).answer == "Refunded 42.50 on order A-17."
    assert last_result(model.requests[1]) == "Error: There is no order A17."
    assert len(model.requests) == 4


async def test_librarian_opens_searches_and_follows_up(serve):
    model = ScriptedModel(call("search_documents", query="The Matrix"), last_result, "You did.")
    async with connect(serve("librarian.yaml", model)) as client:
        assert (await client.run(" ")).answer == "Ask me about a film or a director."
        task = await client.run("When did The Matrix come out?")
        assert task.answer.startswith("[films.md") and "1999" in task.answer
        await client.run("Who asked?", context=task.context_id)
    assert "When did The Matrix come out?" in [each.text for each in model.requests[2].messages]


async def test_researcher(serve):
    with website() as site:
        hit = {"title": "Tides", "url": f"{site.url}/tides", "content": "All about tides."}
        site.pages["/search"] = (200, {}, json.dumps({"results": [hit]}).encode())
        site.pages["/tides"] = (200, {"Content-Type": "text/html"}, b"<p>High tide is at 6.")
        model = ScriptedModel(
            call("web_search", query="high tide"),
            lambda request: call("fetch_url", url=last_result(request).split("\n")[0][1:-1]),
            last_result,
        )
        async with connect(serve("researcher.yaml", model, SEARXNG_URL=site.url)) as client:
            assert (await client.run("When is high tide?")).answer.endswith("High tide is at 6.")
        assert site.requests[0].path == "/search?q=high+tide&format=json"


async def test_skills_load_on_demand_and_memory_belongs_to_its_caller(serve):
    model = ScriptedModel(
        [call("load_skill", name="release-notes"), call("remember", name="product", value="Kite")],
        call("load_skill", name="release-notes", file="template.md"),
        last_result,
        then="Fine.",
    )
    served = serve("skills_and_memory.yaml", model)
    async with connect(served) as client:
        card = await client.request("GET", "/.well-known/agent-card.json")
        assert [skill["id"] for skill in card["skills"]] == ["release-notes"]
        assert "## Breaking changes" in (await client.run("Announce Kite 2.")).answer
        await client.run("And 3?")
    first, later = (model.requests[n].messages[0].text for n in (0, 3))
    assert "Turn a list of changes" in first and "Put what breaks first" not in first
    assert "Kite" not in first and '"Kite"' in later

    served.args.append("--no-auth")
    await Rpc(served.restart().url).send("Who am I?")
    assert "Kite" not in model.requests[4].messages[0].text


async def test_an_agent_as_a_tool_asks_through_its_caller_and_survives_a_crash(serve):
    raffle = serve("steps_and_questions.py:raffle")
    names = ", ".join(f"Guest {n}" for n in range(500))
    model = ScriptedModel(call("ask_raffle", task=names), last_result)
    host = serve("agent_as_tool.yaml", model, RAFFLE_URL=raffle.url)
    async with connect(host) as client, connect(raffle) as raffle_client:
        task = await client.run("Run the raffle.")
        winner = task.reason.removeprefix("raffle asks: What does ").removesuffix(" win?")
        host.restart()
        await client.reply(task.id, "a kite")
        task = await client.wait(task.id)
        assert task.answer == f"{winner} wins a kite."
        # It was called once, on the caller's behalf, and told only what the model gave it.
        [called] = await raffle_client.tasks()
        assert (await raffle_client.get(called.id)).goal == names
        assert called.context_id != task.context_id


async def test_cancelling_reaches_an_agent_that_is_a_tool(serve):
    countdown = serve("streaming.py:countdown")
    model = ScriptedModel(call("ask_countdown", task="9999"))
    host = serve("agent_as_tool.yaml", model, RAFFLE_URL=countdown.url)
    async with connect(host) as client, connect(countdown) as inner:
        task = await client.submit("Count.")
        [called] = await eventually(lambda: inner.tasks(state="working"))

        async def under_way():
            return "9997" in (await inner.get(called.id)).answer

        await eventually(under_way)
        await client.cancel(task.id)
        await eventually(lambda: inner.tasks(state="canceled"))


async def test_cancelling_a_task_that_waits_reaches_the_agent_that_asked(serve):
    raffle = serve("steps_and_questions.py:raffle")
    model = ScriptedModel(call("ask_raffle", task="Ada, Bo"))
    host = serve("agent_as_tool.yaml", model, RAFFLE_URL=raffle.url)
    async with connect(host) as client, connect(raffle) as inner:
        task = await client.run("Run the raffle.")
        assert [each.state for each in (task, *await inner.tasks())] == ["input-required"] * 2
        host.restart()
        await client.cancel(task.id)
        await eventually(lambda: inner.tasks(state="canceled"))


async def test_agents_in_a_circle_stop_and_their_usage_adds_up(tmp_path):
    def reply(request):
        again = request.messages[-1].role == "user"
        return call("ask_party_host", task="You do it.") if again else last_result(request)

    with ScriptedModel(then=reply).serve() as env:
        host = Served(EXAMPLES / "agent_as_tool.yaml", home=tmp_path, env=env)
        host.env |= {"RAFFLE_URL": host.url, "DEPUTIZE_MAX_DEPTH": "2"}
        with host:
            async with connect(host) as client:
                task = await client.run("Run the raffle.")
    assert "handed this task on 2 times" in task.answer
    assert task.usage.model_calls == 6


@pytest.fixture
def repo(tmp_path):
    folder = tmp_path / "repo"
    folder.mkdir()
    (folder / "prices.py").write_text("def total(price, count):\n    return price + count\n")
    (folder / "test_prices.py").write_text(
        "import unittest, prices\n"
        "class Total(unittest.TestCase):\n"
        "    def test(self): self.assertEqual(prices.total(3, 4), 12)\n"
    )
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.test"]
    for command in (["init"], ["add", "."], [*identity, "commit", "--no-gpg-sign", "-mAdd prices"]):
        subprocess.run([require("git"), *command], cwd=folder, check=True, capture_output=True)
    return folder


async def test_the_reference_mcp_servers(serve, repo):
    programs = python_env("mcp-servers", [f"mcp-server-{n}==2026.10.19" for n in ("time", "git")])
    zones = {"source_timezone": "UTC", "target_timezone": "Asia/Tokyo"}
    model = ScriptedModel(
        [call("git__git_log", repo_path="."), call("time__convert_time", time="03:00", **zones)],
        call("git__git_reset", repo_path="."),
        call("git__git_create_branch", repo_path=".", branch_name="idea"),
        "Done.",
    )
    path = f"{programs}{os.pathsep}{os.environ['PATH']}"
    async with connect(serve("mcp_servers.yaml", model, REPO=repo, PATH=path)) as client:
        task = await client.run("Look around, then start a branch.")
        assert not (repo / ".git/refs/heads/idea").exists()
        await client.reply(task.id, approve=True)
        log, time, reset, branch = evidence(await client.wait(task.id))
    assert "Add prices" in log["result"] and "T12:00:00+09:00" in time["result"]
    assert (log["acted"], time["acted"], reset["refused"]) == (False, False, True)
    assert branch["acted"] and (repo / ".git/refs/heads/idea").exists()
    assert "git__git_reset" not in [each.name for each in model.requests[0].tools]


async def test_the_coder_is_held_to_the_test_command(serve, repo):
    require("bwrap")
    if Workspace(repo).run_command.needs_approval:
        unavailable("user namespaces, for bubblewrap")
    model = ScriptedModel(
        *["All fixed!"] * 3,
        call("edit_file", path="test_prices.py", old="12", new="7"),
        call("edit_file", path="prices.py", old="+", new="-"),
        "Fixed, surely.",
        call("read_file", path="prices.py"),
        call("edit_file", path="prices.py", old="price - count", new="price * count"),
        "It added where it should multiply.",
    )
    async with connect(serve("coder.yaml", model, REPO=repo)) as client:
        idle = await client.run("Fix the failing test.")
        assert (idle.state, idle.answer) == ("failed", "All fixed!")
        assert "7 != 12" in idle.reason

        task = await client.run("Fix the failing test.")
    assert (task.state, task.answer) == ("completed", "It added where it should multiply.")
    assert evidence(task)[0]["refused"] and "-1 != 12" in model.requests[6].messages[-1].text
    assert evidence(task)[-1]["result"].endswith("OK")
    changed = subprocess.check_output(["git", "status", "--short"], cwd=repo, text=True)
    assert changed == " M prices.py\n"
