"""Refunds an order, once a person approves."""

import json
from typing import Annotated

import shop
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGenerationChunk
from langchain_core.tools import tool
from langgraph.channels.delta import DeltaChannel
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import interrupt


class ShopModel(BaseChatModel):
    _llm_type = "shop"

    def _generate(self, *_, **__):
        raise AssertionError("A served graph streams.")

    async def _astream(self, messages, *_, **__):
        asked = [each.text for each in messages if each.type == "human"]
        last = max(at for at, each in enumerate(messages) if each.type == "human")
        calls, texts = shop.decide(asked, [m.text for m in messages[last:] if m.type == "tool"])
        async for text in shop.pieces(asked, texts):
            yield ChatGenerationChunk(message=AIMessageChunk(text))
        chunks = [{"name": name, "id": id, "args": json.dumps(args)} for name, id, args in calls]
        usage = {"input_tokens": 10, "output_tokens": 3, "total_tokens": 13}
        yield ChatGenerationChunk(
            message=AIMessageChunk("", tool_call_chunks=chunks, usage_metadata=usage)
        )


async def refund(order: str) -> str:
    """Pay an order back. It asks as LangChain's HumanInTheLoopMiddleware does."""
    held = {"action_requests": [{"name": "refund", "args": {"order": order}}], "review_configs": []}
    [decision] = interrupt(held)["decisions"]
    if decision["type"] != "approve":
        return decision["message"]
    shop.note(order, "refund")
    if order == "slow":
        await shop.gate(order)
    return f"Refunded {order}."


def count(order: str) -> str:
    """Ask twice."""
    parcels = interrupt({"question": "How many parcels?"}, response_schema=int)
    return f"{parcels + 1} to {interrupt('Where to?')}."


class State(MessagesState):
    audits: Annotated[list, DeltaChannel(lambda held, writes: sum(writes, held))]


async def think(state):
    return {"messages": [await ShopModel().ainvoke(state["messages"])]}


def check(state):
    order = state["messages"][-1].text.split()[0]
    return {"messages": [AIMessage(tool(shop.look_up).invoke({"order": order}))]}


def sign(state):
    return {"messages": [AIMessage("Signed.")]}


inner = StateGraph(MessagesState).add_sequence([check, sign]).add_edge(START, "check")
inner = inner.compile(interrupt_before=["sign"])


def audit(state):
    """A plain function, so its subgraph saves its checkpoints from another thread."""
    signed = inner.invoke({"messages": state["messages"]})["messages"][-1].text
    return {"audits": ["one"], "messages": [AIMessage(f"{signed} {len(state['audits'])} before.")]}


def route(state):
    return "audit" if state["messages"][-1].text.endswith(" audit") else "think"


builder = StateGraph(State).add_node(think).add_node(audit)
builder.add_node("tools", ToolNode([*shop.TOOLS, refund, count]))
builder.add_conditional_edges(START, route).add_conditional_edges("think", tools_condition)
agent = builder.add_edge("tools", "think").compile(name="refunds")
