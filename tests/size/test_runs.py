"""Runs with large goals, files and answers, through a real orchestrator and agent."""

import base64
import json
import tracemalloc
from pathlib import Path

import httpx
import pytest

from deputize.orchestrator.runs.context import StepError
from deputize.orchestrator.runs.values import Values
from support.commands import Home
from support.services import Served
from support.stage import plan, step, unique
from support.wire import Rpc, artifact, eventually, message, reason, state, text

MB = 1_000_000
HERE = Path(__file__).parent


class Network:
    def __init__(self, folder, orchestrator):
        self.folder, self.orchestrator = folder, orchestrator

    @property
    def rpc(self):
        return Rpc(self.orchestrator.url)

    def reached(self, gate):
        path = self.folder / f"{gate}.reached"
        return path.stat().st_size if path.exists() else 0

    async def start(self, *parts):
        brief = {"returnImmediately": True, "historyLength": 0}
        sent = await self.rpc.call("SendMessage", message=message(*parts), configuration=brief)
        return sent["task"]["id"]

    async def ended(self, task_id):
        async def has_ended():
            listed = (await self.rpc.call("ListTasks", historyLength=0))["tasks"]
            return next(state(each) for each in listed if each["id"] == task_id) in ends

        ends = ("completed", "failed")
        await eventually(has_ended, 120)
        return await self.rpc.call("GetTask", id=task_id, historyLength=0)


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    folder = tmp_path_factory.mktemp("size")
    env = {"BULKY_FOLDER": folder, "DEPUTIZE_RATE_LIMIT": 0}
    env["DEPUTIZE_MAX_PARALLEL_BYTES_PER_RUN"] = 350_000
    env["DEPUTIZE_MAX_MAP_OUTPUT_BYTES"] = 250_000
    options = {"home": folder / "home", "env": env, "args": ["--no-auth"], "cwd": HERE}
    with (
        Served("orchestrator", **options) as orchestrator,
        Served("bulky:bulky", **options) as agent,
    ):
        body = {"url": agent.url, "auth": {"type": "none"}}
        httpx.post(f"{orchestrator.url}/api/agents", json=body, timeout=60).raise_for_status()
        yield Network(folder, orchestrator)


def file(size):
    return {"raw": base64.b64encode(b"f" * size).decode(), "filename": "scan.bin"}


def over(items, each):
    """A plan whose one step runs for each of so many items."""
    run = plan(each | {"for_each": "{{ inputs.items }}"}, inputs={"items": list(range(items))})
    run["data"]["plan"]["inputs"] = {"items": {"type": "list"}}
    return run


@pytest.mark.parametrize(
    ("run", "words"),
    [
        (plan(step("a", "{{ goal }}" * 600, "bulky")), "would take 300,000,000 bytes"),
        (over(100, step("a", "{{ goal }}", "bulky", approve=True)), "take 50,000,000 bytes"),
    ],
    ids=["an input", "an approval"],
)
async def test_a_template_that_no_message_could_hold_fails_its_step(network, run, words):
    task = await network.ended(await network.start("é" * 250_000, run))
    assert state(task) == "failed"
    assert words in reason(task)
    assert "33,554,432 (max_body_bytes)" in reason(task)


def test_a_text_of_too_many_lines_is_refused_before_it_is_split():
    values = Values("- ab\n" * MB, {}, {}, max_bytes=32 * MB)
    tracemalloc.start()
    try:
        with pytest.raises(StepError, match="more than 1000 items"):
            values.items("{{ goal }}", 1000)
        assert tracemalloc.get_traced_memory()[1] < 3 * len(values.goal)
    finally:
        tracemalloc.stop()
    few = Values(" - a \r\n\n* \n2) b c\u2028-\n", {}, {}, max_bytes=MB)
    assert few.items("{{ goal }}", 3) == ["a", "b c", "-"]


@pytest.mark.parametrize("large", ["file", "input"])
async def test_a_map_keeps_only_so_many_bytes_in_flight(network, large):
    gate, items = unique(), 64 if large == "file" else 8
    run = over(items, step("a", f"0 {gate} {{{{ goal }}}}", "bulky"))
    parts = ["x", file(100_000)] if large == "file" else ["x" * 100_000]
    task_id = await network.start(*parts, run)
    await eventually(lambda: network.reached(gate) >= 3)
    (network.folder / gate).touch()

    [_, outputs] = artifact(await network.ended(task_id))
    busy, sizes = zip(*(map(int, each.split()) for each in outputs["data"]), strict=True)
    assert max(busy) == 3
    assert sizes == (100_000 if large == "file" else 0,) * items


async def test_the_outputs_of_a_map_are_bounded_together(network):
    run = over(3, step("a", "100000 open", "bulky", on_error="continue"))
    task = await network.ended(await network.start(run))
    assert reason(task).endswith("take more than 250,000 bytes (max_map_output_bytes).")


async def test_an_answer_is_fetched_after_a_restart_beside_the_large_file_that_was_sent(network):
    gate = unique()
    task_id = await network.start("x", file(20 * MB), plan(step("a", f"{8 * MB} {gate}", "bulky")))
    await eventually(lambda: network.reached(gate))
    # A whole other run gives the orchestrator the time to store the remote task's id.
    await network.rpc.send("x", plan(step("a", "0 open", "bulky")))
    network.orchestrator.kill()
    (network.folder / gate).touch()
    network.orchestrator.start()

    task = await network.ended(task_id)
    assert state(task) == "completed", reason(task)
    assert (len(text(task)), text(task).rstrip("!")) == (8 * MB, f"1 {20 * MB}")
    assert network.reached(gate) == 1


async def test_the_commands_read_an_answer_that_its_task_holds_twice(network, tmp_path):
    task_id = await network.start("x", plan(step("a", f"{17 * MB} open", "bulky")))
    with Home(tmp_path, DEPUTIZE_URL=network.orchestrator.url, DEPUTIZE_TOKEN="none") as home:
        assert "1 0".ljust(17 * MB, "!") in home.run("tasks", "watch", task_id).stdout
        shown = json.loads(home.run("tasks", "show", task_id, "--json").stdout)
    assert [len(text(shown, name)) for name in ("a", "answer")] == [17 * MB] * 2
