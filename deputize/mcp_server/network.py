"""What the tools need of a network."""

from collections.abc import AsyncGenerator, Iterable
from typing import Any, Protocol

from deputize.client.task import State, Task
from deputize.protocol import File
from deputize.schemas.progress import Progress


class NetworkAccess(Protocol):
    """One caller's view of it. The methods are like `Client`'s, and raise only `DeputizeError`."""

    async def agents(self, query: str, limit: int) -> list[dict[str, Any]]: ...

    async def submit(
        self,
        goal: str,
        *,
        files: Iterable[File],
        context: str | None,
        agent: str | None,
        plan: dict[str, Any] | None,
        inputs: dict[str, Any] | None,
        approve_plan: bool,
    ) -> Task: ...

    def events(self, task_id: str) -> AsyncGenerator[Progress | Task]:
        """Exactly the events of `Task.progress`, from the start, and last the task."""

    async def get(self, task_id: str) -> Task: ...

    async def get_for_reply(self, task_id: str) -> Task:
        """`get`, for a caller who may run tasks, whether or not they may read them."""

    async def tasks(
        self, *, state: State | None, context: str | None, limit: int
    ) -> list[Task]: ...

    async def reply(
        self, task_id: str, text: str, *, question: str | None, approve: bool | None, data: Any
    ) -> Task: ...

    async def cancel(self, task_id: str) -> Task: ...
