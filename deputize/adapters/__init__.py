"""Serving another framework's agent as it is.

An entry point of the group `deputize.adapters` is named for a class, such as
`langgraph.pregel.Pregel`. It is called with an instance of that class, and gives an `Agent`.
"""

import inspect
import sys
from importlib.metadata import entry_points
from types import ModuleType

from deputize.agent import Agent
from deputize.errors import ConfigError


def adapt(found: object, module: ModuleType, attribute: str) -> Agent | None:
    """The agent that serves `module:attribute`, if there is an adapter for its class."""
    for entry in entry_points(group="deputize.adapters"):
        # An instance's class has been imported, so no other framework has to be.
        home, _, name = entry.name.rpartition(".")
        kind = getattr(sys.modules.get(home), name, None)
        if not (isinstance(kind, type) and isinstance(found, kind)):
            continue
        summary = (inspect.getdoc(module) or "").partition("\n\n")[0]
        try:
            agent = entry.load()(
                found,
                name=f"{module.__name__.rpartition('.')[2]}-{attribute}".replace("_", "-"),
                description=" ".join(summary.split()),
            )
        except (ImportError, AttributeError) as error:
            raise ConfigError(
                f"The adapter for {entry.name} does not fit the installed version: {error}."
            ) from error
        if not isinstance(agent, Agent):
            raise ConfigError(f"The adapter {entry.value} did not give a deputize.Agent.")
        return agent
    return None
