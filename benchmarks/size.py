"""Peak memory with large goals, files, answers and folders, at one and at ten times the size.

python benchmarks/size.py [CASE ...] [--times N]

Each case has new processes. The peak is Linux's high-water mark of a process's resident size.
"""

import argparse
import asyncio
import base64
import os
import random
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from a2a.types import a2a_pb2 as pb
from harness import DEPUTIZE, Server, client, environment, judge, new_home, serve

from deputize.protocol import File, to_part
from deputize.settings import Settings
from deputize.storage import Database
from deputize.tasks import Change, LogEntry, TaskRecord

MB = 1_000_000
MAX_BODY = Settings.model_fields["max_body_bytes"].default
# A child's peak begins at its parent's size, so a small process starts the command.
_MEASURED = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def peak(server: Server) -> float:
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / MB


def forget_peak(server: Server) -> float:
    Path(f"/proc/{server.process.pid}/clear_refs").write_text("5")
    return peak(server)


def expect(found: object, wanted: object) -> None:
    if found != wanted:
        raise RuntimeError(f"Expected {wanted}, and got {str(found)[:500]}.")


def call(server: Server, method: str, **params: Any) -> Any:
    async def once() -> Any:
        async with client() as http:
            return await server.call(http, method, **params)

    return asyncio.run(once())


def send(server: Server, *parts: Any, wait: bool = True) -> Any:
    message = {"messageId": os.urandom(8).hex(), "role": "ROLE_USER", "parts": parts}
    configuration = {"historyLength": 0, "returnImmediately": not wait}
    return call(server, "SendMessage", message=message, configuration=configuration)["task"]


def answer(task: Any) -> str:
    expect(task["status"]["state"], "TASK_STATE_COMPLETED")
    [found] = [each for each in task["artifacts"] if each["artifactId"] == "answer"]
    return str(found["parts"][0]["text"])


def file(size: int, name: str = "scan.bin") -> dict[str, str]:
    return {"raw": base64.b64encode(os.urandom(size)).decode(), "filename": name}


def one_step(text: str, items: int = 0) -> Any:
    step = {"id": "a", "agent": "bulky", "input": text}
    if not items:
        return {"data": {"plan": {"steps": [step]}}}
    plan = {"inputs": {"all": {"type": "list"}}, "steps": [step | {"for_each": "{{ inputs.all }}"}]}
    return {"data": {"plan": plan, "inputs": {"all": list(range(items))}}}


@contextmanager
def network(home: Path, **settings: str) -> Iterator[tuple[Server, Server]]:
    with (
        serve(*DEPUTIZE, "serve", "orchestrator", home=home, **settings) as orchestrator,
        serve(*DEPUTIZE, "serve", "subjects.bulky:bulky", home=home, **settings) as agent,
    ):
        orchestrator.register(agent.url)
        yield orchestrator, agent


def template(home: Path, times: int) -> None:
    with network(home) as (orchestrator, _):
        before = forget_peak(orchestrator)
        task = send(orchestrator, {"text": "g" * 500_000}, one_step("{{ goal }}" * 600 * times))
        expect("max_body_bytes" in task["status"]["message"]["parts"][0]["text"], True)
        print(f"Orchestrator: {peak(orchestrator):.0f} MB, from {before:.0f}")


def map_(home: Path, times: int) -> None:
    with network(home) as (orchestrator, agent):
        task = send(orchestrator, {"text": "x"}, file(10 * MB), one_step("0", 64 * times))
        expect(answer(task).split(), [str(10 * MB)] * 64 * times)
        judge("Orchestrator", peak(orchestrator), 600, " MB")
        judge("Agent", peak(agent), 600, " MB")
        for name in ("orchestrator", "bulky"):
            print(f"{name}.db: {(home / f'{name}.db').stat().st_size / MB:.0f} MB")


def listing(home: Path, times: int) -> None:
    with serve(*DEPUTIZE, "serve", "subjects.bulky:bulky", home=home) as agent:
        _copy_with_files(home, send(agent, {"text": "0"})["id"], 20 * times)
        before = forget_peak(agent)
        expect(_list_all(agent, historyLength=0), 20 * times + 1)
        judge("Added, without history", peak(agent) - before, 50, " MB")
        expect(_list_all(agent), 20 * times + 1)
        print(f"Added, with history: {peak(agent) - before:.0f} MB")


def _copy_with_files(home: Path, task_id: str, copies: int) -> None:
    """Store tasks of the same caller, each with a file of its own, without the server's help."""
    with closing(Database(Settings(home=home), "bulky")) as database:
        for number in range(copies):
            with database.transaction() as connection:
                first = TaskRecord.load(connection, task_id)
                assert first is not None
                record = TaskRecord(
                    f"task-{number}", f"context-{number}", first.owner, first.caller
                )
                parts = [to_part("Read this."), to_part(File("scan.bin", os.urandom(10 * MB)))]
                message = pb.Message(message_id="m", role=pb.ROLE_USER, parts=parts)
                change = Change(record, new=True)
                change.append(LogEntry.of(record.events.submitted(message)))
                change.append(LogEntry.of(record.events.status(pb.TASK_STATE_COMPLETED)))
                change.save(connection)


def _list_all(server: Server, **params: Any) -> int:
    count, token = 0, ""
    while True:
        page = call(server, "ListTasks", pageToken=token, **params)
        count += len(page["tasks"])
        if not (token := page.get("nextPageToken")):
            return count


def restart(home: Path, times: int) -> None:
    limit = str(MAX_BODY * times)
    with network(home, max_body_bytes=limit) as (first, agent):
        parts = {"text": "x"}, file(20 * MB * times), one_step(f"{8 * MB * times} gate")
        task_id = send(first, *parts, wait=False)["id"]
        while not (home / "gate.reached").exists():
            time.sleep(0.1)
        answer(send(first, {"text": "x"}, one_step("0")))  # By now it has the remote task's id.
        before = peak(first)
        first.process.kill()
        (home / "gate").touch()
        settings = {"max_body_bytes": limit, "public_url": first.url}
        with serve(*DEPUTIZE, "serve", "orchestrator", home=home, **settings) as second:
            while call(second, "ListTasks", status="TASK_STATE_WORKING", historyLength=0)["tasks"]:
                time.sleep(0.5)
            expect(
                len(answer(call(second, "GetTask", id=task_id, historyLength=0))), 8 * MB * times
            )
            print(f"Orchestrator: {before:.0f} MB, and {peak(second):.0f} after the restart")
            print(f"Agent: {peak(agent):.0f} MB")


def show(home: Path, times: int) -> None:
    limit, size = str(MAX_BODY * times), 17 * MB * times
    with network(home, max_body_bytes=limit) as (orchestrator, _):
        task_id = send(orchestrator, {"text": "x"}, one_step(str(size)))["id"]
        env = environment(home) | {"DEPUTIZE_URL": orchestrator.url}
        env |= {"DEPUTIZE_TOKEN": orchestrator.token}
        command = [sys.executable, "-c", _MEASURED, *DEPUTIZE, "tasks", "watch", task_id]
        text, kilobytes = subprocess.check_output(
            command, env=env, stderr=subprocess.DEVNULL
        ).split()
        expect(len(text), size)
        print(f"Orchestrator: {peak(orchestrator):.0f} MB")
        print(f"The command: {int(kilobytes) * 1024 / MB:.0f} MB")


def documents(home: Path, times: int) -> None:
    dice, words = random.Random(0), [f"word{number}" for number in range(5000)]
    (home / "docs").mkdir()
    for number in range(2000 * times):
        (home / "docs" / f"{number}.txt").write_text(" ".join(dice.choices(words, k=100)))
    note = {"raw": base64.b64encode(b"Buy a walnut").decode(), "filename": "note.txt"}
    with serve(*DEPUTIZE, "serve", "subjects.bulky:searcher", home=home) as agent:
        answer(send(agent, {"text": "word1"}))
        before, costs = forget_peak(agent), {"plain": 0.0, "attached": 0.0}
        for _ in range(5):
            for name, parts in (
                ("plain", [{"text": "word1"}]),
                ("attached", [{"text": "walnut"}, note]),
            ):
                began = agent.cpu()
                expect(answer(send(agent, *parts)) == "note.txt", name == "attached")
                costs[name] += agent.cpu() - began
        print(f"Agent: {peak(agent):.0f} MB, from {before:.0f} with the folder indexed")
        judge("CPU with an attachment, to that without", costs["attached"] / costs["plain"], 2)


CASES = {
    case.__name__.rstrip("_"): case for case in (template, map_, listing, restart, show, documents)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--times", type=int, action="append", help="by default 1, and then 10")
    given = parser.parse_args()
    for name in given.cases or CASES:
        for times in given.times or (1, 10):
            print(f"--- {name}, {times} times", flush=True)
            with new_home() as home:
                CASES[name](home, times)


if __name__ == "__main__":
    main()
