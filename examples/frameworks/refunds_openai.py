# pip install 'deputize[openai-agents]'; deputize serve refunds_openai:agent
# Run it in this folder: the repository's own `agents` folder would hide the SDK.
from agents import Agent, function_tool


@function_tool(needs_approval=True)
def refund(order: str) -> str:
    """Pay an order back."""
    return f"Refunded {order}."


agent = Agent(
    name="refunds",
    handoff_description="Refunds an order, once a person approves.",
    instructions="Refund the order that the customer names.",
    tools=[refund],
)
