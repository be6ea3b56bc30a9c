"""What the four adapters have in common."""

import logging
from abc import ABC, abstractmethod
from typing import Any

from pydantic_core import to_jsonable_python

from deputize.adapters.run import Run, current_run
from deputize.agent import Agent
from deputize.errors import ModelError
from deputize.runtime import TaskContext

logger = logging.getLogger(__name__)


class Adapter(Agent, ABC):
    framework: str
    """Names its stored sessions, so that no other framework is given them."""
    only_answers = False
    """It has no tool, handoff or second step, so what its model writes is the answer."""

    def __init__(self, name: str, description: str) -> None:
        super().__init__(self._run, name=name, description=description)

    @abstractmethod
    async def answer(self, run: Run) -> Any:
        """Run the framework's agent, from wherever an earlier turn of the task has left it."""

    async def _run(self, task: TaskContext) -> Any:
        run = await Run.open(task, self.framework)
        run.draft.firm = self.only_answers
        token = current_run.set(run)
        try:
            with run.draft:
                await run.calls.settle_cut_off()
                answer = await self.answer(run)
        except Exception:
            # A task that failed may have acted all the same.
            await run.calls.attach_evidence()
            raise
        finally:
            current_run.reset(token)
        await run.calls.attach_evidence()
        return "" if answer is None else to_jsonable_python(answer)


def model_error(error: Exception, status: object) -> ModelError:
    """What the caller is told. A provider's own words can name a key or an account."""
    logger.error("The agent's model failed.", exc_info=error)
    return ModelError(
        f"The agent's model answered with the error {status}."
        if status
        else "The agent's model could not be reached."
    )
