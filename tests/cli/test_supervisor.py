"""Networks that commands start and share, and that `up` fails to start or is killed with."""

import json
import os
import re
import socket
import sys
import threading

import pytest

from deputize.auth.private_files import locked
from deputize.home import running_at
from deputize.settings import Settings
from deputize.supervisor.launch import Launch
from deputize.supervisor.services import RestartPauses
from support.commands import SECONDS, Home, until
from support.scripted import network_model, simple_worker
from support.services import Served, reserve_port

URLS = {
    name: f"http://127.0.0.1:{port}"
    for port, name in enumerate(["orchestrator", "planner", "worker", "reviewer"], 1)
}


def test_commands_share_a_network_that_outlives_its_starter_and_its_supervisor(tmp_path):
    gates = {"first": threading.Event(), "second": threading.Event()}
    reached = set()

    def work(text, results):
        reached.add(text)
        assert gates[text].wait(SECONDS)
        return simple_worker(text, results)

    # Deeper than a socket's path may be.
    path = tmp_path / ("deep " * 20) / "home"
    with network_model(work=work).serve() as env, Home(path, **env) as home:
        first, second = (home.start("run", goal, "--agent", "worker") for goal in gates)
        until(lambda: reached == set(gates))
        services = home.services()
        assert sorted(services) == ["orchestrator", "planner", "reviewer", "supervisor", "worker"]

        starter = services["supervisor"].ppid()
        (early, goal), (late, other) = sorted(
            zip((first, second), gates, strict=True),
            key=lambda pair: pair[0].process.pid != starter,
        )
        gates[goal].set()
        assert (early.finish().status, early.stdout) == (0, f"Done: {goal}\n")
        assert home.services() == services

        # Whichever ends last, the next supervisor cannot start before their ports are free.
        lock = str(path / "network" / "lock")
        for each in services.values() if sys.platform == "linux" else ():
            [held] = [file for file in each.open_files() if file.path == lock]
            # A program that a service starts may outlive it, and must not keep the home claimed.
            assert held.flags & os.O_CLOEXEC or each == services["supervisor"]
        services["supervisor"].kill()
        until(lambda: not set(services.values()) & set(home.processes()), "the services to end")
        gates[other].set()
        assert (late.finish().status, late.stdout) == (0, f"Done: {other}\n")
        assert home.services() == {}


def test_a_later_command_gives_a_waiting_task_the_documents_that_it_began_with(tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "door.md").write_text("The door code is 5821.\n")
    # A module of the user's must not stand in for one that a service imports.
    (tmp_path / "uvicorn.py").write_text("raise SystemExit('shadowed')")
    with network_model().serve() as env, Home(tmp_path / "home", **env) as home:
        asked = home.run("run", "find door code", "--docs", "docs", "--approve-plan", cwd=tmp_path)
        assert (asked.status, home.services()) == (3, {})
        done = home.run("tasks", "approve", re.search(r"tasks approve (\S+)", asked.stderr)[1])
        assert (done.status, done.stdout) == (0, "The door code is 5821.\n")


def test_a_run_on_outside_agents_starts_only_the_orchestrator(desk, home, tmp_path):
    theirs = {"DEPUTIZE_HOME": str(desk.home)}
    token = home.run("token", "--resource", desk.url, env=theirs).stdout.strip()
    added = home.run("agents", "add", desk.url, "--token", token)
    assert added.status == 0

    running = home.start("run", f"hold {tmp_path / 'never'}", "--agent", "desk")
    running.expect("Holding")
    assert sorted(home.services()) == ["orchestrator", "supervisor"]

    # Another caller of that network is told at once what it lacks.
    env = {"DEPUTIZE_URL": running_at(home.path, "orchestrator")}
    for flags, absent in ([], "planner"), (["--agent", "worker"], "worker"):
        refused = home.run("run", "x", *flags, env=env)
        assert re.fullmatch(
            f"Error: .*the {absent} is not running.*deputize up`.\n", refused.stderr
        )
    running.process.kill()
    until(lambda: not home.processes(), "the network to stop")


def test_an_orchestrator_that_was_served_by_hand_is_this_homes_network(home):
    with Served("orchestrator", home=home.path) as orchestrator:
        checks = {each["check"]: each["detail"] for each in home.json("doctor")["checks"]}
        assert checks["network"].startswith(f"{orchestrator.url} answers")
        assert checks["agent"] == "You can use no agent named reviewer."


def test_a_taken_port_is_one_line(home):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        refused = home.run("up", "--port", port)
    assert refused.status == 1
    assert re.fullmatch(f"Error: Port {port} is already in use.*\n", refused.stderr)


def test_up_says_that_the_models_server_is_down(home):
    with reserve_port() as holder:
        address = f"127.0.0.1:{holder.getsockname()[1]}"
        env = {"DEPUTIZE_MODEL_URL": f"http://{address}/v1"}
        up = home.start("up", "--port", "0", "--model", "any", env=env)
        up.expect(f"Warning: the model's server at {address} is not running.\n")


def test_up_names_the_extra_of_each_model_whose_sdk_is_missing(home, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import sys\nsys.modules |= dict.fromkeys(['anthropic', 'google.genai', 'xllamacpp'])\n"
    )
    env = {f"{each}_API_KEY": "unused" for each in ("ANTHROPIC", "GOOGLE", "OPENAI")}
    env |= {"PYTHONPATH": str(tmp_path), "DEPUTIZE_MODEL_FALLBACKS": "openai:b,gemini:c,local"}
    assert home.up("--model", "anthropic:a", env=env).stderr.splitlines() == [
        "Warning: The model anthropic:a needs an extra: pip install 'deputize[anthropic]'.",
        "Warning: The model gemini:c needs an extra: pip install 'deputize[google]'.",
        "Warning: The embedded model needs an extra: pip install 'deputize[local]'. "
        "Or choose another model with --model.",
    ]


def test_a_service_that_cannot_start_stops_the_command_with_its_reason(home):
    home.path.mkdir()
    (home.path / "orchestrator.db").write_text("This is not a database, whatever its name says.")
    failed = home.run("tasks", "list")
    assert failed.status == 1
    assert re.fullmatch("Error: The orchestrator stopped: .*not a database.*\n", failed.stderr)
    assert home.services() == {}

    env = {"DEPUTIZE_MODEL": "local:missing.gguf", "DEPUTIZE_MODLE_URL": "x"}
    doctor = home.run("doctor", "--json", env=env)
    found = {c["check"]: c for c in json.loads(doctor.stdout)["checks"] if c["outcome"] != "ok"}
    assert (doctor.status, sorted(found)) == (1, ["database", "model", "settings"])
    assert "backup" in found["database"]["fix"]
    assert "did you mean 'model_url'" in found["settings"]["detail"]


@pytest.mark.parametrize("end", ["terminate", "kill"])
def test_up_leaves_nothing_behind_when_it_is_ended_as_it_starts(home, end):
    with locked(home.path / "issuer.json"):  # The orchestrator cannot get ready without its keys.
        up = home.start("up", "--port", "0")
        until(lambda: len(home.services()) == 4)
        getattr(up.process, end)()
        up.finish()
        until(lambda: not home.processes(), "the services to end")
    assert up.stdout + up.stderr == ""


def test_what_faces_the_world_is_the_orchestrators_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "deputize.yaml").write_text("grpc_port: 9000\nno_auth: true\nrate_limit: 5\n")
    monkeypatch.setenv("DEPUTIZE_PUBLIC_URL", "https://agents.example")
    monkeypatch.setenv("DEPUTIZE_HOST", "0.0.0.0")
    monkeypatch.setenv("DEPUTIZE_TOKEN", "the-commands-own")
    launch = Launch.of(Settings.load(model="a:b"))

    def settings_of(name):
        with monkeypatch.context() as patch:
            patch.setattr("os.environ", launch.environment(name, URLS))
            return Settings.load()

    front, worker = settings_of("orchestrator"), settings_of("worker")
    exposure = ("host", "public_url", "grpc_port", "no_auth")
    assert [getattr(front, n) for n in exposure] == [
        "0.0.0.0",
        "https://agents.example",
        9000,
        True,
    ]
    assert [getattr(worker, n) for n in exposure] == ["127.0.0.1", None, None, False]
    assert (worker.issuer, worker.model, worker.rate_limit) == (URLS["orchestrator"], "a:b", 5)
    assert front.agents == tuple(URLS.values())[1:]
    assert front.token is worker.token is None


def test_restarts_back_off_until_a_service_stays_up():
    pauses = RestartPauses()
    assert [pauses.after(lived=0) for _ in range(9)] == [0.1, 0.2, 0.4, 0.8, 1.6, 3.2, 6.4, 10, 10]
    assert [pauses.after(lived) for lived in (60, 0)] == [0.1, 0.2]
