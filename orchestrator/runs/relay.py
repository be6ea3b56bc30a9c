"""An agent's questions as our caller sees them, and the caller's replies as the agent does."""

from collections.abc import Callable
from dataclasses import dataclass

from a2a.types import a2a_pb2 as pb

from deputize.protocol import data_of, files_of, questions_of, text_of, to_part
from deputize.schemas.questions import Question, Reply

from .ledger import Ended
from .output import unpack

_MAX_QUESTIONS = 1000


@dataclass(frozen=True)
class Relayed:
    question: Question
    attachments: list[pb.Part]
    """The agent's data and files, which reach the caller as the parts that they were."""
    remote_id: str | None = None
    """The question's id at the agent, if it is one of ours and can have several."""

    def answer(self, reply: Reply, message: pb.Message) -> list[pb.Part]:
        """`message` is the caller's that held the reply. Its files go with it."""
        files = [to_part(file) for file in files_of(message.parts)]
        if self.remote_id is not None:
            renamed = reply.model_copy(update={"question": self.remote_id})
            return [to_part(renamed.model_dump(exclude_defaults=True)), *files]
        text = reply.text or {True: "yes", False: "no", None: ""}[reply.approve]
        contents = [text] if text or (reply.data is None and not files) else []
        data = [] if reply.data is None else [to_part(reply.data)]
        return [*map(to_part, contents), *data, *files]


def relay(
    waiting: Ended, agent: str, label: str | None, leg: int, name: Callable[[str], str]
) -> list[Relayed]:
    """`name` makes a question's id, which is the same for as long as that question is open."""
    parts = unpack(waiting.parts)
    if asked := questions_of(pb.Message(parts=parts))[:_MAX_QUESTIONS]:
        # Our agents' waiting status is the text, then the questions, then what came with them.
        return [
            Relayed(
                each.model_copy(update={"id": name(f"remote {each.id}"), "step": label}),
                parts[2:] if each is asked[0] else [],
                each.id,
            )
            for each in asked
        ]
    wanted = "authorization" if waiting.auth else "more input"
    question = Question(
        id=name(f"leg {leg}"),
        text=text_of(parts).strip() or f"{agent} needs {wanted}.",
        kind="auth" if waiting.auth else "input",
        step=label,
        data=data_of(parts),
    )
    return [Relayed(question, [part for part in parts if not part.HasField("text")])]
