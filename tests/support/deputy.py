"""An agent whose tools are other agents. A message is a tool's name, and then its task.

Stored tasks in `tests/tools/release-0.1.0` are this agent's, so its calls must stay as they are.
"""

import os

from deputize import Agent, AgentTool
from deputize.schemas.usage import Usage

TOOLS = [AgentTool(os.environ["THEIRS"], name="theirs", token="sesame")]
if "OURS" in os.environ:
    TOOLS.append(AgentTool(os.environ["OURS"], name="ours"))


@Agent(tools=TOOLS)
async def deputy(task, toolbox):
    await task.spend(Usage(input_tokens=30))
    name, _, text = task.text.partition(" ")
    return (await toolbox.call(name, {"task": text})).result
