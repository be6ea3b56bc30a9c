"""An agent with tools that a plan may call. Its model only says that it was asked."""

import asyncio
import os
from pathlib import Path

from deputize import Agent, File, Policy, Rule, tool
from deputize.testing import ScriptedModel

FOLDER = Path(os.environ["TELLER_FOLDER"])


@tool
async def pay(to: str, amount: float, notes: list[str] = []) -> dict:  # noqa: B006
    """Pay someone."""
    with (FOLDER / "paid").open("a") as file:
        file.write(f"{to}\n")
    if "closed" in to:
        raise ValueError("The account is closed.")
    if "slow" in to:
        await asyncio.Event().wait()
    return {"to": to, "amount": amount, "notes": notes}


@tool(effect="read-only", max_output=100)
def count(up_to: int) -> list[int]:
    """Count."""
    return list(range(up_to))


@tool(effect="read-only")
def scan() -> File:
    """Scan the receipt."""
    return File("receipt.pdf", b"%PDF-1.4 %%EOF", "application/pdf")


@tool
def wipe() -> None:
    """Forget every payment."""
    (FOLDER / "paid").unlink()


agent = Agent(
    name="teller",
    instructions="Pay bills.",
    model=ScriptedModel(then=lambda _: "The model was asked."),
    tools=[pay, count, scan, wipe],
    callable_tools=["pay", "count", "s*"],
    policy=Policy(
        ask=[Rule(tool="pay", arguments={"to": "new-*"})],
        deny=[Rule(tool="pay", arguments={"to": "thief-*"})],
    ),
)
