"""Refunds an order, once a person approves."""

# pip install 'deputize[langgraph]'; deputize serve refunds_langgraph:graph
from typing import TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import interrupt


class Refund(TypedDict):
    order: str
    amount: float
    refunded: bool


def look_up(state: Refund):
    return {"amount": 42.5}


def refund(state: Refund):
    question = f"Refund {state['amount']} for order {state['order']}?"
    return {"refunded": interrupt(question, response_schema=bool)}


builder = StateGraph(Refund).add_sequence([look_up, refund]).add_edge(START, "look_up")
graph = builder.compile(name="refunds")
