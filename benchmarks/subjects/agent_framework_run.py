"""The five-call run as a Microsoft Agent Framework workflow.

python -m subjects.agent_framework_run AGENTS_URL FOLDER [--memory] [--stock] --port PORT

It keeps checkpoints in the folder, unless it is to run in memory. The stock set-up has the HTTP
client that `A2AAgent` makes for itself, and the tuned one shares a client over aiohttp.
"""

import sys

from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.events import EventQueue
from agent_framework import (
    AgentExecutorResponse,
    AgentResponse,
    Executor,
    FileCheckpointStorage,
    WorkflowBuilder,
    WorkflowContext,
    handler,
)
from agent_framework.a2a import A2AAgent, A2AExecutor
from httpx_aiohttp import HttpxAiohttpClient

from subjects import stock
from subjects.five import MIDDLE, NEEDS


class Join(Executor):
    """Calls the last agent itself. As a node of its own, that would cost one more checkpoint."""

    def __init__(self, agent: A2AAgent) -> None:
        super().__init__(id="last")
        self._agent = agent

    @handler
    async def join(
        self, results: list[AgentExecutorResponse], context: WorkflowContext[None, AgentResponse]
    ) -> None:
        text = " ".join(result.agent_response.text for result in results)
        await context.yield_output(await self._agent.run(text))


class Runs(AgentExecutor):
    """A workflow takes one run at a time, so each gets its own. They share their clients."""

    def __init__(self, url: str, folder: str) -> None:
        http = None if "--stock" in sys.argv else HttpxAiohttpClient(timeout=600)
        self._agents = {
            name: A2AAgent(agent_card=stock.card_at(f"{url}/{name}/", name), http_client=http)
            for name in NEEDS
        }
        self._checkpoints = None if "--memory" in sys.argv else FileCheckpointStorage(folder)

    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        first, last = self._agents["first"], Join(self._agents["last"])
        middle = [self._agents[name] for name in MIDDLE]
        builder = WorkflowBuilder(
            start_executor=first, checkpoint_storage=self._checkpoints, output_from=[last]
        )
        workflow = builder.add_fan_out_edges(first, middle).add_fan_in_edges(middle, last).build()
        await A2AExecutor(workflow.as_agent()).execute(context, event_queue)

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        """No run is cancelled."""


if __name__ == "__main__":
    stock.serve(stock.routes(Runs(sys.argv[1], sys.argv[2]), "orchestrator"))
