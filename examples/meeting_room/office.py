"""One day of an office's room calendar, as a small web service that misbehaves on request.

python examples/meeting_room/office.py [TROUBLE...]
"""

import argparse
import asyncio
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import uvicorn
from fastapi import FastAPI, HTTPException, Request
from pydantic import BaseModel

ROOMS: list[dict[str, Any]] = [
    {"room": "A101", "seats": 4, "equipment": ["projector"], "note": "ground floor"},
    {"room": "B205", "seats": 8, "equipment": ["projector", "whiteboard"], "note": "quiet"},
    {"room": "B210", "seats": 10, "equipment": ["whiteboard"], "note": "has a terrace"},
    {"room": "C301", "seats": 12, "equipment": ["projector", "video"], "note": "top floor"},
]
TROUBLES = {
    "rival": "someone books B205 just after the first search",
    "full": "every room with a projector is taken from 15:00 to 16:00",
    "slow": "a booking is made, but its answer never comes",
    "lost": "the first booking is neither made nor answered",
    "pending": "a booking only submits a request to the facilities team",
}


class Booking(BaseModel):
    room: str
    start: str
    end: str
    reference: str
    status: str = "confirmed"


@dataclass
class Office:
    troubles: set[str] = field(default_factory=set)
    bookings: list[Booking] = field(default_factory=list)

    def app(self) -> FastAPI:
        app = FastAPI()
        app.get("/rooms")(self.free_rooms)
        app.get("/bookings")(self.find)
        app.post("/bookings")(self.book)
        return app

    async def free_rooms(self, start: str, end: str) -> list[dict[str, Any]]:
        if self._once("full"):
            for room in (room["room"] for room in ROOMS if "projector" in room["equipment"]):
                self.bookings.append(Booking(room=room, start="15:00", end="16:00", reference=""))
        free = [room for room in ROOMS if self._is_free(room["room"], start, end)]
        if self._once("rival"):
            self.bookings.append(Booking(room="B205", start=start, end=end, reference=""))
        return free

    async def find(self, reference: str) -> list[Booking]:
        return [booking for booking in self.bookings if booking.reference == reference]

    async def book(self, booking: Booking, request: Request) -> dict[str, str]:
        if self._once("lost"):
            await _never_answer(request)
        if not self._is_free(booking.room, booking.start, booking.end):
            raise HTTPException(409, f"{booking.room} is taken.")
        booking.status = "pending" if "pending" in self.troubles else "confirmed"
        self.bookings.append(booking)
        if "slow" in self.troubles:
            await _never_answer(request)
        return {"message": "Request submitted" if booking.status == "pending" else "Booked"}

    def _is_free(self, room: str, start: str, end: str) -> bool:
        return not any(b.room == room and b.start < end and start < b.end for b in self.bookings)

    def _once(self, trouble: str) -> bool:
        due = trouble in self.troubles
        self.troubles.discard(trouble)
        return due


async def _never_answer(request: Request) -> None:
    with suppress(TimeoutError):
        await asyncio.wait_for(request.receive(), 60)  # Returns when the caller hangs up.
    raise HTTPException(504)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(epilog="; ".join(f"{k}: {v}" for k, v in TROUBLES.items()))
    parser.add_argument("troubles", nargs="*", metavar="TROUBLE")
    parser.add_argument("--port", type=int, default=8090)
    options = parser.parse_args()
    if unknown := set(options.troubles) - TROUBLES.keys():
        parser.error(f"no such trouble: {', '.join(unknown)}")
    uvicorn.run(Office(set(options.troubles)).app(), port=options.port)
