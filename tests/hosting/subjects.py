"""Agents to be hosted. A message is a verb and its argument; marks and gates are files."""

import asyncio
import os
import time
from contextlib import suppress
from pathlib import Path

from a2a.helpers import new_task_from_user_message
from a2a.server.agent_execution import AgentExecutor
from a2a.server.tasks import TaskUpdater
from a2a.types import a2a_pb2 as pb

from deputize import Agent
from deputize.errors import RejectedError, TaskError
from deputize.runtime.context import earlier_files

FOLDER = Path(os.environ.get("SUBJECT_FOLDER", "."))

if os.environ.get("SUBJECT_LONG_OUTAGES"):
    # A thread that has backed off for seconds stays asleep, as after an outage of many minutes.
    sleep = time.sleep
    time.sleep = lambda seconds: sleep(seconds if seconds <= 3 else 3600)


async def mark(name):
    """Count a call, and return how many there have been."""
    with (FOLDER / name).open("a") as file:
        file.write("x")
    return len((FOLDER / name).read_text())


async def gate(name):
    await mark(f"{name}.reached")
    try:
        while not (FOLDER / f"{name}.open").exists():
            await asyncio.sleep(0.02)
    except asyncio.CancelledError:
        await mark(f"{name}.cancelled")
        raise


async def branch(task, tag, name):
    """Two steps. Branch `a` is the later before a restart, and the earlier after it."""
    if name == "a" and not (FOLDER / f"{tag}.reached").exists():
        await asyncio.sleep(0.2)
    return [await task.step("label", label, tag, name, number) for number in (1, 2)]


async def label(tag, name, number):
    return f"{name}{number}x{await mark(f'{tag}.{name}{number}')}"


async def draft(tag):
    yield f"try {await mark(tag)} "
    await gate(tag)
    yield "done"


async def numbered(count, size):
    for number in range(count):
        yield f"{number:0{size}}"


async def act(task):
    verb, _, rest = task.text.partition(" ")
    match verb:
        case "say":
            return rest
        case "parts":
            await task.attach("parts", *(part.content for part in task.parts))
            return repr(task.data)
        case "hold":
            first = await task.step("first", mark, rest)
            await task.progress("halfway")
            await task.attach("note", "kept")
            await gate(rest)
            return f"first ran {first}x"
        case "late-step":
            await gate(rest)
            return str(await task.step("late", mark, rest))
        case "branches":
            both = await asyncio.gather(branch(task, rest, "a"), branch(task, rest, "b"))
            await gate(rest)
            return " ".join(both[0] + both[1])
        case "draft":
            await task.stream("answer", draft(rest))
        case "chunks":
            tag, count, size = rest.split()
            await gate(tag)
            await task.stream("answer", numbered(int(count), int(size)))
        case "ask":
            first = await task.step("first", mark, rest)
            colour = await task.ask("Colour?")
            await task.progress(f"so {colour.text}")
            size = await task.ask("Size?")
            return f"{colour.text} {size.text} {first}"
        case "ask-while":
            reply, _ = await asyncio.gather(task.ask("Colour?"), task.step("gate", gate, rest))
            return reply.text
        case "sign-in":
            return (await task.ask("Sign in.", kind="auth")).text
        case "earlier":
            if rest:
                await gate(rest)
            return " ".join(each.output for each in await task.earlier())
        case "turns":
            return [[each.input, each.output] for each in await task.earlier(unfinished=True)]
        case "approve":
            return "done" if (await task.ask("May I?", kind="approval")).approve else "left"
        case "files":
            return " ".join(f"{f.name}={f.content.decode()}" for f in await earlier_files(task))
        case "fail":
            raise TaskError(rest)
        case "reject":
            raise RejectedError(rest)
        case "exit":
            raise SystemExit(1)
        case "crash":
            raise RuntimeError("password=hunter2")
    return None


agent = Agent(act, name="subject", description="Does as it is told.")


class Executor(AgentExecutor):
    """Written as the SDK's own examples are."""

    async def execute(self, context, event_queue):
        verb, _, rest = context.get_user_input().partition(" ")
        if verb == "message":
            answer = pb.Message(message_id="m", role=pb.ROLE_AGENT, parts=[pb.Part(text=rest)])
            await event_queue.enqueue_event(answer)
            return
        if verb == "late-message":
            await gate(rest)
            answer = pb.Message(message_id="m", role=pb.ROLE_AGENT, parts=[pb.Part(text="late")])
            await event_queue.enqueue_event(answer)
            return
        task = context.current_task or new_task_from_user_message(context.message)
        if context.current_task is None:
            await event_queue.enqueue_event(task)
        updater = TaskUpdater(event_queue, task.id, task.context_id)
        await updater.start_work()
        match verb:
            case "crash":
                raise RuntimeError("password=hunter2")
            case "nan":
                await updater.update_status(pb.TASK_STATE_WORKING, metadata={"p": float("nan")})
            case "return":
                return
            case "ask":
                await updater.requires_input(updater.new_agent_message([pb.Part(text="Colour?")]))
                return
            case "hold":
                await gate(rest)
            case "stubborn":
                with suppress(asyncio.CancelledError):
                    await gate(rest)
            case "history":
                rest = "|".join(each.parts[0].text for each in task.history)
        await updater.add_artifact([pb.Part(text=rest)], artifact_id="answer")
        await updater.complete()
        if verb == "stubborn":
            await mark(f"{rest}.completed")

    async def cancel(self, context, event_queue):
        await mark(f"{context.task_id}.cancel")


executor = Executor()
