"""What the caller has said and sent besides the goal: earlier tasks, and replies to the planner."""

from dataclasses import dataclass, field

from a2a.types import a2a_pb2 as pb

from deputize.protocol import File, Part, files_of, to_part
from deputize.runtime import TaskContext, as_text, earlier_files
from deputize.schemas.planning import Result
from deputize.schemas.questions import Question, Reply

from .context import RunContext
from .request import RunRequest

_STEP_CHARACTERS = 8000
_PLANNED_TURNS = 10


@dataclass
class Conversation:
    earlier: list[Result] = field(default_factory=list)
    files: list[File] = field(default_factory=list)
    """Those that came in other messages than the goal's."""
    clarifications: list[str] = field(default_factory=list)
    """Each is a question of the planner's, with the caller's reply."""

    async def read(self, context: RunContext, task: TaskContext) -> None:
        """Find the earlier tasks. A message that names no context has none, and costs no query."""
        request = context.request
        if request.history is not None:
            self.earlier = request.history[-_PLANNED_TURNS:] if request.planned else request.history
            return
        if not context.turn.received[0].request.message.context_id:
            return
        sent = {file.name for file in files_of(request.attachments)}
        self.files = [file for file in await earlier_files(task) if file.name not in sent]
        if request.options.plan and not request.reviewed:
            return
        found = await context.once("earlier", lambda: task.earlier(unfinished=True))
        self.earlier = [Result(**each) for each in found]
        if request.retried:
            # The failures of this same goal are no part of its conversation.
            self.earlier = [each for each in self.earlier if each.input not in ("", request.goal)]

    def clarify(self, question: Question, reply: Reply, message: pb.Message) -> None:
        """Take in a reply to the planner. `message` is the caller's that held it."""
        if question.kind != "input":
            return
        files = files_of(message.parts)
        names = [file.name for file in files]
        self.files = [*(file for file in self.files if file.name not in names), *files]
        data = "" if reply.data is None else as_text(reply.data)
        words = " ".join(filter(None, [reply.text, data, *names]))
        self.clarifications.append(f"The caller was asked: {question.text}\nThe reply: {words}")

    @property
    def earlier_texts(self) -> list[str]:
        return [f"Earlier goal: {each.input}\nIts answer: {each.output}" for each in self.earlier]

    def parts(self, request: RunRequest) -> list[pb.Part]:
        """What a step gets after the goal's own files. A given plan gets no text but its inputs."""
        parts = [Part(file, "conversation") for file in self.files]
        if self.earlier and request.options.plan is None:
            texts = _last(self.earlier_texts) if request.planned else self.earlier_texts
            parts.append(Part("\n\n".join(texts), "earlier"))
        if request.instructions:
            parts.append(Part(request.instructions, "instructions"))
        parts += [Part(text, "clarification") for text in self.clarifications]
        return [to_part(part) for part in parts]


def _last(texts: list[str]) -> list[str]:
    """The newest, and as many before it as a small model has room for."""
    kept = texts[-1:]
    for text in reversed(texts[:-1]):
        if sum(map(len, kept)) + len(text) > _STEP_CHARACTERS:
            break
        kept.insert(0, text)
    return kept
