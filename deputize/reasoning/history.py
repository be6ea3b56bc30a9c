"""Keeping a chat within the model's context."""

import json

from deputize.models.messages import Message
from deputize.models.pictures import leave_out
from deputize.models.tokens import size

_SHORTENED = 240
_LEFT_OUT = " [... shortened to fit ...] "
_LISTED = 1200
_CALL = 120


class History:
    """The instructions, the question and the last turn always stay.

    A turn is a reply with the results of its calls, which providers want kept together.
    """

    def __init__(self, opening: list[Message], turns: list[list[Message]]) -> None:
        self.turns = list(turns)
        self._opening = list(opening)
        self._dropped: list[str] = []
        self._reminder = ""

    @property
    def messages(self) -> list[Message]:
        *before, question = self._opening
        question = question.model_copy(update={"text": question.text + self._reminder})
        return [*before, question, *(message for turn in self.turns for message in turn)]

    def fit(self, room: int) -> list[str]:
        """Give up the oldest detail until it fits `room` tokens, and say what went.

        It frees more than it must, so that the next turns keep one prefix for the provider's cache.
        """
        if self._fits(room):
            return []
        roomy = room - max(room - size(self._opening), 0) // 3
        for index, turn in enumerate(self.turns[:-1]):
            if not self._fits(roomy):
                self.turns[index] = [_shorten(each, _SHORTENED, files=False) for each in turn]
        exchanges = self._drop_exchanges(room)
        turns = 0 if self._fits(room) else self._drop_turns(roomy)
        length = room * 3
        while not self._fits(room) and self.turns and length > _SHORTENED:
            length = length * 3 // 4
            files = length > _SHORTENED
            self.turns[-1] = [_shorten(each, length, files=files) for each in self.turns[-1]]
        counts = {
            "tool results shortened": sum(_LEFT_OUT in each.text for each in self.messages),
            "oldest steps left out": len(self._dropped) if turns else 0,
            "earlier exchanges left out": exchanges,
        }
        return [f"{what}: {count}" for what, count in counts.items() if count]

    def _fits(self, room: int) -> bool:
        return size(self.messages) <= room

    def _drop_exchanges(self, room: int) -> int:
        first, count = int(self._opening[0].role == "system"), 0
        while not self._fits(room) and len(self._opening) - first > 1:
            del self._opening[first : first + 2]
            count += 1
        return count

    def _drop_turns(self, room: int) -> int:
        """The model is reminded of the calls, so that it does not make them again."""
        count = 0
        while not self._fits(room) and len(self.turns) > 1:
            calls = self.turns.pop(0)[0].calls
            made = (f"{c.name} {json.dumps(c.arguments, ensure_ascii=False)}" for c in calls)
            self._dropped.append("; ".join(each[:_CALL] for each in made))
            listed = "; ".join(filter(None, self._dropped))[-min(_LISTED, max(room // 3, 1)) :]
            self._reminder = f"\n\n(Earlier steps are left out to fit. You called: {listed})"
            count += 1
        return count


def _shorten(message: Message, length: int, *, files: bool) -> Message:
    if message.role != "tool":
        return message
    if message.files and not files:
        message = leave_out(message.model_copy(update={"text": message.text + _LEFT_OUT}))
    if len(message.text) <= length + len(_LEFT_OUT):
        return message
    text = message.text[: length // 2] + _LEFT_OUT + message.text[-length // 2 :]
    return message.model_copy(update={"text": text})
