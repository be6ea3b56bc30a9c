"""How a step fails."""

from deputize.errors import TaskError


class StepError(TaskError):
    """A step failed. Other branches of its plan go on."""

    def __init__(self, message: str, *, final: bool = False) -> None:
        super().__init__(message)
        self.final = final
        """No new plan may go round it: a person said no, or the work may have been done."""
