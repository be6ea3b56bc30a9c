"""The refund desk's agent: deputize serve clerk.py:clerk

A message to it is a ticket to sort. Its tools are only for a plan to call: the model that reads a
customer's words is given none of them.
"""

import os
import sys
from collections import Counter
from itertools import chain
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from deputize import Agent, McpServers, Model, TaskContext, tool

PROMPT = """\
Say what kind of support ticket this is.
refund: the customer asks for money back.
question: the customer asks for information or help.
complaint: the customer is unhappy, and does not ask for money."""

Records = list[dict[str, Any]]

shop = {
    "command": sys.executable,
    "args": [str(Path(__file__).resolve().with_name("shop.py"))],
    "env": {"SHOP_FOLDER": str(Path(os.environ.get("SHOP_FOLDER", "shop-data")).resolve())},
}


class Sorted(BaseModel):
    kind: Literal["refund", "question", "complaint"]


@tool(effect="read-only")
def write_report(sorted_tickets: Records, paid: list[Records], errors: list[Records]) -> str:
    """Say what was paid, and what was not. `paid` and `errors` have a list for each step."""
    kinds = Counter(each["output"] for each in sorted_tickets)
    counts = ", ".join(f"{kind} {count}" for kind, count in sorted(kinds.items()))
    payments = [f"  {each['ticket']}: {each['amount']:.2f}" for each in chain(*paid)]
    total = sum(each["amount"] for each in chain(*paid))
    # A ticket whose amount cannot be read fails in both steps that pay, and is listed once.
    problems = dict.fromkeys(f"  {ticket_of(each)}: {each['error']}" for each in chain(*errors))
    return "\n".join(
        [
            f"Tickets sorted: {len(sorted_tickets)} ({counts or 'none'})",
            f"Paid: {len(payments)}, {total:.2f} in all",
            *payments,
            f"Denied or failed: {len(problems)}",
            *problems,
        ]
    )


def ticket_of(error: dict[str, Any]) -> str:
    """An error's item is a ticket, or a result of the step `sort` that holds one."""
    item = error.get("item")
    while isinstance(item, dict) and "id" not in item:
        item = item.get("item")
    return str(item["id"] if isinstance(item, dict) else error["step"])


@Agent(tools=[McpServers({"shop": shop}), write_report], callable_tools=["shop__*", "write_report"])
async def clerk(task: TaskContext) -> str:
    """Says whether a support ticket is a refund, a question or a complaint."""
    return (await Model(task).extract(PROMPT, task.text, Sorted)).kind
