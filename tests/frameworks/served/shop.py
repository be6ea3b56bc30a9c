"""What each framework's test agent does. A message is an order's id and the tools to call for it.

Each call of a model or a tool is noted in a file that is named for the order.
"""

import asyncio
import os
import sys
import uuid
from pathlib import Path

NOTES = Path(os.environ["SHOP_NOTES"])
sys.path.append(str(Path(__file__).parents[3] / "examples" / "frameworks"))


def note(order, what):
    with (NOTES / order).open("a") as file:
        file.write(f"{what}\n")


async def gate(order):
    while not (NOTES / f"{order}.go").exists():
        await asyncio.sleep(0.05)


def decide(asked, results):
    """The tools to call, each with an id and arguments, or else the pieces of the answer."""
    order, *tools = asked[-1].partition("\n")[0].split()
    note(order, "model")
    if not results and (tools := [each for each in tools if each != "think"]):
        # Like a real model, it would not give a call the same id again.
        return [(name, f"call_{uuid.uuid4().hex}", {"order": order}) for name in tools], []
    said = " ".join(each.partition("\n")[0].split()[0] for each in asked)
    attached = asked[-1].partition("\n")[2].strip()
    return [], ["Orders: ", f"{said}. ", " ".join(map(str, [*results, attached])).strip()]


async def pieces(asked, texts):
    """With `think` in the message, the model stops after its first words until it is let go."""
    for text in filter(None, texts):
        yield text
        if "think" in asked[-1].split():
            await gate(asked[-1].split()[0])


def look_up(order: str) -> str:
    """Find an order's total."""
    note(order, "look_up")
    return "Total 42.5."


async def ship(order: str) -> str:
    """Send an order. It takes until it is let go."""
    note(order, "ship")
    await gate(order)
    return "Shipped."


def broken(order: str) -> str:
    """Fail."""
    note(order, "broken")
    raise RuntimeError("The password is swordfish.")


def imported(order: str) -> str:
    """Name the frameworks that this process has imported."""
    return " ".join({"agents", "google.adk", "langgraph", "pydantic_ai"} & sys.modules.keys())


def noted(function):
    """An example's tool, with its calls noted. For an order called `slow` it waits."""

    async def call(order: str) -> str:
        note(order, function.__name__)
        if order == "slow":
            await gate(order)
        return function(order)

    call.__name__, call.__doc__ = function.__name__, function.__doc__
    return call


TOOLS = [look_up, ship, broken, imported]
