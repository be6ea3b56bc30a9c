"""Choosing a strategy by name, and running it on a task."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BeforeValidator, Field, TypeAdapter, ValidationError

from deputize.errors import ConfigError, RejectedError, explain
from deputize.files import suggest
from deputize.models.choice import ModelSource
from deputize.models.model import Model
from deputize.reasoning.chain import ChainOfThought, Direct
from deputize.reasoning.job import Job, describe
from deputize.reasoning.react import React
from deputize.reasoning.reflexion import Reflexion
from deputize.reasoning.routing import Routing
from deputize.reasoning.tree import TreeOfThoughts
from deputize.schemas.planning import Result

if TYPE_CHECKING:
    from deputize.runtime import TaskContext
    from deputize.tools.toolbox import Toolbox

Strategy = React | Direct | ChainOfThought | Reflexion | TreeOfThoughts | Routing
NAMES = ("react", "direct", "chain-of-thought", "reflexion", "tree-of-thoughts", "mrkl")


def _named(value: Any) -> Any:
    value = {"name": value} if isinstance(value, str) else value
    if not isinstance(value, dict):
        return value
    name = str(value.get("name", "react")).lower().replace("_", "-")
    if name not in NAMES:
        known = ", ".join(NAMES)
        raise ValueError(f"unknown strategy {name!r}{suggest(name, NAMES)}; choose from {known}")
    return value | {"name": name}


StrategySpec = Annotated[
    Strategy,
    Field(discriminator="name"),
    BeforeValidator(_named, json_schema_input_type=Literal[NAMES] | Strategy),
]
"""A strategy's name, or a mapping of `name` and its options."""


def read_strategy(spec: str | dict[str, Any] | Strategy) -> Strategy:
    try:
        return _ADAPTER.validate_python(spec)
    except ValidationError as error:
        raise ConfigError(f"Bad strategy: {explain(error)}.") from error


async def solve(
    task: TaskContext,
    *,
    toolbox: Toolbox,
    instructions: str = "",
    strategy: str | dict[str, Any] | Strategy = "react",
    model: ModelSource | Model = None,
    earlier: Sequence[Result] = (),
    question: str | None = None,
    stream: bool = False,
    _feedback: str = "",
) -> str:
    """Answer the task's message, or `question`, by a strategy.

    `stream` shows the caller the answer as the model writes it.
    """
    # A caller that can search, and words the question itself, has chosen what the model reads.
    gathered = question is not None and "search_documents" in toolbox.tools
    if question is None:
        question = "\n\n".join(filter(None, [*map(describe, task.parts), _feedback]))
    if not question.strip():
        raise RejectedError("The message is empty.")
    strategy = read_strategy(strategy)
    model = model if isinstance(model, Model) else Model(task, model)
    firm = isinstance(strategy, Direct) or (isinstance(strategy, React) and not toolbox.tools)
    model = await model._working_on(question, instructions, firm=firm)
    files = []
    if task.files or earlier or gathered:
        from deputize.tools.documents.attachments import attachments, originals, show_attachments

        documents = await attachments(task, earlier=bool(earlier) or gathered)
        files = await originals(task, model, documents)
        # A token is three bytes or more, so this is at most half of the context.
        room = model.context * 3 // 2
        tools = toolbox.tools if _calls_tools(strategy) else ()
        texts = [each for each in documents if not (each.skipped and each.original in files)]
        if not gathered and (shown := await show_attachments(task, texts, question, room, tools)):
            question = f"{shown}\n\n{question}"
    job = Job(
        task=task,
        model=model,
        toolbox=toolbox,
        instructions=instructions,
        question=question,
        earlier=tuple((each.input, each.output) for each in earlier),
        files=tuple(files),
        stream=stream,
    )
    return await strategy.run(job)


def _calls_tools(strategy: Strategy) -> bool:
    actor = strategy.actor if isinstance(strategy, Reflexion) else strategy
    return isinstance(actor, React | Routing)


_ADAPTER: TypeAdapter[Strategy] = TypeAdapter(StrategySpec)
