import shop
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call
from agents.tracing import get_current_trace
from openai.types.responses import Response, ResponseCompletedEvent, ResponseCustomToolCall
from refunds_openai import agent, refund

from agents import (
    Agent,
    CustomTool,
    GuardrailFunctionOutput,
    Model,
    Usage,
    function_tool,
    input_guardrail,
)


def call(name, id, order):
    if name == "stamp":
        return ResponseCustomToolCall(type="custom_tool_call", call_id=id, name=name, input=order)
    arguments = {"input": f"{order}-inner look_up refund"} if name == "clerk" else {"order": order}
    return function_call(name, arguments, call_id=id)


def stamp(context, order):
    shop.note(order, "stamp")
    return "Stamped."


class ShopModel(Model):
    """The SDK's scripted model, with a script that outlasts a restart."""

    def script(self, items):
        asked = [each["content"] for each in items if each.get("role") == "user"]
        last = max(at for at, each in enumerate(items) if each.get("role") == "user")
        results = [each["output"] for each in items[last:] if "output" in each]
        if results == ['{"assistant": "manager"}']:
            asked, results = [f"{asked[-1].split()[0]}-manager refund"], []
        calls, texts = shop.decide(asked, results)
        output = [call(name, id, args["order"]) for name, id, args in calls]
        usage = Usage(requests=1, input_tokens=10, output_tokens=3, total_tokens=13)
        step = ModelStep(output=output or [assistant_message("".join(texts))], usage=usage)
        if any(each.type == "custom_tool_call" for each in output):  # It does not stream those.
            response = Response.construct(id="stamp", output=output)
            done = ResponseCompletedEvent.construct(type="response.completed", response=response)
            step = ModelStep.stream([done])
        return asked, texts, ScriptedModel([step])

    async def get_response(self, **options):
        return await self.script(options["input"])[2].get_response(**options)

    async def stream_response(self, instructions, items, *args, **options):
        asked, texts, model = self.script(items)
        async for event in model.stream_response(instructions, items, *args, **options):
            if event.type != "response.output_text.delta":
                yield event
                continue
            async for text in shop.pieces(asked, texts):
                yield event.model_copy(update={"delta": text})


@input_guardrail(run_in_parallel=False)
def polite(context, agent, items):
    return GuardrailFunctionOutput(None, tripwire_triggered="rude" in str(items))


def traced(order: str) -> str:
    """Name the kind of trace that the run has."""
    return type(get_current_trace()).__name__


noted = function_tool(shop.noted(refund.__wrapped__), needs_approval=refund.needs_approval)
clerk = Agent(name="clerk", model=ShopModel(), tools=[function_tool(shop.look_up), noted])
agent.model = ShopModel()
agent.tools = [noted, *map(function_tool, [*shop.TOOLS, traced]), clerk.as_tool("clerk", "Helps.")]
agent.tools.append(CustomTool(name="stamp", description="Stamps.", on_invoke_tool=stamp))
agent.handoffs = [Agent(name="manager", model=ShopModel(), tools=[noted])]
agent.input_guardrails = [polite]
