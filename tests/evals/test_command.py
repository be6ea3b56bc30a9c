"""`deputize eval`, as a user runs it."""

import json
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from deputize.evals.targets import NETWORK, _variables
from deputize.settings import Settings
from deputize.testing import ScriptedModel, ToolCall
from support.canned import canned
from support.mock_agent import card
from support.scripted import network_model
from support.services import environment
from support.wire import eventually

HELLO = Path(__file__).parents[2] / "examples/agents/hello.py"


@pytest.fixture
def command(tmp_path):
    def start(rows, *arguments, env=None):
        (tmp_path / "quiz.jsonl").write_text("\n".join(map(json.dumps, rows)))
        return subprocess.Popen(
            [sys.executable, "-m", "deputize", "eval", "quiz.jsonl", *arguments],
            env=environment(tmp_path / "home", TMPDIR=tmp_path, **(env or {})),
            cwd=tmp_path,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    return start


def finish(process):
    out, err = process.communicate(timeout=110)
    assert process.returncode == 0, err
    return out, err


async def test_targets_side_by_side_after_a_kill_and_scored_again(command, tmp_path):
    rows = [
        {"question": "Ada", "answer": "Hello, Ada"},
        {"question": "fare", "answer": "9", "documents": [{"title": "Ferry", "text": "Fare: 9"}]},
    ]
    killed = threading.Event()

    def held(request):
        killed.wait(100)
        return "Too late."

    search = ToolCall(name="search_documents", arguments={"query": "fare"})
    model = ScriptedModel("Hi, Ada", held, search, lambda request: request.messages[-1].text)
    targets = ["--strategy", "react", "--agent", f"{HELLO}:hello"]
    with model.serve() as env:
        with command(rows, *targets, env=env) as first:
            try:
                await eventually(lambda: len(model.requests) == 2 or first.poll() is not None)
            finally:
                first.kill()
                killed.set()
        out, err = finish(command(rows, *targets, "--json", env=env))
        assert "react: 1 of 2 are already answered." in err and "react 2/2  right" in err
        react, hello = json.loads(out)["targets"]
        assert (react["accuracy"], react["model_calls"], react["unanswered"]) == (0.5, 1.5, 0)
        assert (hello["accuracy"], hello["tokens"], hello["wrong_approved"]) == (0.5, 0, None)
        assert not any("Hello, Ada" in each.model_dump_json() for each in model.requests)

        (tmp_path / "checks.py").write_text("def named(a, case): return case['question'] in a")
        out, _ = finish(command(rows, *targets, "--score", "checks:named", env=env))
    assert [line.split()[1:3] for line in out.splitlines()[1:]] == [["2", "50%"], ["2", "100%"]]
    assert len(model.requests) == 4


@pytest.mark.parametrize(
    ("question", "seconds", "ending"), [("9999", "0.1", "timed-out"), ("soon", "60", "rejected")]
)
def test_a_question_that_takes_too_long_or_is_rejected_counts_as_unanswered(
    command, question, seconds, ending
):
    rows = [{"question": question, "answer": "lift-off"}]
    target = f"{HELLO.with_name('streaming.py')}:countdown"
    out, err = finish(command(rows, "--agent", target, "--timeout", seconds, "--json"))
    assert ending in err
    assert json.loads(out)["targets"][0]["unanswered"] == 1


def test_the_network_reports_the_wrong_answers_that_it_approved(command):
    rows = [{"question": "6 * 7", "answer": 42}, {"question": "Name the capital.", "answer": "Ur"}]
    with network_model().serve() as env:
        out, _ = finish(command(rows, "--json", "--concurrency", "2", env=env))
    [network] = json.loads(out)["targets"]
    assert (network["accuracy"], network["wrong_approved"]) == (0.5, 1)
    assert network["model_calls"] >= 3


@pytest.mark.parametrize("is_the_network", [True, False])
def test_a_networks_token_goes_to_no_other_agent(command, is_the_network):
    def reply(request):
        if request.path == "/.well-known/agent-card.json":
            return 200, {}, card(agent.url, streaming=False)
        if request.method == "GET":
            return 404, {}, {}
        message = {"messageId": "m", "role": "ROLE_AGENT", "parts": [{"text": "b"}]}
        return 200, {}, {"jsonrpc": "2.0", "id": request.json["id"], "result": {"message": message}}

    with canned(reply) as agent:
        network = agent.url if is_the_network else f"{agent.url}/network"
        env = {"DEPUTIZE_URL": network, "DEPUTIZE_TOKEN": "sesame"}
        rows = [{"question": "a", "answer": "b"}]
        out, _ = finish(command(rows, "--agent", agent.url, "--json", env=env))
    assert json.loads(out)["targets"][0]["accuracy"] == 1
    sent = {request.headers.get("Authorization") for request in agent.requests}
    assert ("Bearer sesame" in sent) == is_the_network


def test_an_agent_that_does_not_start_is_one_line(command, tmp_path):
    (tmp_path / "agent.yaml").write_text("name: a\ndescription: b\ninstrutions: c")
    process = command([{"question": "a", "answer": "b"}], "--agent", "agent.yaml")
    out, err = process.communicate(timeout=110)
    assert (process.returncode, out) == (1, "")
    [line] = err.splitlines()
    assert "line 3: unknown key 'instrutions' (did you mean 'instructions'?)" in line


def test_an_evaluated_agent_gets_the_models_settings_and_a_change_of_them_asks_again(monkeypatch):
    given = {
        "model_prices": {"a:b": {"input": 1, "output": 2}},
        "worker_model": {"name": "a:b", "thinking": "low", "fallbacks": ["a:c"]},
        "model_fallbacks": ["a:d", "a:e"],
        "model_key": "secret",
        "model_stream": False,
    }
    plain, settings = Settings.load(), Settings.load(**given)
    for name, value in _variables(settings).items():
        monkeypatch.setenv(name, value)
    assert Settings.load().model_dump(include={*given}) == settings.model_dump(include={*given})
    assert NETWORK.setup(settings) != NETWORK.setup(plain)
