"""The worker: it does one step, with documents, tables and a calculator."""

from functools import partial
from pathlib import Path

from deputize import Agent, Documents, Model, Skill, Tables, TaskContext, Toolbox, calculator, solve

from .assignment import Assignment, paragraphs
from .reading import Reader, room_of, show
from .short_steps import ShortSteps
from .summary import Summaries

_PROMPT = Path(__file__).parent / "prompts" / "work.txt"


def create() -> Agent:
    skills = [
        Skill(
            id="look-up",
            name="Look up",
            description="Finds and cites facts in the documents and in attached files.",
            tags=["documents", "search", "facts"],
            examples=["In what year did the museum open?"],
        ),
        Skill(
            id="calculate",
            name="Calculate",
            description="Does exact arithmetic, and counts and totals the rows of tables.",
            tags=["arithmetic", "math", "tables"],
            examples=["What is 15% of 2,400?"],
        ),
        Skill(
            id="write",
            name="Write",
            description="Writes, summarises and explains, and combines other steps' outputs.",
            tags=["writing", "general"],
        ),
    ]
    documents, tables = Documents(passages=4), Tables()
    return Agent(
        partial(work, documents, tables),
        name="worker",
        description="Does one step of a plan, and returns its answer with the evidence.",
        skills=skills,
        tools=[calculator, documents, Summaries(documents), tables],
        callable_tools=["calculator", "query_tables"],
    )


async def work(documents: Documents, tables: Tables, task: TaskContext, toolbox: Toolbox) -> str:
    model = await Model(task).ready()
    asked = await Assignment.read(task)
    reader = Reader(task, toolbox, documents, room_of(model))
    columns = await tables.briefing(task)
    if model.small:
        return await ShortSteps(model, toolbox, reader, asked, columns).run()
    files, _ = await reader.whole(await reader.names(attached=True))
    prompt = _PROMPT.read_text("utf-8").strip()
    guidance = paragraphs(prompt, asked.guidance, await documents.briefing(task), columns)
    question = paragraphs(show(files), asked.request, asked.inputs, asked.earlier, asked.revision)
    said = await solve(
        task, toolbox=toolbox, model=model, instructions=guidance, question=question, stream=True
    )
    await reader.cite_if_uncited(said, asked.request)
    return said
