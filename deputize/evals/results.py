"""What each target answered, kept as it comes so that an evaluation can resume."""

import os
from pathlib import Path

from pydantic import ValidationError

from deputize.errors import ConfigError
from deputize.files import read_text
from deputize.schemas.base import Schema
from deputize.schemas.review import Outcome
from deputize.schemas.usage import Usage


class Attempt(Schema):
    """It holds no score, so that answers can be scored another way without being asked again."""

    target: str
    setup: str
    """Changes when the target, its model or its documents folder does."""
    case: str
    question: str
    state: str
    answer: str = ""
    reason: str = ""
    approved: bool | None = None
    """None if no reviewer saw it."""
    outcome: Outcome | None = None
    review: str = ""
    """The reviewer's reason for that outcome."""
    usage: Usage = Usage()
    seconds: float = 0


class Results:
    """A file of attempts, one a line. A later attempt replaces an earlier one."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._attempts: dict[tuple[str, str], Attempt] = {}
        text = read_text(path) if path.exists() else ""
        for number, line in enumerate(text.split("\n"), 1):
            try:
                attempt = Attempt.model_validate_json(line)
                self._attempts[attempt.setup, attempt.case] = attempt
            except ValidationError as error:
                # A line may have been cut off by a kill. Anything else means another kind of file.
                if line.strip() and not '{"target":'.startswith(line[:10]):
                    raise ConfigError(
                        f"{path}, line {number}: this is not a result. Name another --results file."
                    ) from error
        self._append("\n" if text and not text.endswith("\n") else "")

    def get(self, setup: str, case: str) -> Attempt | None:
        return self._attempts.get((setup, case))

    def add(self, attempt: Attempt) -> None:
        self._append(attempt.model_dump_json() + "\n")
        self._attempts[attempt.setup, attempt.case] = attempt

    def _append(self, text: str) -> None:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("a", encoding="utf-8") as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise ConfigError(f"Cannot write to {self.path}: {error.strerror}.") from error
