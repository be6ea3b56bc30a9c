"""An agent on fasta2a. It does what its message says: `ask`, `fail`, `hold FILE`, or echo."""

import asyncio
import sys
import uuid
from contextlib import asynccontextmanager
from pathlib import Path

import uvicorn
from fasta2a import FastA2A, Worker
from fasta2a.broker import InMemoryBroker
from fasta2a.storage import InMemoryStorage


def said(words):
    return {"role": "agent", "parts": [{"text": words}], "message_id": str(uuid.uuid4())}


HELD = []


class Echo(Worker):
    async def run_task(self, params):
        task_id, parts = params["id"], params["message"]["parts"]
        words = "".join(part.get("text", "") for part in parts)
        await self.storage.update_task(task_id, state="working")
        if words == "ask":
            await self.storage.update_task(task_id, "input-required", new_messages=[said("Which?")])
        elif words == "fail":
            await self.storage.update_task(task_id, "failed", new_messages=[said("out of coffee")])
        elif words.startswith("hold "):  # The worker takes one task at a time.
            HELD.append(asyncio.create_task(self.hold(task_id, params["context_id"], words)))
        else:
            await asyncio.sleep(1 if words == "slow" else 0)
            others = [part for part in parts if "text" not in part]
            artifact = {"artifact_id": "a", "parts": [{"text": f"fasta2a({words})"}, *others]}
            await self.storage.update_task(task_id, "completed", new_artifacts=[artifact])

    async def hold(self, task_id, context_id, words):
        """Write down that the work began, and finish it once the file exists."""
        gate = Path(words.removeprefix("hold "))
        with gate.with_suffix(".began").open("a") as began:
            began.write("once\n")
        holding = said("holding")
        await self.storage.update_task(task_id, "working", new_messages=[holding])
        await self.publish_status(task_id, context_id, "working", holding)
        while not gate.exists():
            await asyncio.sleep(0.05)
        artifact = {"artifact_id": "a", "parts": [{"text": f"fasta2a({words})"}]}
        await self.storage.update_task(task_id, "completed", new_artifacts=[artifact])
        await self._publish_final_state(task_id)

    async def cancel_task(self, params):
        await self.storage.update_task(params["id"], state="canceled")

    def build_message_history(self, history):
        return history

    def build_artifacts(self, result):
        return []


@asynccontextmanager
async def lifespan(app):
    async with app.task_manager, Echo(broker, storage).run():
        yield


port = int(sys.argv[-1])
broker, storage = InMemoryBroker(), InMemoryStorage()
skill = {"id": "echo-fast", "name": "Echo", "description": "Echoes.", "tags": []}
modes = {"input_modes": ["text/plain"], "output_modes": ["text/plain"]}
app = FastA2A(
    storage=storage,
    broker=broker,
    name="Fast A2A",
    url=f"http://127.0.0.1:{port}",
    skills=[skill | modes],
    lifespan=lifespan,
)
uvicorn.run(app, host="127.0.0.1", port=port, log_level="warning")
