"""For testing agents: a scripted model in place of a real one, and a process to run them in.

    model = ScriptedModel(ToolCall(name="calculator", arguments={"expression": "6*7"}), "42")
    agent = Agent(name="sums", instructions="...", tools=[calculator], model=model)

`async with served("module:agent", model=model) as client:` runs an agent in a process of its own.
For processes that you start, `with model.serve() as env:` gives the variables to start them with.
"""

from deputize.models.messages import Request, ToolCall
from deputize.testing.scripted import ScriptedModel
from deputize.testing.serving import served

__all__ = ["Request", "ScriptedModel", "ToolCall", "served"]
