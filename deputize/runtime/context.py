"""`TaskContext`: what an agent's function is given."""

import hashlib
import json
from collections.abc import AsyncIterable, Awaitable, Callable, Sequence
from typing import Any, Literal

from a2a.types import a2a_pb2 as pb
from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from deputize.auth.caller import Caller
from deputize.errors import BudgetError, TaskError, explain
from deputize.protocol import (
    File,
    Part,
    data_of,
    files_of,
    from_part,
    from_struct,
    state_name,
    text_of,
)
from deputize.runtime.host import Host
from deputize.runtime.steps import Steps, digest
from deputize.runtime.turn import Turn
from deputize.schemas.planning import Result
from deputize.schemas.progress import Note, Progress
from deputize.schemas.questions import Question, Reply, deadline
from deputize.schemas.usage import Budget, Usage
from deputize.settings import Settings
from deputize.tasks import reading

_EARLIER_TASKS = 20
_EARLIER_MESSAGES = 200
_REASON_CHARACTERS = 1000


class TaskContext:
    """One task, as its agent sees it.

    After a crash, and after a reply to a question, the agent's function runs again from the top.
    Its finished steps then return what they returned before, and nothing is reported twice.
    """

    def __init__(self, turn: Turn) -> None:
        self._turn = turn
        self._message = turn.received[0].request.message
        self._steps = Steps(turn)

    @property
    def id(self) -> str:
        return self._turn.record.id

    @property
    def context_id(self) -> str:
        return self._turn.record.context_id

    @property
    def caller(self) -> Caller:
        return self._turn.caller

    @property
    def settings(self) -> Settings:
        return self._turn.host.settings

    @property
    def text(self) -> str:
        """The text of the message that started the task."""
        return text_of(self._message.parts)

    @property
    def data(self) -> list[Any]:
        return data_of(self._message.parts)

    @property
    def files(self) -> list[File]:
        return files_of(self._message.parts)

    @property
    def parts(self) -> list[Part]:
        return [from_part(part) for part in self._message.parts]

    @property
    def metadata(self) -> dict[str, Any]:
        """The metadata of the request that started the task."""
        return from_struct(self._turn.received[0].request.metadata)

    @property
    def usage(self) -> Usage:
        return self._turn.usage

    @property
    def budget(self) -> Budget:
        """What the caller lets this task spend: `budget` in the request's metadata."""
        try:
            return Budget.model_validate(self.metadata.get("budget") or {})
        except ValidationError as error:
            raise TaskError(f"The budget is not valid: {explain(error)}.") from None

    async def step(self, name: str, function: Callable[..., Awaitable[Any]], /, *args: Any) -> Any:
        """Await `function(*args)` once, however often the task is resumed; return it as JSON.

        A step is known by its name and arguments, so concurrent steps need different ones.
        A step that raises, or that a crash interrupts, has not finished, and runs again.
        """
        return await self._steps.run(self._steps.key(name, *args), lambda: function(*args))

    @property
    def step_key(self) -> str:
        """An idempotency key: the same on every try of the current step, and on no other."""
        return digest(self.id, self._steps.enclosing)

    async def first_try(self) -> bool:
        """Mark the current step as begun. False means that a try began and never finished."""
        key = f"begun {self._steps.name('begun')}"
        if key in self._turn.journal.results:
            return False
        self._turn.check_running()
        await self._turn.journal.record(key, True)
        return True

    async def progress(self, progress: str | Progress, /) -> None:
        """Tell the caller how the work is going."""
        self._turn.check_running()
        event = Note(text=progress) if isinstance(progress, str) else progress
        self._turn.report(event, self._steps.name("progress", event))
        await self._turn.writer.keep_pace()

    async def attach(self, name: str, /, *contents: Any) -> None:
        """Give the task an artifact of text, `File`s or JSON data, in place of any so named."""
        self._turn.check_running()
        event = self._turn.events.artifact(name, contents or [""])
        content = hashlib.sha256(event.SerializeToString(deterministic=True)).hexdigest()
        self._turn.writer.add(event, self._steps.name("attach", content))
        await self._turn.writer.keep_pace()

    async def stream(self, name: str, chunks: AsyncIterable[str], /) -> str:
        """Send an artifact's text as it is made. If that is cut short, the next try replaces it."""
        events, writer = self._turn.events, self._turn.writer

        async def send() -> str:
            sent: list[str] = []
            async for chunk in chunks:
                self._turn.check_running()
                writer.add(events.artifact(name, [chunk], append=bool(sent), last=False))
                sent.append(chunk)
                await writer.keep_pace()
            writer.add(events.artifact(name, [""], append=bool(sent)))
            return "".join(sent)

        return str(await self.step(f"stream {name}", send))

    async def ask(
        self,
        text: str,
        /,
        *,
        data: Sequence[Any] = (),
        kind: Literal["input", "approval", "auth"] = "input",
        approver: str | None = None,
        approval_timeout: float | None = None,
    ) -> Reply:
        """Ask the caller, and return the reply whenever it comes.

        Steps that are running go on. Once none is, the task waits in the database alone.
        With `approver` or `approval_timeout` it is an approval: a holder of that role decides it
        in the caller's place, and after so many seconds the reply is no.
        """
        self._turn.check_running()
        terms = {"approver": approver, "expires": deadline(approval_timeout)}
        question = question_for(self, text, data, kind)
        reply = self._turn.pose(Question.model_validate(dict(question) | terms))
        try:
            await self._turn.wait_for([reply])
            return reply.result()
        finally:
            reply.cancel()

    async def spend(self, usage: Usage, /) -> None:
        """Count what a step cost. Call it outside the step, so that a resumed task counts it."""
        self._turn.usage += usage

    def check_budget(self) -> None:
        """Raise `BudgetError` if the budget leaves no room for another model call."""
        if limit := self.budget.reached(self.usage):
            raise BudgetError(f"The task has used its budget of {limit}.")

    async def earlier(self, *, unfinished: bool = False) -> list[Result]:
        """The last tasks that completed in this context, oldest first.

        `unfinished` adds those that were canceled or failed, whose `output` says so and why.
        An `output` then also gives the words with which the caller denied an approval.
        """
        record = self._turn.record
        tasks = await self._turn.host.database.read(
            lambda db: reading.earlier(db, record, _EARLIER_TASKS, unfinished=unfinished)
        )
        describe = _ending if unfinished else _answer
        return [
            Result(id=task.id, input=text_of(task.history[0].parts), output=describe(task))
            for task in tasks
        ]


def host_of(task: TaskContext) -> Host:
    """The service behind a task. It is for the library's own tools, and not for agents."""
    return task._turn.host


async def earlier_files(task: TaskContext) -> list[File]:
    """The files that the caller sent in this context's earlier tasks, oldest first.

    Only the newest of each name is kept, and none that this task's own message replaces.
    With that message they fit in one request, so they can be sent on to another agent.
    """
    turn, message = task._turn, task._message
    if not message.context_id:
        return []
    # Bytes travel as base64, which takes four for every three. The rest is room for text.
    room = task.settings.max_body_bytes * 2 // 3 - message.ByteSize()
    messages = await turn.host.database.read(
        lambda db: reading.earlier_messages(db, turn.record, _EARLIER_MESSAGES, room)
    )
    names = {file.name for file in task.files}
    files: list[File] = []
    for each in messages:
        sent = [file for file in files_of(each.parts) if file.name not in names]
        names.update(file.name for file in sent)
        files = sent + files
    return files


def current_turn(task: TaskContext) -> Turn:
    return task._turn


def steps_of(task: TaskContext) -> Steps:
    return task._steps


def question_for(
    task: TaskContext, text: str, data: Sequence[Any], kind: Literal["input", "approval", "auth"]
) -> Question:
    """A question whose id is the same whenever the task is resumed."""
    question_id = "q" + task._steps.name("ask", text, data, kind)[:7]
    return Question(id=question_id, text=text, kind=kind, data=to_jsonable_python(list(data)))


def _answer(task: pb.Task) -> str:
    answers = (each.parts for each in task.artifacts if each.artifact_id == "answer")
    parts = next(answers, task.status.message.parts)
    return text_of(parts, "") or "\n".join(map(json.dumps, data_of(parts)))


def _ending(task: pb.Task) -> str:
    """A task's answer or why it has none, and what its caller denied."""
    if task.status.state == pb.TASK_STATE_COMPLETED:
        ending = _answer(task)
    else:
        reason = text_of(task.status.message.parts)[:_REASON_CHARACTERS]
        ending = f"None: the task ended as {state_name(task.status.state)}. {reason}".strip()
    replies = (each for each in task.history[1:] if each.role == pb.ROLE_USER)
    for reply in (data for each in replies for data in data_of(each.parts)):
        if isinstance(reply, dict) and reply.get("approve") is False and not reply.get("revise"):
            words = str(reply.get("text", ""))
            if not (words and words in ending):
                who = "An approver" if "decision" in reply else "The caller"
                ending += f"\n{who} denied an approval. {words}".rstrip()
    return ending
