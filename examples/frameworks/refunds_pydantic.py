# pip install 'deputize[openai]'; deputize serve refunds_pydantic:agent
from pydantic_ai import Agent

agent = Agent(
    "openai:gpt-5-mini",
    name="refunds",
    description="Refunds an order, once a person approves.",
    instructions="Refund the order that the customer names.",
    defer_model_check=True,
)


@agent.tool_plain(requires_approval=True)
def refund(order: str) -> str:
    """Pay an order back."""
    return f"Refunded {order}."
