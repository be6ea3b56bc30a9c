"""The worker: it does one step, with a calculator and a search over documents."""

from pathlib import Path

from deputize import Agent, Documents, Model, Skill, TaskContext, Toolbox, calculator, solve

from ..language.reader import PASSAGES
from .guided import guided_work

_PROMPT = Path(__file__).parent / "prompts" / "work.txt"


def create() -> Agent:
    skills = [
        Skill(
            id="look-up",
            name="Look up",
            description="Finds facts in the network's documents and in attached files.",
            tags=["documents", "search", "facts"],
            examples=["In what year did the museum open?"],
        ),
        Skill(
            id="calculate",
            name="Calculate",
            description="Does exact arithmetic, and compares values.",
            tags=["arithmetic", "math"],
            examples=["What is 15% of 2,400?"],
        ),
        Skill(
            id="write",
            name="Write",
            description="Writes, summarises and explains, and combines other steps' outputs.",
            tags=["writing", "general"],
        ),
    ]
    return Agent(
        work,
        name="worker",
        description="Does one step of a plan, and returns its answer with the evidence.",
        skills=skills,
        tools=[calculator, Documents(passages=PASSAGES)],
    )


async def work(task: TaskContext, toolbox: Toolbox) -> str:
    model = Model(task)
    if model.small:
        return await guided_work(task, model, toolbox)
    instructions = _PROMPT.read_text("utf-8").strip()
    return await solve(task, toolbox=toolbox, model=model, instructions=instructions)
