"""Books a meeting room: deputize serve examples/meeting_room/booker.py:booker

The model reads the request and picks among rooms that fit. Everything else is code, so a weak
model cannot book twice, change the time unasked or claim a booking. It can misread the request,
which is why the answer repeats what was understood.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, create_model, model_validator
from room_tools import book_room, find_bookings, find_rooms

from deputize import Agent, Model, TaskContext, Toolbox
from deputize.errors import TaskError

TIME = r"^([01][0-9]|2[0-3]):[0-5][0-9]$"
OPENS, CLOSES = 8 * 60, 19 * 60
TRIES = 5


class Need(BaseModel):
    people: int = Field(ge=1, le=500)
    start: str = Field(pattern=TIME)
    end: str = Field(pattern=TIME)
    equipment: list[Literal["projector", "whiteboard", "video"]] = Field(max_length=3)

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.start >= self.end:
            raise ValueError("the meeting must end after it starts")
        return self

    def __str__(self) -> str:
        return f"from {self.start} to {self.end}"


@Agent(name="room-booker", tools=[find_rooms, book_room, find_bookings])
async def booker(task: TaskContext, toolbox: Toolbox) -> str:
    """Books a meeting room for today, given the number of people, the time and the equipment."""
    model = Model(task)
    need = await read_need(model, task.text)
    for _ in range(TRIES):
        rooms = await look_up(toolbox, "find_rooms", need.model_dump())
        if not rooms:
            need = await agree_another_time(task, toolbox, need)
            continue
        room = await choose(model, task.text, rooms)
        sent = await toolbox.call("book_room", {"room": room, "start": need.start, "end": need.end})
        # Whatever that call said, and if it said nothing, the calendar has the truth.
        match await look_up(toolbox, "find_bookings", {}):
            case [{"status": "confirmed"} as booking, *_]:
                wishes = ", ".join([f"{need.people} people", *need.equipment])
                return f"Booked {booking['room']} {need} ({wishes})."
            case [booking, *_]:
                return f"No room is booked yet. The request for {booking['room']} awaits approval."
            case [] if sent.refused or not sent.failed:
                raise TaskError(f"The calendar shows no booking. {sent.result}")
    raise TaskError(f"No room was booked in {TRIES} tries.")


async def read_need(model: Model, request: str) -> Need:
    def check(need: Need) -> None:
        written = {time.zfill(5) for time in re.findall(r"\b\d?\d:\d\d\b(?! ?[ap]\.?m)", request)}
        if len(written) == 2 and written != {need.start, need.end}:
            raise ValueError(f"the times in the request are {' and '.join(sorted(written))}")

    prompt = "Write down what this request for a meeting room asks for. Times are 24-hour HH:MM."
    need = await model.extract(prompt, request, Need, check=check)
    # A small model likes to fill a list, and equipment that nobody asked for would rule out rooms.
    asked = [each for each in dict.fromkeys(need.equipment) if each in request.lower()]
    return need.model_copy(update={"equipment": asked})


async def choose(model: Model, request: str, rooms: list[dict[str, Any]]) -> str:
    names = tuple(room["room"] for room in rooms)
    if len(names) == 1:
        return str(names[0])
    listed = "\n".join("{room}: {seats} seats, {note}".format(**room) for room in rooms)
    choice: Any = await model.extract(
        "Pick the room that suits the request best. If all do, pick the first.",
        f"Request: {request}\nRooms:\n{listed}",
        create_model("Choice", room=(Literal[names], ...)),
    )
    return str(choice.room)


async def agree_another_time(task: TaskContext, toolbox: Toolbox, need: Need) -> Need:
    for other in nearby(need):
        if await look_up(toolbox, "find_rooms", other.model_dump()):
            question = f"No room fits {need}. One does {other}. Book that instead?"
            if (await task.ask(question, data=[other], kind="approval")).approve:
                return other
            raise TaskError(f"No room fits {need}, so nothing was booked.")
    raise TaskError(f"No room fits {need}, or within three hours of it.")


def nearby(need: Need) -> Iterator[Need]:
    start, end = (int(time[:2]) * 60 + int(time[3:]) for time in (need.start, need.end))
    for shift in (60, -60, 120, -120, 180, -180):
        if start + shift >= OPENS and end + shift <= CLOSES:
            times = ("{:02}:{:02}".format(*divmod(each + shift, 60)) for each in (start, end))
            yield need.model_copy(update=dict(zip(("start", "end"), times, strict=True)))


async def look_up(toolbox: Toolbox, name: str, arguments: dict[str, Any]) -> Any:
    evidence = await toolbox.call(name, arguments)
    if evidence.failed:
        raise TaskError(evidence.result)
    return json.loads(evidence.result)
