"""A task's events as the assistant's turn.

`content` cannot be taken back, so it gets only the answer, and text that the agent does not mean
to take back. Progress and other drafts go out as `reasoning_content`.
"""

import base64
import json
import re
from collections.abc import Callable, Iterable, Iterator
from urllib.parse import quote

from a2a.types import a2a_pb2 as pb

from deputize.protocol import (
    FIRM_KEY,
    INTERRUPTED,
    TERMINAL,
    File,
    Fold,
    from_part,
    from_struct,
    is_draft,
    progress_of,
    questions_of,
    state_name,
    text_of,
)
from deputize.schemas.progress import Asked, Progress, StepChanged
from deputize.schemas.questions import Question
from deputize.schemas.usage import Usage

from .errors import ChatError
from .turns import Ending

Delta = dict[str, str]

_INLINE_BYTES = 2 * 2**20
_MEDIA_TYPE = re.compile(r"[\w.+-]+/[\w.+-]+", re.ASCII)
_MARKUP = re.compile(r"[\\\[\]<>`*_]")


class Reply:
    """`agents` are those that the model names, and none for the network.

    `conceal` takes the task's agents' addresses out of progress and errors: a key may not see them.
    """

    def __init__(
        self,
        task: pb.Task,
        url: str,
        conceal: Callable[[str, Iterable[str]], str],
        agents: list[str],
    ) -> None:
        self.content = ""
        """All that has gone out as content."""
        self._fold = Fold(task)
        self._link = f"{url}/console/#/tasks/{task.id}"
        self._conceal, self._one_agent = conceal, bool(agents)
        earlier = map(progress_of, [*task.history, task.status.message])
        self._agents = {*agents, *(each.agent for each in earlier if isinstance(each, StepChanged))}
        self._firm = ""
        self._drafting: str | None = None

    @property
    def usage(self) -> Usage:
        return Usage.model_validate(from_struct(self._fold.task.metadata).get("usage", {}))

    def catch_up(self, after: str | None) -> Iterator[Delta]:
        """The progress since the message with this id, if one is given, and the drafts so far."""
        task = self._fold.task
        messages = [*task.history, task.status.message]
        ids = [each.message_id for each in messages]
        for message in messages[ids.index(after) :] if after and after in ids else ():
            if message.role == pb.ROLE_AGENT and (progress := progress_of(message)):
                yield from self._progressed(progress)
        for draft in filter(is_draft, task.artifacts):
            if text_of(draft.parts, ""):  # One that was taken back must not keep the floor.
                yield from self._drafted(draft, append=False)

    def take(self, event: pb.StreamResponse, *, live: bool) -> Iterator[Delta]:
        self._fold.apply(event)
        update, progress = event.artifact_update, progress_of(event.status_update.status.message)
        if isinstance(progress, StepChanged):
            self._agents.add(progress.agent)
        if live and is_draft(update.artifact):
            yield from self._drafted(update.artifact, append=update.append)
        elif live and progress:
            yield from self._progressed(progress)

    def finish(self) -> tuple[list[Delta], Ending]:
        """The rest of the content. Raises ChatError if the task has neither answer nor question."""
        task, state = self._fold.task, self._fold.task.status.state
        reason = self._conceal(text_of(task.status.message.parts), self._agents)
        ending = Ending(kind="answer", used=self.usage)
        if state in INTERRUPTED:
            questions = questions_of(task.status.message)
            asked = next((each for each in questions if each.kind != "approval"), None)
            approvals = [self._where_to_approve(q) for q in questions if q.kind == "approval"]
            closing = asked.text if asked else "Then send any message here, to see the result."
            text = "\n\n".join([*approvals, closing])
            kind = {"kind": "question", "question": asked.id} if asked else {"kind": "approval"}
            ending = ending.model_copy(update=kind)
        elif state == pb.TASK_STATE_COMPLETED:
            text = self._answer()
        elif from_struct(task.metadata).get("denied") is True:
            text = reason
        elif state in TERMINAL:
            problem = f"Task {task.id} ended as {state_name(state)}. {reason}".strip()
            raise ChatError(problem, status=502, code=f"task_{state_name(state)}")
        else:
            raise ChatError(f"The service is stopping. Task {task.id} will go on.", status=503)
        rest = text[len(self.content) :] if text.startswith(self.content) else f"\n\n{text}"
        return list(self._say(rest if text.strip() != self.content.strip() else "")), ending

    def _drafted(self, draft: pb.Artifact, *, append: bool) -> Iterator[Delta]:
        text = text_of(draft.parts, "")
        if self._one_agent and FIRM_KEY in draft.metadata.fields:
            self._firm = self._firm + text if append else text
            # After a restart the text begins again, and passes what was sent in time.
            if self._firm.startswith(self.content):
                yield from self._say(self._firm[len(self.content) :])
        elif not self.content and self._drafting in (None, draft.artifact_id):
            again = self._drafting is not None and not append
            self._drafting = draft.artifact_id
            yield {"reasoning_content": "\n\n" * again + text}

    def _progressed(self, progress: Progress) -> Iterator[Delta]:
        if self.content:
            return
        # Steps that write at once would be unreadable, so one has the floor until it ends.
        if self._drafting and isinstance(progress, StepChanged):
            if progress.step == self._drafting:
                self._drafting = None
                yield {"reasoning_content": "\n\n"}
        elif not (self._drafting or isinstance(progress, Asked)):
            yield {"reasoning_content": self._conceal(f"{progress}\n\n", self._agents)}

    def _say(self, text: str) -> Iterator[Delta]:
        if text:
            self.content += text
            yield {"content": text}

    def _where_to_approve(self, question: Question) -> str:
        if question.approver:
            where = f"Someone with the role {question.approver} decides this, and you cannot."
        else:
            where = (
                f"A chat message cannot approve this. Approve or deny it at {self._link}, "
                f"or with `deputize tasks approve {self._fold.task.id}`."
            )
        return f"Approval needed: {question.text}\n\n{where}"

    def _answer(self) -> str:
        answers = (each.parts for each in self._fold.task.artifacts if each.artifact_id == "answer")
        parts = next(answers, self._fold.task.status.message.parts)
        others = (from_part(part).content for part in parts if not part.HasField("text"))
        shown = (self._file(each) if isinstance(each, File) else _data(each) for each in others)
        return "\n\n".join(filter(None, [text_of(parts, ""), *shown]))

    def _file(self, file: File) -> str:
        """Markdown that holds the file, or else leads to it."""
        name = _MARKUP.sub(r"\\\g<0>", " ".join(file.name.split())) or "file"
        if file.url and file.url.startswith(("http://", "https://")):
            return f"[{name}]({quote(file.url, safe=':/?&=#%+@,;')})"
        if file.content is None or len(file.content) > _INLINE_BYTES:
            return f"[{name}]({self._link})"
        kind = match[0] if (match := _MEDIA_TYPE.match(file.media_type)) else ""
        data = f"data:{kind};base64,{base64.b64encode(file.content).decode()}"
        return f"{'!' * kind.startswith('image/')}[{name}]({data})"


def _data(value: object) -> str:
    return f"```json\n{json.dumps(value, indent=2, ensure_ascii=False)}\n```"
