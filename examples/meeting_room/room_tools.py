"""The office's calendar, as three tools."""

import os
from typing import Any

import httpx

from deputize import TaskContext, tool

OFFICE_URL = os.environ.get("OFFICE_URL", "http://127.0.0.1:8090")


@tool(effect="read-only")
async def find_rooms(people: int, equipment: list[str], start: str, end: str) -> list[Any]:
    """The free rooms that fit, smallest first."""
    free = await _office("GET", "/rooms", params={"start": start, "end": end})
    fitting = (r for r in free if r["seats"] >= people and set(equipment) <= set(r["equipment"]))
    return sorted(fitting, key=lambda room: room["seats"])


# The calendar takes no idempotency key, so the runtime never repeats this call without asking.
@tool(effect="neither", timeout=5)
async def book_room(task: TaskContext, room: str, start: str, end: str) -> Any:
    """Ask for a room. Only `find_bookings` says whether it is ours."""
    booking = {"room": room, "start": start, "end": end, "reference": task.id}
    return await _office("POST", "/bookings", json=booking)


@tool(effect="read-only")
async def find_bookings(task: TaskContext) -> Any:
    """What the calendar holds for this task."""
    return await _office("GET", "/bookings", params={"reference": task.id})


async def _office(method: str, path: str, **options: Any) -> Any:
    async with httpx.AsyncClient(base_url=OFFICE_URL, timeout=None, trust_env=False) as http:
        try:
            response = await http.request(method, path, **options)
        except httpx.ConnectError:
            raise ValueError(f"The calendar at {OFFICE_URL} cannot be reached.") from None
    if response.status_code == 409:
        # A ValueError tells the runtime that the call surely had no effect.
        raise ValueError(response.json()["detail"])
    return response.raise_for_status().json()
