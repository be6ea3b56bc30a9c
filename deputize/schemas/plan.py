"""A plan: steps, and which of them each one needs."""

import re
from graphlib import CycleError, TopologicalSorter
from typing import Self

from pydantic import Field, model_validator

from deputize.files import suggest
from deputize.schemas.base import Written
from deputize.yaml_file import MisplacedError

RESERVED_IDS = ("answer", "review")
_REFERENCE = re.compile(r"\{\{\s*steps\.([\w-]+)\.\w+\s*\}\}")


class Step(Written):
    id: str = Field(pattern=r"^[\w-]{1,64}$")
    agent: str | None = None
    skill: str | None = None
    input: str
    """The message's text. It may hold `{{ goal }}` and `{{ steps.ID.text }}`."""
    needs: list[str] = []
    timeout: float = Field(600, gt=0)
    retries: int = Field(0, ge=0, le=100)
    idempotent: bool = False

    @property
    def dependencies(self) -> list[str]:
        return list(dict.fromkeys([*self.needs, *_REFERENCE.findall(self.input)]))


class Plan(Written):
    steps: list[Step] = Field(min_length=1)

    @model_validator(mode="after")
    def _check(self) -> Self:
        ids = [step.id for step in self.steps]
        for index, step in enumerate(self.steps):
            if step.id in RESERVED_IDS or step.id in ids[:index]:
                raise MisplacedError(f"the id {step.id!r} is taken", "steps", index)
            for need in step.dependencies:
                if need not in ids:
                    reason = f"step {step.id!r} needs unknown step {need!r}{suggest(need, ids)}"
                    raise MisplacedError(reason, "steps", index)
        try:
            TopologicalSorter({step.id: step.dependencies for step in self.steps}).prepare()
        except CycleError as error:
            raise ValueError(f"the steps form a cycle: {' -> '.join(error.args[1])}") from None
        return self
