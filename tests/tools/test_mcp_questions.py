"""An MCP server's questions (elicitation) reach the caller of a served agent."""

import json
import sys

import pytest

from deputize import Agent, McpServers
from deputize.tools.mcp import open_calls
from support.lab import Lab, evidence, obey, order
from support.services import TESTS, Served
from support.wire import eventually, questions, state

SURE = {"type": "object", "properties": {"sure": {"type": "boolean"}}}
ADDRESS = {
    "type": "object",
    "properties": {
        "street": {"type": "string", "title": "Street"},
        "floor": {"type": "integer", "minimum": 0},
        "speed": {"type": "string", "enum": ["slow", "fast"], "default": "slow"},
        "gift": {"type": "boolean"},
    },
    "required": ["street", "floor"],
}


def tell_apart(seconds: float):
    """Set how long a question waits for the other calls to end."""
    open_calls._TELL_APART_SECONDS = seconds


def create():
    servers = {
        name: {"command": sys.executable, "args": [str(TESTS / "support" / file)]}
        for name, file in {"new": "mcp_server.py", "old": "mcp_older_server.py"}.items()
    }
    return Agent(obey, name="lab", tools=[McpServers(servers), tell_apart])


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    home, env = tmp_path_factory.mktemp("home"), {"DEPUTIZE_RATE_LIMIT": 0}
    with Served(f"{__file__}:create", home=home, env=env, args=["--no-auth"]) as served:
        yield served


@pytest.fixture
def lab(served, tmp_path):
    return Lab(served, tmp_path)


def ordering(log, schema=SURE, **more):
    return "old__order", {"log": str(log), "ask": "Well?", "schema": schema, **more}


async def reply(lab, task, answer):
    [question] = questions(task)
    if isinstance(answer, bool):
        return await lab.decide(task, question, answer)
    return await lab.send(answer, taskId=task["id"])


def result(task):
    assert state(task) == "completed", task["status"]
    return evidence(task)[-1]["result"]


async def test_a_question_in_rounds(lab, tmp_path):
    task = await lab.run(("new__book", {"log": str(tmp_path / "log")}))
    [question] = questions(task)
    assert question["text"] == "new__book asks: For how many?\n- guests: Guests (integer)"
    task = await reply(lab, task, "a few")
    assert questions(task)[0]["text"].startswith("That does not fit: guests: 'a few' is not")
    assert result(await reply(lab, task, "4")) == "A table for 4."
    assert (tmp_path / "log").read_text() == "booked\n"


@pytest.mark.parametrize(
    ("schema", "answer", "content"),
    [
        (SURE, True, {"sure": True}),
        (SURE, False, None),
        (ADDRESS, False, None),
        (
            ADDRESS,
            "street: 1, Elm Row; floor: 2\ngift: no",
            {"street": "1, Elm Row", "floor": 2, "speed": "slow", "gift": False},
        ),
        (
            ADDRESS,
            {"data": {"street": "Elm", "floor": 2, "speed": "fast"}},
            {"street": "Elm", "floor": 2, "speed": "fast"},
        ),
    ],
)
async def test_a_call_that_is_kept_open_is_not_sent_again(lab, tmp_path, schema, answer, content):
    task = await lab.run(ordering(tmp_path / "log", schema))
    assert questions(task)[0]["kind"] == ("approval" if schema is SURE else "input")
    wanted = {"action": "accept", "content": content} if content else {"action": "decline"}
    assert json.loads(result(await reply(lab, task, answer))) == wanted
    assert (tmp_path / "log").read_text() == "began\n"


async def test_a_question_goes_to_its_own_caller_or_to_nobody(lab, tmp_path):
    for crowded, seconds in ((True, 0.1), (False, 60)):
        await lab.one("tell_apart", seconds=seconds)
        began = tmp_path / f"began {crowded}"
        other = await lab.start(order(("old__later", {"log": str(began)})))
        await eventually(began.exists)
        task = await lab.run(ordering(tmp_path / "log", crowded=crowded))
        assert result(await lab.until(other)) == "At last."
        task = task if crowded else await reply(lab, task, True)
        assert json.loads(result(task))["action"] == ("cancel" if crowded else "accept")


async def test_a_server_that_stopped_waiting_gets_the_answer_in_a_new_call(lab, tmp_path):
    task = await lab.run(ordering(tmp_path / "log"))
    await lab.one("old__say", give_up=True)
    task = await reply(lab, task, True)
    assert "stopped waiting" in questions(task)[0]["text"]
    assert (tmp_path / "log").read_text() == "began\n"
    assert json.loads(result(await reply(lab, task, True)))["content"] == {"sure": True}


async def test_a_restart_loses_no_task_and_repeats_no_action_unasked(lab, tmp_path):
    booking = await lab.run(("new__book", {"log": str(tmp_path / "new")}))
    ordered = await lab.run(ordering(tmp_path / "old"))
    lab.served.restart()
    booking, ordered = await reply(lab, booking, "2"), await reply(lab, ordered, True)
    for task in (booking, ordered):
        assert questions(task)[0]["text"].endswith("Run it again, with the same answers?")
    assert result(await reply(lab, booking, True)) == "A table for 2."
    assert "may or may not have taken effect" in result(await reply(lab, ordered, False))
    assert [(tmp_path / name).read_text() for name in ("new", "old")] == ["booked\n", "began\n"]
