"""What a delegation yields: `Started`, any number of `Progressed`, and then one outcome."""

from dataclasses import dataclass

from a2a.types import a2a_pb2 as pb

from deputize.protocol import text_of


@dataclass(frozen=True)
class Started:
    """The remote task's id is known. It comes again if the agent moves to another task."""

    task_id: str
    context_id: str


@dataclass(frozen=True)
class Progressed:
    """A status message. Its id is unique in the task, and the same after a reattach."""

    message: pb.Message
    task: pb.Task
    """The task so far, with its metadata. Later events change it."""


@dataclass(frozen=True)
class Completed:
    task: pb.Task
    """Its id is empty if the agent answered with a bare message."""
    output: list[pb.Part]

    @property
    def text(self) -> str:
        return text_of(self.output)


@dataclass(frozen=True)
class Failed:
    """The task failed, was rejected or was canceled; its status says which."""

    task: pb.Task
    reason: str


@dataclass(frozen=True)
class Waiting:
    """The task needs input or authorization. Its status message asks for it."""

    task: pb.Task


Outcome = Completed | Failed | Waiting
Update = Started | Progressed | Outcome
