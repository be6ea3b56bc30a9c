import json

import shop
from pydantic_ai import Agent, CallDeferred, ModelRetry, RunContext
from pydantic_ai.models.function import DeltaToolCall, FunctionModel
from pydantic_ai.models.test import TestModel
from refunds_pydantic import agent


async def reply(messages, info):
    parts = [part for message in messages for part in message.parts]
    prompts = [part for part in parts if part.part_kind == "user-prompt"]
    asked = [p.content if isinstance(p.content, str) else "\n\n".join(p.content) for p in prompts]
    since = parts[parts.index(prompts[-1]) :]
    calls, texts = shop.decide(asked, [p.content for p in since if p.part_kind == "tool-return"])
    async for text in shop.pieces(asked, texts):
        yield text
    for at, (name, id, arguments) in enumerate(calls):
        yield {at: DeltaToolCall(name, json.dumps(arguments), tool_call_id=id)}


def address(order: str) -> str:
    """Leave the result to the caller."""
    raise CallDeferred


def picky(order: str) -> str:
    """Have the model try again."""
    shop.note(order, "picky")
    raise ModelRetry("Not that order.")


@agent.tool
async def clerk(context: RunContext, order: str) -> str:
    """Call another agent."""
    helper = Agent(TestModel(custom_output_text="Helped."))
    return (await helper.run(order, usage=context.usage)).output


@agent.output_validator
def unchanged(output):
    """With a validator, a run cannot be given an output type for deferred calls."""
    return output


agent.model = FunctionModel(stream_function=reply)
for each in [*shop.TOOLS, address, picky]:
    agent.tool_plain(each)
schema = agent.toolsets[0].tools["refund"].function_schema
schema.function, schema.is_async = shop.noted(schema.function), True
