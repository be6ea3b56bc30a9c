"""The tools: what each takes, what it tells a model of itself, and what it does."""

import base64
from abc import abstractmethod
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, model_validator

from deputize.client.task import State, Task
from deputize.mcp_server.network import NetworkAccess
from deputize.mcp_server.reports import AgentList, Report, TaskList, TaskReport
from deputize.protocol import File
from deputize.schemas.base import Written

TaskId = Annotated[str, Field(min_length=1, max_length=256)]


class Tool(Written):
    """A tool's fields are its arguments, and its docstring is its description."""

    name: ClassVar[str]
    returns: ClassVar[type[Report]] = TaskReport
    reads_only: ClassVar[bool] = False

    @abstractmethod
    async def run(self, network: NetworkAccess) -> Task | Report: ...


class Waiting(Tool):
    """A tool that goes on to follow its task."""

    # Clients commonly give up on a call after a minute.
    wait_seconds: float = Field(45, ge=0, le=3600)
    """How long to wait for the task to end or to ask something. It goes on either way."""

    @abstractmethod
    async def run(self, network: NetworkAccess) -> Task: ...


class Attachment(Written):
    name: str
    """With its extension, such as notes.md."""
    text: str | None = None
    base64: str | None = None
    """In place of text, for a binary file."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.text is None) == (self.base64 is None):
            raise ValueError("give either text or base64")
        self.read()
        return self

    def read(self) -> File:
        if self.text is not None:
            return File(self.name, self.text.encode(errors="replace"))
        try:
            encoded = "".join((self.base64 or "").split())
            return File(self.name, base64.b64decode(encoded, validate=True))
        except ValueError:
            raise ValueError("base64 is not valid") from None


class ListAgents(Tool):
    """List the network's agents with their skills, or find the best ones for some work."""

    name = "list_agents"
    returns = AgentList
    reads_only = True

    query: str = ""
    """What you need done. Leave it out to list agents by name."""
    limit: int = Field(20, ge=1, le=200)

    async def run(self, network: NetworkAccess) -> Report:
        return AgentList.model_validate({"agents": await network.agents(self.query, self.limit)})


class SubmitGoal(Waiting):
    """Hand a goal to the network, which plans it, delegates the steps and reviews the answer.

    Returns the task. If it is still working, call get_task. Do not submit the goal again.
    """

    name = "submit_goal"

    goal: str
    """What you want, complete in itself: the network cannot see your conversation."""
    files: list[Attachment] = []
    """Documents for the agents to work from."""
    context_id: str | None = None
    """An earlier task's, to follow up on it."""
    agent: str | None = None
    """Send the goal to this agent alone, with no planning."""
    plan: dict[str, Any] | None = None
    """Your own plan: {"steps": [{"id", "agent", "input", "needs": [ids]}]}."""
    inputs: dict[str, Any] | None = None
    """Values for the inputs that your plan declares."""
    approve_plan: bool = False
    """Ask for approval of the plan before any step runs."""

    async def run(self, network: NetworkAccess) -> Task:
        return await network.submit(
            self.goal,
            files=[each.read() for each in self.files],
            context=self.context_id,
            agent=self.agent,
            plan=self.plan,
            inputs=self.inputs,
            approve_plan=self.approve_plan,
        )


class GetTask(Waiting):
    """Follow a task, and return its steps and its answer, its questions or why it failed."""

    name = "get_task"
    reads_only = True

    task_id: TaskId

    async def run(self, network: NetworkAccess) -> Task:
        return await network.get(self.task_id)


class ListTasks(Tool):
    """List your tasks, the latest first."""

    name = "list_tasks"
    returns = TaskList
    reads_only = True

    state: State | None = None
    context_id: str | None = None
    limit: int = Field(20, ge=1, le=100)

    async def run(self, network: NetworkAccess) -> Report:
        found = await network.tasks(state=self.state, context=self.context_id, limit=self.limit)
        return TaskList.of(found)


class AnswerQuestion(Waiting):
    """Answer a task's question, or approve or deny what it wants to do, and follow the task.

    An approval is the user's to give: ask them first.
    """

    name = "answer_question"

    task_id: TaskId
    question_id: str | None = None
    """Needed only if the task has several questions."""
    text: str = ""
    """The answer, or the reason for a denial."""
    approve: bool | None = None
    """For a question whose kind is approval."""
    data: dict[str, Any] | None = None
    """A structured answer, if the question asks for one."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.text and self.approve is None and self.data is None:
            raise ValueError("give text, approve or data")
        return self

    async def run(self, network: NetworkAccess) -> Task:
        return await network.reply(
            self.task_id, self.text, question=self.question_id, approve=self.approve, data=self.data
        )


class CancelTask(Tool):
    """Stop a task, and the work that it has delegated. What was done is not undone."""

    name = "cancel_task"

    task_id: TaskId

    async def run(self, network: NetworkAccess) -> Task:
        return await network.cancel(self.task_id)


_ALL: list[type[Tool]] = [ListAgents, SubmitGoal, GetTask, ListTasks, AnswerQuestion, CancelTask]
TOOLS = {tool.name: tool for tool in _ALL}
