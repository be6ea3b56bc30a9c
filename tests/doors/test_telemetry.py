"""Traces, metrics and logs of real services."""

import json
import logging
import re
import secrets
import sys
import threading
from contextlib import aclosing

import httpx
import pytest
from a2a.types import a2a_pb2 as pb
from opentelemetry.sdk.trace import TracerProvider
from prometheus_client.parser import text_string_to_metric_families

from deputize import Client
from deputize.auth.credentials import sign_in
from deputize.client.messages import goal_message
from deputize.remote.outbound import Outbound
from deputize.remote.peer import Peer
from deputize.settings import Settings
from deputize.telemetry import logs
from deputize.telemetry.content import describe
from deputize.telemetry.export import start_tracing, wanted_exporters
from deputize.testing import served
from support.collector import collecting
from support.commands import Home, until
from support.scripted import network_model, simple_worker
from support.services import TESTS, Served
from support.stage import admin_token, plan, step, unique
from support.wire import Rpc, questions, state, text

SERVICES = {"orchestrator", "planner", "worker", "reviewer"}
ENDPOINT = {"OTEL_EXPORTER_OTLP_ENDPOINT": "http://127.0.0.1:9"}


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    held, released = threading.Event(), threading.Event()

    def work(text, results):
        if text == "hold":
            held.set()
            released.wait(90)
        return simple_worker(text, results)

    with collecting() as collector, network_model(work=work).serve() as model:
        settings = model | collector.env | {"DEPUTIZE_LOG_FORMAT": "json", "DEPUTIZE_GRPC_PORT": 0}
        with Home(tmp_path_factory.mktemp("traced"), **settings) as home:
            home.urls, home.collector = home.up().urls, collector
            home.held, home.released = held, released
            home.url = home.urls["orchestrator"]
            home.token = admin_token(home.path, home.url)
            yield home


def sample(url, name, **labels):
    families = text_string_to_metric_families(httpx.get(f"{url}/metrics").text)
    samples = (each for family in families for each in family.samples if each.name == name)
    return sum(each.value for each in samples if labels.items() <= each.labels.items())


def named(spans, service, name):
    return [span for span in spans if (span.service, span.name) == (service, name)]


async def test_one_trace_has_spans_from_all_four_services(network):
    trace, root = secrets.token_hex(16), secrets.token_hex(8)
    rpc = Rpc(network.url, token=network.token, headers={"traceparent": f"00-{trace}-{root}-01"})
    task = await rpc.send("918273 * 7")
    assert text(task) == "6427911"

    def turns():
        spans = network.collector.spans(trace)
        return all(named(spans, each, f"invoke_agent {each}") for each in SERVICES) and spans

    spans = until(turns)
    by_id = {span.id: span for span in spans}
    assert [span.parent for span in spans if span.parent not in by_id] == [root]

    [span] = named(spans, "worker", "execute_tool calculator")
    path = [(span.service, span.name)]
    while span := by_id.get(span.parent):
        path.insert(0, (span.service, span.name))
    assert path == [
        ("orchestrator", "accept task"),
        ("orchestrator", "invoke_agent orchestrator"),
        ("orchestrator", "invoke_agent worker"),
        ("worker", "accept task"),
        ("worker", "invoke_agent worker"),
        ("worker", "execute_tool calculator"),
    ]
    chats = [span for span in spans if span.attributes.get("gen_ai.operation.name") == "chat"]
    assert {span.service for span in chats} == SERVICES - {"orchestrator"}
    tokens = sum(span.attributes["gen_ai.usage.input_tokens"] for span in chats)
    assert tokens == task["metadata"]["usage"]["input_tokens"] > 0

    worker = network.urls["worker"]
    assert sample(worker, "deputize_tool_call_seconds_count", tool="calculator") >= 1
    assert sample(worker, "deputize_model_tokens_total", type="input") > 0
    assert sample(network.url, "deputize_delegation_seconds_count", outcome="completed") >= 3
    assert sample(network.url, "deputize_tasks_ended_total", state="completed") >= 1

    written = {name: (network.path / "logs" / f"{name}.log").read_text() for name in SERVICES}
    for name, log in written.items():
        entries = [json.loads(line) for line in log.splitlines()]
        [accepted, ended] = [each for each in entries if each.get("trace_id") == trace]
        assert (ended["service"], ended["state"]) == (name, "completed")
        assert ended["task_id"] == accepted["task_id"]
    assert task["id"] in written["orchestrator"]
    metrics = [httpx.get(f"{network.urls[name]}/metrics").text for name in SERVICES]
    for told in (*written.values(), *metrics, str(network.collector.bodies)):
        assert "918273 *" not in told and not re.search(r"(?<![\d.])6427911\b", told)


async def test_a_client_in_a_traced_program_continues_its_trace(network):
    with TracerProvider().get_tracer("app").start_as_current_span("theirs") as span:
        async with Client(network.url, token=network.token) as client:
            await client.run("hello", agent="worker")
    trace = f"{span.get_span_context().trace_id:032x}"
    until(lambda: named(network.collector.spans(trace), "worker", "invoke_agent worker"))


async def test_a_trace_crosses_grpc(network):
    settings = Settings(home=network.path, url=network.url, token=network.token)
    async with aclosing(Outbound(settings)) as outbound:
        card = (await Peer.at(network.url, outbound)).card
        interface = next(x for x in card.supported_interfaces if x.protocol_binding == "GRPC")
        card = pb.AgentCard(capabilities=card.capabilities, supported_interfaces=[interface])
        peer = Peer(card, outbound, auth=sign_in(settings, network.url), name="orchestrator")
        with TracerProvider().get_tracer("app").start_as_current_span("theirs") as span:
            *_, last = [
                x async for x in peer.send(goal_message("hi", (), None, {"agent": "worker"}))
            ]
    trace = f"{span.get_span_context().trace_id:032x}"
    [accepted] = until(lambda: named(network.collector.spans(trace), "orchestrator", "accept task"))
    assert accepted.attributes["deputize.task.id"] == last.task.id


async def test_the_trace_goes_on_after_a_reply_and_a_crash(network):
    rpc = Rpc(network.url, token=network.token, headers={"traceparent": "malformed"})
    task = await rpc.send(plan(step("a", "hold", agent="worker", approve=True)))

    def ours():
        spans = network.collector.spans()
        return [span for span in spans if span.attributes.get("deputize.task.id") == task["id"]]

    until(lambda: len(ours()) == 2)
    reply = {"data": {"question": questions(task)[0]["id"], "approve": True}}
    await rpc.send(reply, taskId=task["id"], wait=False)
    until(network.held.is_set)
    network.services()["orchestrator"].kill()
    network.released.set()

    until(lambda: len(ours()) == 3)
    accepted, *turns = ours()
    assert {(span.trace, span.parent) for span in turns} == {(accepted.trace, accepted.id)}
    assert [span.attributes["deputize.recovered"] for span in turns] == [False, True]
    assert named(network.collector.spans(accepted.trace), "orchestrator", "invoke_agent worker")
    until(lambda: named(network.collector.spans(accepted.trace), "worker", "invoke_agent worker"))
    assert text(await rpc.until(task["id"])) == "Done: hold"
    assert sample(network.url, "deputize_tasks_recovered_total") >= 1


@pytest.mark.parametrize("recorded", [False, True])
async def test_what_a_task_says_is_kept_out_unless_it_is_asked_for(tmp_path, recorded):
    secret = f"secret-{unique()}"
    with collecting() as collector:
        # Nothing is sent on schedule, so the spans show that stopping flushes them.
        env = collector.env | {"OTEL_BSP_SCHEDULE_DELAY": 600_000, "OTEL_SERVICE_NAME": "named"}
        env |= {"DEPUTIZE_RECORD_CONTENT": recorded, "DEPUTIZE_LOG_LEVEL": "debug"}
        with Served("support.careless:agent", home=tmp_path, env=env, args=["--no-auth"]) as agent:
            tasks = [await Rpc(agent.url).send(goal) for goal in (f"refuse {secret}", secret)]
            assert [state(task) for task in tasks] == ["failed", "failed"]
            assert secret not in httpx.get(f"{agent.url}/metrics").text
            assert agent.stop() == 0
            log = agent.output()
    spans = collector.spans()
    turns = named(spans, "named", "invoke_agent careless")
    assert [span.attributes["error.type"] for span in turns] == ["TaskError", "ValueError"]
    assert [span.parent for span in named(spans, "named", "its own")] == [turns[1].id]
    assert all(span.failed for span in named(spans, "named", "execute_tool look_up"))
    assert f"The tool look_up failed. task_id={tasks[0]['id']} trace_id={turns[0].trace}" in log
    assert "int(task.text)" in log
    for words in (f"I will not do refuse {secret}", f"base 10: '{secret}'"):
        assert (words in log, words.encode() in b"".join(collector.bodies)) == (recorded, recorded)
    assert (secret in log, secret in str(collector.bodies)) == (recorded, recorded)
    if recorded:
        chat = named(spans, "named", "chat scripted")[1].attributes
        [said] = json.loads(chat["gen_ai.output.messages"])
        assert said["parts"] == [{"type": "text", "content": f"I heard {secret}"}]


@pytest.mark.parametrize(
    ("variables", "exporters"),
    [
        ({}, []),
        ({"OTEL_SERVICE_NAME": "x", "OTEL_EXPORTER_OTLP_ENDPOINT": " "}, []),
        ({"OTEL_EXPORTER_OTLP_METRICS_ENDPOINT": "http://127.0.0.1:9"}, []),
        (ENDPOINT, ["otlp_proto_http"]),
        ({"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": "http://127.0.0.1:9"}, ["otlp_proto_http"]),
        (ENDPOINT | {"OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"}, ["otlp_proto_grpc"]),
        (ENDPOINT | {"OTEL_TRACES_EXPORTER": "none"}, []),
        (ENDPOINT | {"OTEL_SDK_DISABLED": "TRUE"}, []),
        ({"OTEL_TRACES_EXPORTER": "console, otlp"}, ["console", "otlp_proto_http"]),
    ],
)
def test_traces_are_sent_only_when_the_variables_ask(variables, exporters):
    assert wanted_exporters(variables) == exporters


def test_an_exporter_that_is_missing_is_named_and_stops_nothing(monkeypatch, caplog):
    monkeypatch.setenv("OTEL_TRACES_EXPORTER", "pigeon")
    start_tracing("worker")
    assert "no exporter 'pigeon' is installed" in caplog.text


@pytest.mark.parametrize("formatter", [logs.TextFormatter(), logs.JsonFormatter()])
def test_a_record_forges_no_line_and_quotes_no_error(formatter):
    secret = unique()
    try:
        try:
            raise ExceptionGroup(secret, [KeyError(secret), FileNotFoundError(2, "Absent", secret)])
        except ExceptionGroup as group:
            raise ValueError(secret) from group
    except ValueError:
        fields = {"msg": "a\n\x1b[2Jforged", "exc_info": sys.exc_info(), "name": "any"}
    with logs.about(task_id="t1"):
        written = formatter.format(logging.makeLogRecord(fields | {"levelname": "ERROR"}))
    first, *rest = written.splitlines()
    assert "forged" in first and "t1" in first and all(line[0] == " " for line in rest)
    assert secret not in written and "\x1b" not in written
    assert all(kind in written for kind in ("KeyError", "FileNotFoundError: Absent", "ValueError"))


@pytest.mark.parametrize(
    ("fault", "logged"),
    [
        (lambda said: said + 1, 'TypeError: can only concatenate str (not "int") to str'),
        (lambda said: said[99], "IndexError: string index out of range"),
        (lambda said: {said: 1}["total"], "KeyError: 'total'"),
        (lambda said: {"total": 1}[said], "KeyError"),
        (lambda said: int(said), "ValueError"),
        (lambda said: dict(**{said: 1}, **{said: 2}), "TypeError"),
        (lambda said: sorted([], **{said: 1}), "TypeError"),
    ],
)
def test_an_errors_message_is_logged_if_it_cannot_quote_the_task(fault, logged):
    with pytest.raises(Exception) as raised:
        fault(unique())
    assert describe(raised.value) == logged


async def test_an_author_sees_the_whole_error_at_a_terminal_and_in_a_test(tmp_path, capsys):
    whole = "ValueError: invalid literal for int() with base 10: 'seven'"
    with Home(tmp_path, PYTHONPATH=TESTS) as home:
        terminal = home.terminal("serve", "support.careless:agent", "--port", "0", "--no-auth")
        await Rpc(terminal.expect(r"Serving careless at (\S+)\s")[1]).send("seven")
        terminal.expect(re.escape(whole))
    async with served("support.careless:agent", cwd=TESTS) as client:
        assert "seven" not in (await client.run("seven")).reason
    assert whole in capsys.readouterr().out
