"""The whole network under `deputize up`, on the scripted model, with one agent that joined it."""

import asyncio
import json
import re
import signal
import threading
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
import yaml
from a2a.client import ClientConfig, create_client
from a2a.types import a2a_pb2 as pb

from deputize import Client
from deputize.protocol import progress_of
from deputize.schemas.progress import StepChanged
from deputize.settings import Settings
from support.commands import SECONDS, Home, until
from support.providers import scan
from support.scripted import network_model, one_step, simple_worker
from support.services import Served, reserve_port

ROOT = Path(__file__).parents[2]
TWO_STEPS = [
    {"id": "price", "agent": "worker", "input": "find price of a lantern"},
    {"id": "total", "agent": "worker", "input": "{{ steps.price.text }} * 3"},
]
second_step_may_end = threading.Event()


def plan(request):
    return {"steps": TWO_STEPS} if "lanterns" in request["goal"] else one_step(request)


def work(text, results):
    if results and text.startswith("find price"):
        return re.search(r"costs (\d+)", results[0])[1]
    if results and text.startswith("14 * 3"):
        assert second_step_may_end.wait(SECONDS)
    return simple_worker(text, results)


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    folder = tmp_path_factory.mktemp("network")
    docs = folder / "docs"
    docs.mkdir()
    (docs / "shop.md").write_text("The price of a lantern: it costs 14 coins.\n")
    second_step_may_end.set()
    model = ExitStack()
    env = model.enter_context(network_model(plan=plan, work=work).serve())
    with model, Home(folder / "home", DEPUTIZE_MODEL_RETRIES=0, **env) as home:
        up = home.up("--docs", docs)
        url = up.urls["orchestrator"]
        options = {"home": home.path, "args": ["--join", url], "cwd": Path(__file__).parent}
        with Served("desk:agent", **options):
            until(lambda: home.run("agents", "show", "desk").status == 0)
            yield SimpleNamespace(home=home, up=up, url=url, docs=docs, model=model)


@pytest.fixture
def home(network):
    return network.home


def write_plan(folder, *steps, **more):
    (folder / "plan.yaml").write_text(yaml.safe_dump({"steps": list(steps), **more}))
    return folder / "plan.yaml"


async def test_a_stock_a2a_client_sees_each_steps_progress_as_it_happens(network, home):
    headers = {"Authorization": f"Bearer {home.run('token').stdout.strip()}"}
    goal = pb.Message(message_id="m1", role=pb.ROLE_USER, parts=[pb.Part(text="3 lanterns?")])
    lines, changes, artifacts = [], [], {}
    second_step_may_end.clear()
    try:
        async with httpx.AsyncClient(headers=headers, timeout=SECONDS, trust_env=False) as http:
            client = await create_client(network.url, ClientConfig(httpx_client=http))
            async for event in client.send_message(pb.SendMessageRequest(message=goal)):
                status, artifact = event.status_update.status, event.artifact_update.artifact
                artifacts[artifact.name] = artifact
                lines += [part.text for part in status.message.parts if part.text]
                if isinstance(change := progress_of(status.message), StepChanged):
                    changes.append((change.step, change.state))
                # The model holds the run until the client has seen this: none of it is a replay.
                if lines[-1:] == ["[total] calculator returned: 42"]:
                    second_step_may_end.set()
    finally:
        second_step_may_end.set()

    assert status.state == pb.TASK_STATE_COMPLETED
    assert artifacts["answer"].parts[0].text == "42"
    assert changes == [(s, state) for s in ("price", "total") for state in ("running", "completed")]
    assert any(line.startswith("Review: approve") for line in lines)


def test_a_terminal_gets_a_tree_and_then_the_answer(network, home):
    terminal = home.terminal("run", "3 lanterns?", "--docs", network.docs, "--expect", "42")
    assert terminal.finish() == 0
    assert re.search(
        r"Plan  2 of 2 steps\n"
        r"├─ ✓ price  worker · .* s  find price of a lantern\n"
        r"│  ├─ search_documents price of a lantern → .*14 coins.*\n"
        r"│  └─ 14\n"
        r"├─ ✓ total  worker · .* s  14 \* 3\n"
        r"│  ├─ calculator 14 \* 3 → 42\n"
        r"│  └─ 42\n"
        r"└─ ✓ Review  approved .*\n(.+\n)*\n"
        r"42\n"
        r"Checked: every check passed.\n"
        r"Task \S+ · .* s · \d+ model calls · [\d,]+ tokens\n$",
        terminal.text,
    )


def test_the_planners_plan_is_a_file_that_runs(home, tmp_path):
    printed = home.run("run", "3 lanterns?", "--plan-only").stdout
    assert yaml.safe_load(printed) == {"steps": TWO_STEPS}
    (tmp_path / "plan.yaml").write_text(printed.replace("* 3", "* 5"))

    done = home.run("run", "--plan", tmp_path / "plan.yaml")
    assert (done.status, done.stdout) == (0, "70\n")
    assert "[total] calculator returned: 70\n" in done.stderr
    assert "\x1b" not in done.stderr


def test_a_question_is_asked_while_another_step_runs(home, tmp_path):
    steps = write_plan(
        tmp_path,
        {"id": "slow", "agent": "desk", "input": f"hold {tmp_path / 'gate'}"},
        {"id": "city", "agent": "desk", "input": "ask {{ inputs.what }}"},
        inputs=["what"],
    )
    terminal = home.terminal("run", "--plan", steps, "--input", "what=Where?", "--approve-plan")
    terminal.expect(r"- id: slow\n +agent: desk\n")
    terminal.expect(r"Approve\? \[y/n\] ")
    terminal.type("y\n")
    terminal.expect(r"Step city asks: Where\?\n> ")
    terminal.type("Oslo\n")
    terminal.expect("✓ city")
    (tmp_path / "gate").touch()
    terminal.expect("\nYou said Oslo\n")
    assert terminal.finish() == 0


def test_one_of_several_approvals_must_be_named(home, tmp_path):
    steps = [{"id": name, "agent": "desk", "input": f"confirm Pay {name}?"} for name in "ab"]
    asked = home.run("run", "--plan", write_plan(tmp_path, *steps, answer="{{ steps.a.text }}"))
    assert asked.status == 3
    hint = r"Step (\w) needs.*\n.*\n.*approve (\S+) --question (\S+)"
    hints = {step: (task, question) for step, task, question in re.findall(hint, asked.stderr)}
    task = hints["a"][0]

    assert "several approvals" in home.run("tasks", "approve", task).stderr
    assert home.run("tasks", "approve", task, "--question", hints["b"][1]).status == 3
    denied = home.run("tasks", "deny", task, "not today")
    assert (denied.status, denied.stdout) == (0, "denied: not today\n")


def test_a_denial_is_not_called_an_error(home, tmp_path):
    step = {"id": "a", "agent": "desk", "input": "hello", "approve": True}
    task = home.run("run", "--plan", write_plan(tmp_path, step), "--detach").stdout.strip()
    assert home.run("tasks", "watch", task).status == 3
    denied = home.run("tasks", "deny", task)
    assert denied.status == 0 and f"\nTask {task} was denied: " in f"\n{denied.stderr}"


def test_a_retry_reuses_the_finished_steps_and_a_follow_up_shares_the_context(home, tmp_path):
    (tmp_path / "first").touch()
    steps = write_plan(
        tmp_path,
        {"id": "a", "agent": "desk", "input": f"need {tmp_path / 'first'}"},
        {"id": "b", "agent": "desk", "input": f"need {tmp_path / 'second'}", "needs": ["a"]},
    )
    failed = home.json("run", "--plan", steps)
    assert failed["status"]["state"] == "TASK_STATE_FAILED"
    (tmp_path / "first").rename(tmp_path / "second")

    again = home.json("tasks", "retry", failed["id"])
    assert again["status"]["state"] == "TASK_STATE_COMPLETED"
    more = home.json("run", "read", "--agent", "desk", "--file", steps, "--after", again["id"])
    assert failed["contextId"] == again["contextId"] == more["contextId"]
    assert "plan.yaml=" in json.dumps(more["artifacts"])


def test_a_detached_task_can_be_canceled(home, tmp_path):
    task = home.run("run", f"hold {tmp_path / 'no'}", "--agent", "desk", "--detach").stdout.strip()
    watching = home.start("tasks", "watch", task)
    watching.expect("Holding")
    assert home.run("tasks", "cancel", task).status == 0
    assert watching.finish().status == 1
    assert f"Task {task} was canceled" in watching.stderr


def test_a_budget_ends_the_run(home):
    done = home.run("run", "3 lanterns?", "--max-model-calls", "2")
    assert (done.status, done.stdout) == (1, "")
    assert "2 model calls" in done.stderr.splitlines()[-1]


def test_documents_that_the_network_would_ignore_are_refused(network, home, tmp_path):
    for env in ({}, {"DEPUTIZE_URL": network.url}):
        refused = home.run("run", "x", "--docs", tmp_path, env=env)
        assert refused.status == 1
        assert re.fullmatch("Error: .* would ignore --docs.*\n", refused.stderr)


def test_a_misspelt_agent_is_one_line_with_a_suggestion(home):
    refused = home.run("run", "x", "--agent", "wroker")
    assert refused.status == 1
    assert re.fullmatch("Error: Cannot run .*did you mean 'worker'.*\n", refused.stderr)


def test_a_second_up_is_refused(home):
    refused = home.run("up", "--port", "0")
    assert (refused.status, "already running" in refused.stderr) == (1, True)


def test_the_caller_hears_what_an_agents_model_could_not_do(home, tmp_path):
    (tmp_path / "big.pdf").write_bytes(scan(pages=6).content)
    task = home.json("run", "Read it", "--file", tmp_path / "big.pdf", "--max-cost", "1")
    assert "cost cannot be enforced: scripted has no known price" in json.dumps(task)
    assert "Left out, since scripted has no room for it: big.pdf" in json.dumps(task)


async def test_doctor_finds_nothing_wrong_with_the_running_network_whatever_the_shell_says(
    network, home
):
    async with Client(network.url, settings=Settings(home=home.path)) as client:
        with reserve_port() as closed:
            url = f"http://127.0.0.1:{closed.getsockname()[1]}/"
            await client.register({"name": "untried", "url": url, "protocolVersion": "0.3.0"})
            checks = home.json("doctor", env={"DEPUTIZE_MODEL": "local:absent.gguf"})["checks"]
        await client.request("DELETE", "/api/agents/untried")
    assert any(each["detail"].startswith("scripted called a tool") for each in checks)
    assert [each for each in checks if each["outcome"] != "ok"] == []
    agents = [each["detail"] for each in checks if each["check"] == "agent"]
    assert (len(agents), agents[-1].endswith(" is up.")) == (5, True)
    assert f"untried at {url} has not been tried yet." in agents


async def test_the_manuals_example_runs(home, monkeypatch, capsys):
    monkeypatch.setenv("DEPUTIZE_HOME", str(home.path))
    code = re.search(r"```python\n(.*?)```", (ROOT / "docs/client.md").read_text(), re.DOTALL)[1]
    await asyncio.to_thread(exec, code, {})
    assert capsys.readouterr().out.endswith("completed 42\n")


async def test_a_client_with_a_secret_sees_only_its_own_tasks(network, home):
    added = home.json("clients", "add", "app")
    credentials = {name: added[name] for name in ("client_id", "client_secret")}
    async with Client(network.url, **credentials) as client:
        task = await client.run("hello", agent="desk")
        assert [each.id for each in await client.tasks()] == [task.id]


def test_killed_services_come_back_at_their_addresses_and_the_run_goes_on(network, home):
    before = home.services()
    second_step_may_end.clear()
    running = home.start("run", "3 lanterns?")
    running.expect(r"\[total\] calculator returned")
    for name in ("orchestrator", "worker"):
        before[name].kill()
        network.up.expect(f"The {name} was ended by signal 9")
    second_step_may_end.set()

    assert (running.finish().status, running.stdout) == (0, "42\n")
    assert running.stderr.count("[price] completed") == 1
    after = home.services()
    assert (after["planner"], after["worker"] == before["worker"]) == (before["planner"], False)
    assert httpx.get(f"{network.up.urls['worker']}/readyz", trust_env=False).is_success


def test_an_unreachable_model_is_one_line_and_ctrl_c_stops_every_service(network, home):
    """This ends the module's model and network, so it comes last."""
    network.model.close()
    failed = home.run("run", "hello", "--json")
    assert failed.status == 1
    assert re.fullmatch("Error: .*/v1 cannot be reached.*\n", failed.stderr)

    network.up.process.send_signal(signal.SIGINT)
    assert network.up.finish().status == 0
    assert home.services() == {}
    assert "Traceback" not in network.up.stderr
