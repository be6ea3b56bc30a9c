"""The three A2A bindings, in versions 1.0 and 0.3, behind one interface."""

from collections.abc import AsyncGenerator
from typing import Literal, Protocol

from a2a.types import a2a_pb2 as pb

# Operations go by their names in A2A 1.0.
Operation = Literal[
    "SendMessage", "SendStreamingMessage", "SubscribeToTask", "GetTask", "CancelTask"
]
Request = (
    pb.SendMessageRequest | pb.SubscribeToTaskRequest | pb.GetTaskRequest | pb.CancelTaskRequest
)
STREAMING = ("SendStreamingMessage", "SubscribeToTask")


class Binding(Protocol):
    """Makes single calls, and raises only the errors of `deputize.remote.errors`."""

    def call(self, operation: Operation, request: Request) -> AsyncGenerator[pb.StreamResponse]:
        """Yield the answer's events. An operation that does not stream has one."""

    async def list(self, request: pb.ListTasksRequest) -> pb.ListTasksResponse: ...
