"""A network of A2A agents that finishes what it starts.

Names are imported on first use, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from deputize.agent import Agent as Agent
    from deputize.client import Client as Client
    from deputize.client import Draft as Draft
    from deputize.client import Task as Task
    from deputize.models.model import Model as Model
    from deputize.protocol import File as File
    from deputize.reasoning.strategies import solve as solve
    from deputize.runtime import TaskContext as TaskContext
    from deputize.tools.agents import AgentTool as AgentTool
    from deputize.tools.calculator import calculator as calculator
    from deputize.tools.documents import Documents as Documents
    from deputize.tools.mcp import McpServers as McpServers
    from deputize.tools.memory import Memory as Memory
    from deputize.tools.policy import Policy as Policy
    from deputize.tools.policy import Rule as Rule
    from deputize.tools.skills import Skill as Skill
    from deputize.tools.tables import Tables as Tables
    from deputize.tools.tool import Tool as Tool
    from deputize.tools.tool import Toolset as Toolset
    from deputize.tools.tool import tool as tool
    from deputize.tools.toolbox import Toolbox as Toolbox
    from deputize.tools.web import WebSearch as WebSearch
    from deputize.tools.web import fetch_url as fetch_url
    from deputize.tools.workspace import Workspace as Workspace

_MODULES = {
    "Agent": "agent",
    "AgentTool": "tools.agents",
    "Client": "client",
    "Documents": "tools.documents",
    "Draft": "client",
    "File": "protocol",
    "McpServers": "tools.mcp",
    "Memory": "tools.memory",
    "Model": "models.model",
    "Policy": "tools.policy",
    "Rule": "tools.policy",
    "Skill": "tools.skills",
    "Tables": "tools.tables",
    "Task": "client",
    "TaskContext": "runtime",
    "Tool": "tools.tool",
    "Toolbox": "tools.toolbox",
    "Toolset": "tools.tool",
    "WebSearch": "tools.web",
    "Workspace": "tools.workspace",
    "calculator": "tools.calculator",
    "fetch_url": "tools.web",
    "solve": "reasoning.strategies",
    "tool": "tools.tool",
}

if not TYPE_CHECKING:  # A type checker would take any name at all for an attribute.
    __all__ = list(_MODULES)

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'deputize' has no attribute {name!r}")
        return getattr(import_module(f"deputize.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
