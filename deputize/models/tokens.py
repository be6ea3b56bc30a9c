"""How many tokens a request has, without the model's tokenizer."""

import json

from deputize.models.messages import Message, Request
from deputize.models.pictures import tokens_of


def size(messages: list[Message]) -> int:
    """A cautious guess: one token for three bytes, which also holds for Chinese."""
    texts = (each.text + json.dumps([call.arguments for call in each.calls]) for each in messages)
    files = (file for each in messages for file in each.files)
    return sum(len(text.encode()) // 3 + 4 for text in texts) + sum(map(tokens_of, files))


def size_of_request(request: Request) -> int:
    tools = json.dumps([tool.model_dump() for tool in request.tools])
    return size([*request.messages, Message(role="system", text=tools)])
