"""An agent whose policy sends payments to a role.

A message is a tool's name and its argument. `via` hands the rest to this same agent, as a tool.
"""

import json
import os
from pathlib import Path

from deputize import Agent, AgentTool, Policy, tool


@tool
def pay(order: str) -> str:
    """Pay for an order."""
    with (Path(os.environ["PUPPET_FOLDER"]) / "calls.jsonl").open("a") as file:
        file.write(json.dumps({"paid": order, "parts": [None]}) + "\n")
    return f"paid {order}"


async def work(task, toolbox):
    name, _, rest = task.text.partition(" ")
    return (await toolbox.call(name, {"task" if name == "via" else "order": rest})).result


RULES = [
    "pay",  # A rule without an approver does not let the caller decide what a later one matches.
    {
        "tool": "pay",
        "arguments": {"order": "soon *"},
        "approver": "managers",
        "approval_timeout": 1,
    },
    {"tool": "pay", "approver": "managers"},
]
agent = Agent(
    work,
    name="cashier",
    description="Pays.",
    tools=[pay, AgentTool(os.environ["CASHIER"], name="via", network=True)],
    policy=Policy(ask=RULES),
)
