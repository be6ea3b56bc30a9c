"""The gRPC binding (specification, section 10). It needs the `grpc` extra."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from typing import Any

import grpc
import httpx
from a2a.types import a2a_pb2 as pb
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import DecodeError, Message
from google.protobuf.message_factory import GetMessageClass
from google.rpc import error_details_pb2, status_pb2  # type: ignore[import-untyped]

from deputize.auth.addresses import authority
from deputize.errors import RemoteError
from deputize.remote.errors import (
    BrokenAnswerError,
    CredentialError,
    NotDeliveredError,
    OutcomeUnknownError,
    TooLargeError,
    UnsupportedError,
)
from deputize.remote.outbound import Outbound, origin_of
from deputize.remote.wire import Operation, Request
from deputize.remote.wire.faults import declined, quote, read_retry_after, reason_named
from deputize.remote.wire.reading import Reader
from deputize.telemetry.tracing import trace_headers

Code = grpc.StatusCode
_METHODS = pb.DESCRIPTOR.services_by_name["A2AService"].methods_by_name
_REASONS = {
    Code.NOT_FOUND: "TASK_NOT_FOUND",
    Code.UNIMPLEMENTED: "METHOD_NOT_FOUND",
    Code.INVALID_ARGUMENT: "INVALID_PARAMS",
    Code.INTERNAL: "INTERNAL_ERROR",
    Code.UNKNOWN: "INTERNAL_ERROR",
}


class Grpc:
    """Each call has its own channel; gRPC shares the connection among those that are open."""

    def __init__(
        self, interface: pb.AgentInterface, agent: str, outbound: Outbound, auth: httpx.Auth | None
    ) -> None:
        self._url = httpx.URL(interface.url)
        self._version = interface.protocol_version
        self._agent = agent
        self._outbound = outbound
        self._auth = auth

    async def call(
        self, operation: Operation, request: Request
    ) -> AsyncGenerator[pb.StreamResponse]:
        if self._version == "1.0":
            answers = self._signed(_METHODS[operation], request)
        else:
            from deputize.remote.wire import legacy

            name = "TaskSubscription" if operation == "SubscribeToTask" else operation
            method = legacy.GRPC_SERVICE.methods_by_name[name]
            answers = self._signed(method, legacy.as_proto(request))
        async with aclosing(answers):
            async for answer in answers:
                yield self._event(answer)

    async def list(self, request: pb.ListTasksRequest) -> pb.ListTasksResponse:
        if self._version != "1.0":
            raise UnsupportedError(f"{self._agent} speaks A2A 0.3, which has no task list.")
        async with aclosing(self._signed(_METHODS["ListTasks"], request)) as answers:
            page: pb.ListTasksResponse = await anext(answers)
            return page

    def _event(self, answer: Message) -> pb.StreamResponse:
        if isinstance(answer, pb.StreamResponse) and answer.WhichOneof("payload"):
            return answer
        try:
            return Reader(boxed=self._version != "1.0").event(MessageToDict(answer))
        except ValueError as error:
            raise BrokenAnswerError(f"{self._agent}'s answer is not A2A: {error}.") from None

    async def _signed(self, method: MethodDescriptor, request: Message) -> AsyncGenerator[Any]:
        """Credentials are an `httpx.Auth`, so they sign a stand-in and we take its headers."""
        stand_in = httpx.Request("POST", self._url)
        async with aclosing((self._auth or httpx.Auth()).async_auth_flow(stand_in)) as flow:
            step = await anext(flow)
            while True:
                if step.url != self._url:
                    step = await flow.asend(await self._fetch_token(step))
                    continue
                headers = {
                    k: v for k, v in step.headers.items() if k not in ("host", "content-length")
                }
                answered = False
                try:
                    async with aclosing(self._invoke(method, request, headers)) as answers:
                        async for answer in answers:
                            answered = True
                            yield answer
                    if not answered:
                        raise BrokenAnswerError(
                            f"{self._agent} closed its stream without an event."
                        )
                    return
                except grpc.aio.AioRpcError as error:
                    if error.code() == Code.UNAUTHENTICATED and not answered:
                        with suppress(StopAsyncIteration):
                            step = await flow.asend(httpx.Response(401, request=step))
                            continue
                    raise self._translate(error, headers) from None

    async def _fetch_token(self, request: httpx.Request) -> httpx.Response:
        try:
            return await self._outbound.client.send(request)
        except httpx.HTTPError as error:
            raise NotDeliveredError(f"Cannot get a token for {self._agent}: {error}.") from error

    async def _invoke(
        self, method: MethodDescriptor, request: Message, headers: dict[str, str]
    ) -> AsyncGenerator[Any]:
        path = f"/{method.containing_service.full_name}/{method.name}"
        metadata = (("a2a-version", self._version), *(headers | trace_headers()).items())
        parse = GetMessageClass(method.output_type).FromString
        async with await self._connect() as channel:
            try:
                if method.server_streaming:
                    stream: Any = channel.unary_stream(path)
                    async for raw in stream(request.SerializeToString(), metadata=metadata):
                        yield parse(raw)
                else:
                    timeout = None if method.name == "SendMessage" else 30
                    unary: Any = channel.unary_unary(path)
                    raw = request.SerializeToString()
                    yield parse(await unary(raw, metadata=metadata, timeout=timeout))
            except DecodeError:
                raise BrokenAnswerError(f"{self._agent}'s answer is not A2A.") from None

    async def _connect(self) -> grpc.aio.Channel:
        """Connect before sending, so that a failure here is surely no delivery."""
        scheme, host, port = origin_of(self._url)
        proxy = await self._outbound.proxy_for(host, port)
        try:
            addresses = [host] if proxy else await self._outbound.addresses(host, port)
        except OSError as error:
            raise NotDeliveredError(f"Cannot reach {self._agent} at {host}: {error}.") from error
        options = [
            ("grpc.default_authority", self._url.netloc.decode()),
            ("grpc.http_proxy", proxy) if proxy else ("grpc.enable_http_proxy", 0),
            ("grpc.max_receive_message_length", self._outbound.max_task_bytes),
        ]
        for address in addresses:
            family, place = "ipv6" if ":" in address else "ipv4", authority(address, port)
            target = f"dns:///{place}" if proxy else f"{family}:{place}"
            if scheme == "https":
                channel = grpc.aio.secure_channel(target, grpc.ssl_channel_credentials(), options)
            else:
                channel = grpc.aio.insecure_channel(target, options)
            ready = False
            try:
                if ready := await _becomes_ready(channel):
                    return channel
            finally:
                if not ready:
                    await channel.close()
        raise NotDeliveredError(f"Cannot reach {self._agent} at {host}:{port}: no connection.")

    def _translate(self, error: grpc.aio.AioRpcError, headers: dict[str, str]) -> RemoteError:
        code, words = error.code(), quote(error.details() or "", headers.values())
        trailers: dict[str, Any] = dict(iter(error.trailing_metadata() or ()))
        if code in (Code.UNAUTHENTICATED, Code.PERMISSION_DENIED):
            problem = "refused our credentials" if self._auth else "wants credentials"
            forbidden = code == Code.PERMISSION_DENIED
            return CredentialError(f"{self._agent} {problem}: {words}", forbidden=forbidden)
        if code == Code.RESOURCE_EXHAUSTED and "larger than max" in words:
            return TooLargeError(f"A message to or from {self._agent} is too large: {words}")
        if code == Code.RESOURCE_EXHAUSTED:
            wait = read_retry_after(trailers.get("retry-after"))
            return NotDeliveredError(f"{self._agent} is busy: {words}", busy=True, retry_after=wait)
        if code in (Code.UNAVAILABLE, Code.CANCELLED, Code.DEADLINE_EXCEEDED):
            return OutcomeUnknownError(f"Lost contact with {self._agent}: {words}")
        reason = _reason_in(trailers) or reason_named(words.partition(":")[0])
        return declined(self._agent, reason or _REASONS.get(code, ""), words)


async def _becomes_ready(channel: grpc.aio.Channel) -> bool:
    states = grpc.ChannelConnectivity
    with suppress(TimeoutError):
        async with asyncio.timeout(10):
            while (state := channel.get_state(try_to_connect=True)) != states.TRANSIENT_FAILURE:
                if state == states.READY:
                    return True
                await channel.wait_for_state_change(state)
    return False


def _reason_in(trailers: dict[str, Any]) -> str:
    info = error_details_pb2.ErrorInfo()
    with suppress(DecodeError):
        status = status_pb2.Status.FromString(trailers.get("grpc-status-details-bin", b""))
        if any(detail.Unpack(info) for detail in status.details):
            return quote(info.reason)
    return ""
