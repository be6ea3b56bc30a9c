"""The errors that Deputize raises.

    DeputizeError          its message is fit to show to a user or to a task's caller
    ├── ConfigError        a setting, a flag or a file is wrong
    ├── ModelError         the model could not be reached, or gave no usable reply
    ├── RemoteError        another agent or service could not be used
    ├── RefusedError       a request was turned away: no token, no scope, or past a limit
    ├── StorageError       the database could not be read or written
    └── TaskError          an agent ends its task as failed
        ├── RejectedError  an agent declines its task
        └── BudgetError    the task has used up its budget

Any other exception is a bug. It is logged, and its text never reaches a caller.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:  # The supervisor's own process starts sooner without it.
    from pydantic import ValidationError


class DeputizeError(Exception):
    """Says what happened, to what, and what to do about it."""


class ConfigError(DeputizeError):
    """A setting, a flag or a file is wrong."""


class ModelError(DeputizeError):
    """The model could not be reached, or gave no usable reply."""


class RemoteError(DeputizeError):
    """Another agent or service could not be used."""


class RefusedError(DeputizeError):
    """A request was turned away. `status` is the HTTP status that says why."""

    def __init__(self, message: str, *, status: int, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after


class StorageError(DeputizeError):
    """The database could not be read or written."""


class TaskError(DeputizeError):
    """Raised by an agent to fail its task, with a reason that the caller sees."""

    denied = False
    """Nothing went wrong: an approval was denied. The task's metadata then says so."""


class RejectedError(TaskError):
    """Raised by an agent to decline its task."""


class BudgetError(TaskError):
    """The task has used up its budget."""


def explain(error: "ValidationError") -> str:
    """Put a validation error on one line that names each field, and repeats none of the input."""
    problems = []
    for problem in error.errors(include_input=False)[:5]:
        place = ".".join(str(part) for part in problem["loc"])
        reason = problem["msg"].removeprefix("Value error, ")
        problems.append(f"{place}: {reason}" if place else reason)
    return "; ".join(problems)
