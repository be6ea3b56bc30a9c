"""ADK's own A2A server. Its agent refunds the orders that a message names, once that is confirmed.

`/old` and `/new` have ADK's two executors. Both cards name a port that the server does not have.
"""

import os
import sys
from contextlib import AsyncExitStack, asynccontextmanager

import uvicorn
from google.adk.a2a.executor.a2a_agent_executor import A2aAgentExecutor
from google.adk.a2a.utils.agent_to_a2a import to_a2a
from google.adk.agents import Agent
from google.adk.models import BaseLlm, LlmResponse
from google.adk.tools import FunctionTool
from google.genai import types
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Mount, Route

refunded = []


def refund(order: str) -> dict:
    """Refund an order."""
    refunded.append(order)
    return {"refunded": order}


class Scripted(BaseLlm):
    async def generate_content_async(self, llm_request, stream=False):
        last = llm_request.contents[-1].parts
        if results := [part.function_response.response for part in last if part.function_response]:
            paid = [each["refunded"] for each in results if "refunded" in each]
            words = f"Refunded {' and '.join(paid) or 'nothing'}."
            parts = [types.Part(text="Did it work? ", thought=True), types.Part(text=words)]
        else:
            calls = [{"name": "refund", "args": {"order": each}} for each in last[0].text.split()]
            parts = [types.Part(text="One moment."), *(types.Part(function_call=c) for c in calls)]
        usage = {"prompt_token_count": 10, "candidates_token_count": 3}
        yield LlmResponse(content=types.Content(role="model", parts=parts), usage_metadata=usage)


def served(new):
    tools = [FunctionTool(refund, require_confirmation=True)]
    return to_a2a(
        Agent(name="refunds", description="Refunds.", model=Scripted(model="test"), tools=tools),
        host="127.0.0.1",
        port=int(os.environ["INNER_PORT"]),
        agent_executor_factory=lambda runner: A2aAgentExecutor(
            runner=runner, force_new_version=new
        ),
    )


@asynccontextmanager
async def lifespan(_):
    async with AsyncExitStack() as stack:
        for each in (old, new):
            await stack.enter_async_context(each.router.lifespan_context(each))
        yield


old, new = served(False), served(True)
routes = [
    Route("/refunded", lambda _: JSONResponse(refunded)),
    Mount("/new", new),
    Mount("/old", old),
]
app = Starlette(routes=routes, lifespan=lifespan)
uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[-1]), log_level="warning")
