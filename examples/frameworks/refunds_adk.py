# pip install 'deputize[adk]'; deputize serve refunds_adk:root_agent
from google.adk import Agent
from google.adk.tools import FunctionTool


def refund(order: str) -> str:
    """Pay an order back."""
    return f"Refunded {order}."


root_agent = Agent(
    name="refunds",
    model="gemini-flash-latest",
    description="Refunds an order, once a person approves.",
    instruction="Refund the order that the customer names.",
    tools=[FunctionTool(refund, require_confirmation=True)],
)
