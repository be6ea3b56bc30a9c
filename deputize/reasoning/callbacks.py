"""The user's own functions, which a strategy calls as durable steps."""

import asyncio
import inspect
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import ImportString, WithJsonSchema

from deputize.reasoning.job import Job

Callback = Annotated[
    ImportString[Callable[..., Any]],
    WithJsonSchema({"type": "string", "description": "A function, as `module:name`."}),
]


async def call(job: Job, name: str, function: Callable[..., Any], *args: Any) -> Any:
    async def run(*values: Any) -> Any:
        result = await asyncio.to_thread(function, *values)
        return await result if inspect.isawaitable(result) else result

    return await job.task.step(name, run, *args)
