"""Prompts, as text files: instructions, then any examples as turns of a chat."""

import re
from functools import cache
from pathlib import Path

from deputize.models.messages import Message

_TURN = re.compile(r"^(>>>|<<<) ", re.MULTILINE)


def opening(prompt: str | Path) -> list[Message]:
    """The messages that a chat starts with.

    A string is the instructions. In a file, a line that starts with `>>> ` begins an example's
    question, and one that starts with `<<< ` begins its reply.
    """
    if isinstance(prompt, str):
        return [Message(role="system", text=prompt)] if prompt else []
    instructions, *turns = _TURN.split(read_prompt(prompt))
    examples = [
        Message(role="user" if mark == ">>>" else "assistant", text=text.strip())
        for mark, text in zip(turns[::2], turns[1::2], strict=True)
    ]
    return [Message(role="system", text=instructions.strip()), *examples]


@cache
def read_prompt(path: Path) -> str:
    return path.read_text(encoding="utf-8").strip()
