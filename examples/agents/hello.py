"""A first agent: deputize serve examples/agents/hello.py:hello"""

from deputize import Agent, TaskContext


@Agent
async def hello(task: TaskContext) -> str:
    """Greets whoever is named in the message."""
    return f"Hello, {task.text}!"
