"""The meeting-room example, against its calendar service, on the scripted model."""

import runpy
import socket
import threading
from pathlib import Path

import pytest
import uvicorn

from deputize import Client
from deputize.agents.reviewer import review
from deputize.settings import Settings
from deputize.testing import ScriptedModel
from support.scripted import odds, small_model
from support.services import Served
from support.thinking import close_tasks, new_task  # noqa: F401

EXAMPLE = Path(__file__).parents[2] / "examples" / "meeting_room"
REQUEST = "Book a room for eight with a projector, 15:00 to 16:00."
NEED = {"people": 8, "start": "15:00", "end": "16:00", "equipment": ["projector"]}


def reply(request):
    """It is as careless as a small model: each first reply is one that the code must not accept."""
    corrected = "That reply is invalid" in request.messages[-1].text
    if "Rooms:" in request.messages[1].text:
        return {"room": "B205" if corrected else "B210"}
    return NEED | ({"equipment": ["projector", "video"]} if corrected else {"end": "17:00"})


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    office = runpy.run_path(EXAMPLE / "office.py")["Office"]()
    server = uvicorn.Server(uvicorn.Config(office.app(), log_config=None, loop="asyncio"))
    with socket.create_server(("127.0.0.1", 0)) as port, ScriptedModel(then=reply).serve() as env:
        thread = threading.Thread(target=server.run, args=[[port]], daemon=True)
        thread.start()
        env["OFFICE_URL"] = f"http://127.0.0.1:{port.getsockname()[1]}"
        home = tmp_path_factory.mktemp("home")
        with Served(f"{EXAMPLE}/booker.py:booker", home=home, env=env) as served:
            yield office, served
        server.should_exit = True
        thread.join()


@pytest.fixture
def office(running):
    running[0].troubles.clear()
    running[0].bookings.clear()
    return running[0]


@pytest.fixture
async def client(running):
    async with Client(running[1].url, settings=Settings.load(home=running[1].home)) as client:
        yield client


def ours(office):
    return [(each.room, each.start, each.status) for each in office.bookings if each.reference]


def tries(task):
    return [each for each in task.artifacts["evidence"][0]["evidence"] if each["acted"]]


async def test_it_books_a_room_that_fits(office, client):
    task = await client.run(REQUEST)
    assert task.answer == "Booked B205 from 15:00 to 16:00 (8 people, projector)."
    assert ours(office) == [("B205", "15:00", "confirmed")]


async def test_a_room_taken_after_the_search_is_replaced_by_one_that_fits(office, client):
    office.troubles.add("rival")
    task = await client.run(REQUEST)
    assert tries(task)[0]["result"] == "B205 is taken."
    assert task.answer.startswith("Booked C301 from 15:00")
    assert ours(office) == [("C301", "15:00", "confirmed")]


@pytest.mark.parametrize(
    ("approve", "state", "booked"),
    [(True, "completed", [("B205", "16:00", "confirmed")]), (False, "failed", [])],
)
async def test_it_asks_before_changing_the_time(office, client, approve, state, booked):
    office.troubles.add("full")
    task = await client.run(REQUEST)
    assert "One does from 16:00 to 17:00" in task.reason and ours(office) == []
    await client.reply(task.id, approve=approve)
    assert ((await client.wait(task.id)).state, ours(office)) == (state, booked)


async def test_after_a_timeout_it_looks_and_does_not_book_twice(office, client):
    office.troubles.add("slow")
    task = await client.run(REQUEST)
    [only] = tries(task)
    assert "timed out" in only["result"] and task.answer.startswith("Booked B205")
    assert ours(office) == [("B205", "15:00", "confirmed")]


async def test_a_booking_that_may_still_arrive_is_repeated_only_with_approval(office, client):
    office.troubles.add("lost")
    task = await client.run(REQUEST)
    assert "may have taken effect" in task.reason and ours(office) == []
    await client.reply(task.id, approve=True)
    assert (await client.wait(task.id)).answer.startswith("Booked B205")
    assert ours(office) == [("B205", "15:00", "confirmed")]


async def test_request_submitted_is_not_reported_as_booked(office, client):
    office.troubles.add("pending")
    task = await client.run(REQUEST)
    assert "Request submitted" in tries(task)[0]["result"]
    assert task.answer == "No room is booked yet. The request for B205 awaits approval."
    assert ours(office) == [("B205", "15:00", "pending")]


@pytest.mark.parametrize("small", [False, True])
async def test_a_pending_booking_reported_as_booked_goes_back(office, client, monkeypatch, small):
    office.troubles.add("pending")
    evidence = (await client.run(REQUEST)).artifacts["evidence"][0]["evidence"]
    judgement = {"reason": "It is only pending.", "decision": "revise"}
    model = small_model(odds(No=0.9, Yes=0.1)) if small else ScriptedModel(judgement)
    monkeypatch.setattr("deputize.models.model.open_backend", lambda *_: model)
    step = {"id": "book", "agent": "booker", "input": REQUEST, "evidence": evidence}
    request = {"goal": REQUEST, "answer": "B205 is booked.", "answer_step": "book", "steps": [step]}
    verdict = await review(new_task(request))
    assert (verdict.decision, list(verdict.feedback)) == ("revise", ["book"])
    [shown] = [each.messages[-1].text for each in model.requests]
    assert "Request submitted" in shown and "B205 is booked." in shown
