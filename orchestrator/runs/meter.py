"""What a run has spent, over all its agents, against its budget."""

from deputize.errors import BudgetError
from deputize.runtime import Turn
from deputize.schemas.usage import Budget, Usage

from .ledger import Ended, Ledger, Sent


class Meter:
    def __init__(self, turn: Turn, ledger: Ledger, budget: Budget) -> None:
        self.budget = budget
        self._turn = turn
        self._attempts: dict[str, Usage] = {}
        self._steps: set[str] = set()
        for leg, sent in ledger.all(Sent):
            if sent.step_call is not None:
                self._steps.add(sent.step_call)
            if ended := ledger.get(Ended, leg):
                self.count(sent.attempt, ended.usage)

    def begin(self, step_call: str | None) -> None:
        """Raise BudgetError unless there is room to send more work."""
        limit = self.budget.reached(self._turn.usage)
        if step_call is not None and step_call not in self._steps:
            if self.budget.steps is not None and len(self._steps) >= self.budget.steps:
                limit = f"{self.budget.steps} steps"
            self._steps.add(step_call)
        if limit:
            raise spent(limit)

    def count(self, attempt: str, total: Usage) -> None:
        """Note all that an attempt has used so far."""
        before = self.of(attempt)
        grown = {name: max(value - getattr(before, name), 0) for name, value in total}
        if any(grown.values()):
            self._attempts[attempt] = before + Usage(**grown)
            self._turn.usage += Usage(**grown)

    def of(self, attempt: str) -> Usage:
        return self._attempts.get(attempt, _NOTHING)

    def check(self) -> None:
        """Parallel steps are each told of all that is left, so together they can pass it."""
        if limit := self.budget.passed(self._turn.usage):
            raise spent(limit)

    def left(self) -> Budget:
        return self.budget.left_after(self._turn.usage)


_NOTHING = Usage()


def spent(limit: str) -> BudgetError:
    return BudgetError(f"The run has used its budget of {limit}. Its finished steps are attached.")
