import shop
from google.adk import Workflow
from google.adk.events import RequestInput
from google.adk.models import BaseLlm, LlmResponse
from google.adk.tools import ToolContext
from google.genai import types
from refunds_adk import root_agent as agent

USAGE = types.GenerateContentResponseUsageMetadata(
    prompt_token_count=10, candidates_token_count=2, thoughts_token_count=1
)


class ShopModel(BaseLlm):
    async def generate_content_async(self, llm_request, stream=False):
        asked, results = [], []
        for content in (each for each in llm_request.contents if each.role == "user"):
            if texts := [part.text for part in content.parts if part.text]:
                asked, results = [*asked, "\n\n".join(texts)], []
            responses = (part.function_response for part in content.parts)
            results += [value for each in responses if each for value in each.response.values()]
        if asked[-1].endswith("unsafe"):
            yield LlmResponse(error_code="SAFETY")
            return
        calls, texts = shop.decide(asked, results)
        thought = types.Part(text="A private thought.", thought=True)
        yield LlmResponse(content=types.ModelContent([thought]), partial=True)
        async for text in shop.pieces(asked, texts):
            yield LlmResponse(content=types.ModelContent(text), partial=True)
        parts = [types.Part.from_function_call(name=name, args=args) for name, _, args in calls]
        parts = parts or [thought, types.Part(text="".join(texts))]
        yield LlmResponse(content=types.ModelContent(parts), usage_metadata=USAGE)


def visit(order: str, tool_context: ToolContext) -> str:
    """Count in the session's state."""
    tool_context.state["visits"] = tool_context.state.get("visits", 0) + 1
    return f"Visit {tool_context.state['visits']}."


async def invoice(order: str, tool_context: ToolContext) -> str:
    """Save a file."""
    await tool_context.save_artifact("invoice.txt", types.Part(text="42.5"))
    return "Saved."


agent.model = ShopModel(model="shop")
agent.tools[0].func = shop.noted(agent.tools[0].func)
agent.tools += [*shop.TOOLS, visit, invoice]


def weigh(node_input: str):
    shop.note(node_input, "weigh")
    return node_input


def count(node_input: str):
    yield RequestInput(message="How many parcels?", response_schema=int)


def label(node_input: int):
    return {"labels": node_input + 1}


workflow = Workflow(name="parcels", edges=[("START", weigh, count, label)])
