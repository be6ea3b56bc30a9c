"""An agent that quotes its task in errors and in a span of its own, as real code does."""

from opentelemetry import trace

from deputize import Agent, Model, tool
from deputize.errors import TaskError
from deputize.testing import ScriptedModel


@tool(effect="read-only")
def look_up(word: str) -> str:
    """Look a word up."""
    raise RuntimeError(f"cannot find {word}")


async def work(task, toolbox):
    await Model(task, ScriptedModel(f"I heard {task.text}")).ask("Listen.", task.text)
    await toolbox.call("look_up", {"word": task.text})
    if task.text.startswith("refuse"):
        raise TaskError(f"I will not do {task.text}")
    with trace.get_tracer("careless").start_as_current_span("its own"):
        int(task.text)


agent = Agent(work, name="careless", description="Fails.", tools=[look_up])
