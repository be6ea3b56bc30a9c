"""Work that survives a restart, and waits for a person as long as it takes.

deputize serve examples/agents/steps_and_questions.py:raffle
"""

import random

from deputize import Agent, TaskContext


async def draw(names: list[str]) -> str:
    return random.choice(names)


@Agent
async def raffle(task: TaskContext) -> str:
    """Draws a winner from a list of names, and asks what the prize is."""
    # After the reply, this function runs again from the top. The step gives the same winner.
    winner = await task.step("draw", draw, [name.strip() for name in task.text.split(",")])
    await task.progress(f"Drew {winner}.")
    prize = await task.ask(f"What does {winner} win?")
    return f"{winner} wins {prize.text}."
