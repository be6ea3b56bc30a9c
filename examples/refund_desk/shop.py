"""A shop's back office as an MCP server. It keeps its inbox, payments and mail in a folder."""

import json
import os
import threading
from pathlib import Path
from typing import Annotated, Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field

FOLDER = Path(os.environ["SHOP_FOLDER"])
CLOSED_CARDS = {"T19"}

Amount = Annotated[float, Field(gt=0)]

server = MCPServer("shop", log_level="ERROR")
lock = threading.Lock()


@server.tool()
def take_tickets(new: list[Any]) -> list[Any]:
    """Hand over these new tickets and those in the inbox, which is then empty."""
    inbox = FOLDER / "inbox.json"
    with lock:
        waiting = json.loads(inbox.read_text(encoding="utf-8")) if inbox.exists() else []
        inbox.unlink(missing_ok=True)
    return [*waiting, *new]


@server.tool()
def refund(ticket: str | int, amount: Amount, reason: str) -> dict[str, Any]:
    """Pay an amount back to the card that a ticket's order was paid with."""
    ticket = str(ticket)  # A table's ids may be numbers.
    if ticket in CLOSED_CARDS:
        raise ToolError("The customer's card is closed.")
    payment = {"ticket": ticket, "amount": amount, "reason": reason}
    with lock, (FOLDER / "payments.jsonl").open("a+", encoding="utf-8") as payments:
        payments.seek(0)
        if any(json.loads(line)["ticket"] == ticket for line in payments):
            raise ToolError("It has been refunded already.")
        payments.write(json.dumps(payment) + "\n")
    return payment


@server.tool()
def mail_report(text: str) -> str:
    """Mail a report to the team."""
    with lock, (FOLDER / "mail.txt").open("a", encoding="utf-8") as mail:
        mail.write(text + "\n\n")
    return "Sent."


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    server.run()
