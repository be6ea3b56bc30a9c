"""An agent on a2a-sdk 0.3. It does what its message says: `ask`, `wait`, `fail`, or echo."""

import asyncio
import sys

import uvicorn
from a2a import types
from a2a.server.agent_execution import AgentExecutor
from a2a.server.apps import A2ARESTFastAPIApplication, A2AStarletteApplication
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.utils import new_task
from a2a.utils.signing import create_agent_card_signer
from cryptography.hazmat.primitives.asymmetric import ec
from jwt.algorithms import ECAlgorithm
from starlette.responses import JSONResponse


def text(words):
    return [types.Part(root=types.TextPart(text=words))]


class Echo(AgentExecutor):
    async def execute(self, context, queue):
        task = context.current_task or new_task(context.message)
        if context.current_task is None:
            await queue.enqueue_event(task)
        updater, words = TaskUpdater(queue, task.id, task.context_id), context.get_user_input()
        await updater.start_work(updater.new_agent_message(text("on it")))
        if words == "ask":
            await updater.requires_input(updater.new_agent_message(text("Which?")), final=True)
        elif words == "fail":
            await updater.failed(updater.new_agent_message(text("out of coffee")))
        else:
            await asyncio.sleep({"wait": 600, "slow": 1}.get(words, 0))
            others = [part for part in context.message.parts if part.root.kind != "text"]
            await updater.add_artifact(text("sdk03("), "a", append=False)
            await updater.add_artifact(text(f"{words})") + others, "a", append=True)
            await updater.complete()

    async def cancel(self, context, queue):
        await TaskUpdater(queue, context.task_id, context.context_id).cancel()


def signed_card(url, transport):
    card = types.AgentCard(
        name="Old SDK",
        description="Répète ce qu'on lui dit.",
        url=url,
        preferred_transport=transport,
        version="1.0.0",
        capabilities=types.AgentCapabilities(streaming=True),
        default_input_modes=["text/plain"],
        default_output_modes=["text/plain"],
        skills=[types.AgentSkill(id="echo-03", name="Echo", description="Echoes.", tags=[])],
    )
    return create_agent_card_signer(key, {"alg": "ES256", "kid": "k", "jku": f"{base}/keys"})(card)


port = int(sys.argv[-1])
base, key = f"http://127.0.0.1:{port}", ec.generate_private_key(ec.SECP256R1())
keys = {"keys": [ECAlgorithm.to_jwk(key.public_key(), as_dict=True) | {"kid": "k"}]}
handler = DefaultRequestHandler(Echo(), InMemoryTaskStore())
app = A2AStarletteApplication(signed_card(f"{base}/", "JSONRPC"), handler).build()
app.add_route("/keys", lambda _: JSONResponse(keys))
app.mount(
    "/rest", A2ARESTFastAPIApplication(signed_card(f"{base}/rest", "HTTP+JSON"), handler).build()
)
uvicorn.run(app, host="127.0.0.1", port=port, log_level="warning")
