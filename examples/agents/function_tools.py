"""A model with tools of your own, and a rule on them.

deputize serve examples/agents/function_tools.py:agent
"""

from deputize import Agent, Policy, calculator, tool

ORDERS = {"A-17": 42.5, "B-3": 18.0}
REFUNDS: dict[str, float] = {}


@tool(effect="read-only")
def order_total(order: str) -> float:
    """Look up what was paid for an order.

    Args:
        order: Its number, such as A-17.
    """
    if order not in ORDERS:
        raise ValueError(f"There is no order {order}.")
    return ORDERS[order]


@tool(effect="idempotent")
def refund(order: str, amount: float, idempotency_key: str) -> str:
    """Pay back some or all of an order."""
    # A payment provider takes such a key, so that a call that is made twice pays once.
    REFUNDS.setdefault(idempotency_key, amount)
    return f"Refunded {amount:.2f} on order {order}."


agent = Agent(
    name="refunds",
    description="Looks up orders and refunds them.",
    instructions="You handle refunds. Look the order up first. Never refund more than was paid.",
    tools=[order_total, refund, calculator],
    policy=Policy(ask=["refund"]),
)
