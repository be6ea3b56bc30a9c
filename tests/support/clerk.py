"""An agent whose one tool needs approval."""

from deputize import Agent, tool


@tool(needs_approval=True)
def stamp(paper: str) -> str:
    """Stamp a paper."""
    return f"stamped {paper}"


async def work(task, toolbox):
    return (await toolbox.call("stamp", {"paper": task.text})).result


agent = Agent(work, name="clerk", description="Stamps papers.", tools=[stamp])
