"""Requests in the forms of A2A 0.3. Imported only for an agent that needs them."""

from typing import Any

from a2a.compat.v0_3 import a2a_v0_3_pb2 as old
from a2a.compat.v0_3 import conversions, proto_utils
from a2a.types import a2a_pb2 as pb
from google.protobuf.message import Message

from deputize.remote.wire import Request

METHODS = {
    "SendMessage": "message/send",
    "SendStreamingMessage": "message/stream",
    "SubscribeToTask": "tasks/resubscribe",
    "GetTask": "tasks/get",
    "CancelTask": "tasks/cancel",
}
GRPC_SERVICE = old.DESCRIPTOR.services_by_name["A2AService"]


def as_params(request: Request) -> dict[str, Any]:
    if isinstance(request, pb.GetTaskRequest) and request.history_length:
        return {"id": request.id, "historyLength": request.history_length}
    if not isinstance(request, pb.SendMessageRequest):
        return {"id": request.id}
    params = conversions.to_compat_send_message_request(request, request_id=0).params
    data = params.model_dump(mode="json", by_alias=True, exclude_none=True)
    # Servers of 0.2 require this field; empty, it accepts anything.
    data.setdefault("configuration", {}).setdefault("acceptedOutputModes", [])
    return data


def as_proto(request: Request) -> Message:
    match request:
        case pb.GetTaskRequest():
            # In this form, no length cannot be told from a length of zero.
            length = request.history_length or 2**31 - 1
            return old.GetTaskRequest(name=f"tasks/{request.id}", history_length=length)
        case pb.CancelTaskRequest():
            return old.CancelTaskRequest(name=f"tasks/{request.id}")
        case pb.SubscribeToTaskRequest():
            return old.TaskSubscriptionRequest(name=f"tasks/{request.id}")
    params = conversions.to_compat_send_message_request(request, request_id=0).params
    return old.SendMessageRequest(
        request=proto_utils.ToProto.message(params.message),
        configuration=proto_utils.ToProto.message_send_configuration(params.configuration),
        metadata=request.metadata,
    )
