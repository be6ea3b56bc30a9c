"""Putting a task's question to the person at the terminal."""

import asyncio
import os
import sys
import termios
from dataclasses import dataclass

from deputize.cli.terminal import note
from deputize.cli.view.outcome import describe_question
from deputize.schemas.questions import Question


@dataclass(frozen=True)
class Answer:
    text: str = ""
    approve: bool | None = None
    revise: bool = False


def can_ask() -> bool:
    """Whether there is a terminal, and this command is not a background job on it."""
    try:
        in_front = os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    except (OSError, AttributeError, ValueError):
        in_front = sys.stdin is not None and sys.stdin.isatty()
    return in_front and sys.stderr.isatty()


async def ask(question: Question) -> Answer | None:
    """Return the answer, or None if the person leaves it for later with Ctrl-D."""
    note(describe_question(question))
    if question.kind == "approval":
        # What was typed before the question showed is no consent to it.
        termios.tcflush(sys.stdin, termios.TCIFLUSH)
    prompt = {"approval": "Approve? [y/n] ", "auth": "Press Enter once that is done. "}
    if question.revisable:
        prompt["approval"] = "Approve? [y/n, or c and the changes that you want] "
    while (line := await _read_line(prompt.get(question.kind, "> "))) is not None:
        if answer := understand(question, line):
            note()
            return answer
    note()
    return None


def understand(question: Question, line: str) -> Answer | None:
    """Read what was typed. A refusal may give its reason, as in `no, too dear`."""
    line = line.strip()
    if question.kind != "approval":
        return Answer(line or "Done.") if line or question.kind == "auth" else None
    word, _, reason = line.partition(" ")
    match word.lower().rstrip(",.:!"):
        case "y" | "yes" if not reason:  # "Yes, but only if..." is not an approval.
            return Answer(approve=True)
        case "n" | "no":
            return Answer(reason.strip(), approve=False)
        case "c" | "change" if question.revisable and reason.strip():
            return Answer(reason.strip(), revise=True)
    return None


async def _read_line(prompt: str) -> str | None:
    # `input()` in a thread could not be called off when the question is answered elsewhere.
    print(prompt, end="", file=sys.stderr, flush=True)
    loop, descriptor, typed = asyncio.get_running_loop(), sys.stdin.fileno(), asyncio.Event()
    loop.add_reader(descriptor, typed.set)
    try:
        await typed.wait()
        line = os.read(descriptor, 65536)
    except OSError:
        return None
    finally:
        loop.remove_reader(descriptor)
    return line.decode(sys.stdin.encoding, errors="replace") if line else None
