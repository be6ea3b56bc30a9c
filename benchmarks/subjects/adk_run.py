"""The five-call run as a Google ADK workflow, with SQLite sessions.

python -m subjects.adk_run AGENTS_URL FOLDER --port PORT
"""

import sys

from a2a.client import ClientConfig, ClientFactory
from google.adk.a2a.executor.a2a_agent_executor import A2aAgentExecutor
from google.adk.agents.remote_a2a_agent import RemoteA2aAgent
from google.adk.runners import Runner
from google.adk.sessions.sqlite_session_service import SqliteSessionService
from google.adk.workflow import START, JoinNode, Workflow
from httpx_aiohttp import HttpxAiohttpClient

from subjects import stock
from subjects.five import MIDDLE, NEEDS


def main(url: str, folder: str) -> None:
    # Each streamed event would be one more write to the session.
    config = ClientConfig(httpx_client=HttpxAiohttpClient(timeout=600), streaming=False)
    agents = {
        name: RemoteA2aAgent(
            name, stock.card_at(f"{url}/{name}/", name), a2a_client_factory=ClientFactory(config)
        )
        for name in NEEDS
    }
    middle = tuple(agents[name] for name in MIDDLE)
    chain = (START, agents["first"], middle, JoinNode(name="join"), agents["last"])
    runner = Runner(
        app_name="orchestrator",
        node=Workflow(name="orchestrator", edges=[chain]),
        session_service=SqliteSessionService(f"{folder}/sessions.db"),
    )
    stock.serve(stock.routes(A2aAgentExecutor(runner=runner), "orchestrator"))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2])
