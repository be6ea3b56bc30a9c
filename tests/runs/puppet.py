"""An agent that does what its message says, and writes down every message that it is sent.

A message is a verb and its argument, such as `sleep 0.5` or `say hello`. A request from the
orchestrator to a planner or a reviewer is answered with the next item of the goal's script.
An item that has `ask` puts that question to the caller first.
"""

import asyncio
import json
import os
from pathlib import Path

from deputize import Agent
from deputize.errors import RejectedError, TaskError
from deputize.protocol import File
from deputize.schemas.usage import Usage

FOLDER = Path(os.environ.get("PUPPET_FOLDER", "."))
NAME = os.environ.get("PUPPET_NAME", "puppet")


def calls(folder):
    path = folder / "calls.jsonl"
    # What follows the last newline is still being written.
    lines = path.read_text().split("\n")[:-1] if path.exists() else []
    return [json.loads(line) for line in lines]


def _shown(part):
    content = part.content
    if isinstance(content, File):
        content = {"file": content.name, "hex": content.content.hex()}
    return [part.label, content]


async def _note(task):
    call = {"agent": NAME, "task": task.id, "parts": [_shown(part) for part in task.parts]}
    call["metadata"] = task.metadata
    earlier = [each for each in calls(FOLDER) if each["parts"][0] == call["parts"][0]]
    with (FOLDER / "calls.jsonl").open("a") as file:
        file.write(json.dumps(call) + "\n")
    return len(earlier)


async def _advise(request):
    role = "plans" if "shortlist" in request else "verdicts"
    path = FOLDER / f"{request['goal'].split()[0]}.{role}"
    first, *rest = json.loads(path.read_text())
    path.write_text(json.dumps(rest or [first]))
    return first


async def _wait_for(name):
    while not (FOLDER / name).exists():
        await asyncio.sleep(0.02)


async def _words(text):
    """`hold` before a word waits for the file of that name, and is not said."""
    words = iter(text.split())
    for word in words:
        if word == "hold":
            await _wait_for(next(words))
        else:
            yield f"{word} "
            await asyncio.sleep(0.06)


async def _pour(name, gate):
    """The text of a file in a hundred pieces. The last waits for the gate."""
    text = (FOLDER / name).read_text()
    size = len(text) // 100 + 1
    for at in range(0, len(text), size):
        await (asyncio.sleep(0.01) if at + size < len(text) else _wait_for(gate))
        yield text[at : at + size]


async def _spend(task, model_calls):
    for _ in range(model_calls):
        task.check_budget()
        await task.spend(Usage(model_calls=1, input_tokens=90, output_tokens=10, cost=0.25))
        await task.progress("thought")


async def act(task):
    repeats = await task.step("note", _note, task)
    first = task.parts[0].content
    if isinstance(first, dict):
        advice = await task.step("advise", _advise, first)
        if "ask" in advice:
            await task.ask(advice.pop("ask"))
        return advice
    verb, _, rest = first.partition(" ")
    if verb == "spend-then":
        model_calls, _, rest = rest.partition(" ")
        verb, _, rest = rest.partition(" ")
        await _spend(task, int(model_calls))
    feedback = [part.content for part in task.parts if part.label == "feedback"]
    if verb in ("say", "redo", "count", "cite", "mail"):
        # An agent that gives no evidence at all may have done anything.
        mail = {"tool": "send", "result": "Sent.", "acted": True}
        await task.attach("evidence", {"evidence": [mail] if verb == "mail" else []})
    match verb:
        case "say":
            return rest
        case "write":
            await task.stream("answer", _words(rest))
            return None
        case "pour":
            await task.stream("answer", _pour(*rest.split()))
            return None
        case "return-file":
            return task.files[0]
        case "name":
            return NAME
        case "data":
            return json.loads(rest)
        case "file":
            return File(rest, bytes(range(256)))
        case "redo":
            return f"{rest}, with {feedback[0]}" if feedback else rest
        case "cite":
            if not feedback:
                result = f"[notes.md, page 2]\nIt says {rest} here."
                call = {"tool": "cite", "arguments": {"quotation": rest}, "result": result}
                await task.attach("evidence", {"evidence": [call]})
            return f"{rest}, unsupported" if feedback else rest
        case "count" | "mail" | "do":
            return str(repeats + 1)
        case "hold":
            await task.progress("holding")
            await _wait_for(rest)
            return f"released {rest}"
        case "touch":
            (FOLDER / rest).touch()
            return rest
        case "fail" if repeats < int(rest.split()[0]):
            raise TaskError(f"broke on try {repeats + 1}")
        case "fail":
            return f"worked on try {repeats + 1}"
        case "fail-on":
            if rest.split()[0] == NAME:
                raise TaskError(f"{NAME} broke")
            return NAME
        case "reject":
            raise RejectedError("not my line")
        case "spend":
            await _spend(task, int(rest.split()[0]))
            return "spent"
        case "ask":
            asked = [task.ask(each, data=[{"form": each}]) for each in rest.split("|")]
            return " ".join(reply.text for reply in await asyncio.gather(*asked))
        case "approve":
            return str((await task.ask("May I?", approver=rest)).approve)
        case "sign-in":
            return (await task.ask(rest, kind="auth")).text
    raise TaskError(f"unknown verb {verb}")


agent = Agent(act, name=NAME, description="Does as it is told.")
