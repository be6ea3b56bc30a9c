"""Keeping a chat within the model's context."""

import json

from deputize.models.messages import Message

_SHORTENED = 240
_LEFT_OUT = " [... shortened to fit ...] "


def size(messages: list[Message]) -> int:
    """A cautious guess at the tokens: one for three bytes, which also holds for Chinese."""
    texts = (each.text + json.dumps([call.arguments for call in each.calls]) for each in messages)
    return sum(len(text.encode()) // 3 + 4 for text in texts)


def compact(opening: list[Message], turns: list[list[Message]], room: int) -> list[Message]:
    """Fit a history into `room` tokens, giving up the oldest detail first.

    A turn is a reply with the results of its calls, which providers want kept together. The
    instructions, the question and the last turn always stay.
    """
    opening, turns = list(opening), list(turns)

    def whole() -> list[Message]:
        return [*opening, *(message for turn in turns for message in turn)]

    for index, turn in enumerate(turns[:-1]):
        if size(whole()) > room:
            turns[index] = [_shorten(message, _SHORTENED) for message in turn]
    first = int(opening[0].role == "system")
    while size(whole()) > room and len(opening) - first > 1:
        del opening[first : first + 2]
    while size(whole()) > room and len(turns) > 1:
        del turns[0]
    length = room * 3
    while size(whole()) > room and turns and length > _SHORTENED:
        length = length * 3 // 4
        turns[0] = [_shorten(message, length) for message in turns[0]]
    return whole()


def _shorten(message: Message, length: int) -> Message:
    if message.role != "tool" or len(message.text) <= length + len(_LEFT_OUT):
        return message
    text = message.text[: length // 2] + _LEFT_OUT + message.text[-length // 2 :]
    return message.model_copy(update={"text": text})
