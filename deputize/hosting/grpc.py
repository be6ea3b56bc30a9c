"""The gRPC binding, for A2A 1.0 and 0.3, behind the same checks as HTTP."""

from __future__ import annotations

from collections.abc import AsyncIterator, Awaitable, Callable
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from a2a.server.context import ServerCallContext

from deputize.auth.addresses import authority
from deputize.errors import ConfigError, RefusedError
from deputize.hosting.handler import CallState, Handler
from deputize.hosting.service import WebHost
from deputize.telemetry.tracing import continuing

try:
    import grpc
    from a2a.compat.v0_3 import a2a_v0_3_pb2_grpc
    from a2a.compat.v0_3.grpc_handler import CompatGrpcHandler
    from a2a.server.request_handlers.grpc_handler import (
        DefaultGrpcServerCallContextBuilder,
        GrpcHandler,
    )
    from a2a.types import a2a_pb2_grpc
except ImportError as missing:
    raise ConfigError("Serving gRPC needs Deputize's `grpc` extra.") from missing

if TYPE_CHECKING:
    Context = grpc.aio.ServicerContext[Any, Any]
    MethodHandler = grpc.RpcMethodHandler[Any, Any]

_CODES = {
    400: grpc.StatusCode.INVALID_ARGUMENT,
    401: grpc.StatusCode.UNAUTHENTICATED,
    402: grpc.StatusCode.FAILED_PRECONDITION,
    403: grpc.StatusCode.PERMISSION_DENIED,
    413: grpc.StatusCode.RESOURCE_EXHAUSTED,
    429: grpc.StatusCode.RESOURCE_EXHAUSTED,
}
_call: ContextVar[CallState] = ContextVar("call")


class GrpcServer:
    """Binds when it is made, since the card names its port, and serves from `start`."""

    def __init__(self, host: WebHost) -> None:
        settings = host.settings
        self._server = grpc.aio.server(
            interceptors=[_Gate(host)],
            options=[
                ("grpc.max_receive_message_length", settings.max_body_bytes),
                ("grpc.so_reuseport", 0),
            ],
        )
        address = authority(settings.host, settings.grpc_port)
        try:
            if settings.tls_cert is None:
                self.port = self._server.add_insecure_port(address)
            else:
                key = (settings.tls_key or settings.tls_cert).read_bytes()
                credentials = grpc.ssl_server_credentials([(key, settings.tls_cert.read_bytes())])
                self.port = self._server.add_secure_port(address, credentials)
        except RuntimeError:
            raise ConfigError(f"Cannot serve gRPC on {address}. Is the port in use?") from None

    async def start(self, handler: Handler) -> None:
        builder = _GrpcContextBuilder()
        current: Any = a2a_pb2_grpc
        legacy: Any = a2a_v0_3_pb2_grpc
        current.add_A2AServiceServicer_to_server(GrpcHandler(handler, builder), self._server)
        legacy.add_A2AServiceServicer_to_server(CompatGrpcHandler(handler, builder), self._server)
        await self._server.start()

    async def stop(self) -> None:
        await self._server.stop(grace=1)


class _GrpcContextBuilder(DefaultGrpcServerCallContextBuilder):
    def build(self, context: Context) -> ServerCallContext:
        built = super().build(context)
        built.state["call"] = _call.get()
        return built


class _Gate(grpc.aio.ServerInterceptor):
    """Checks the token before the request's body is read."""

    def __init__(self, host: WebHost) -> None:
        self._host = host

    async def intercept_service(
        self,
        continuation: Callable[[grpc.HandlerCallDetails], Awaitable[MethodHandler | None]],
        handler_call_details: grpc.HandlerCallDetails,
    ) -> MethodHandler | None:
        inner = await continuation(handler_call_details)
        if inner is None:
            return None
        method = handler_call_details.method
        metadata = {key: str(value) for key, value in handler_call_details.invocation_metadata}
        try:
            caller = await self._host.admission.admit(metadata.get("authorization"))
        except RefusedError as error:
            refusal = error

            async def refuse(_requests: object, context: Context) -> None:
                await self._refuse(refusal, context, method, None)

            return grpc.stream_unary_rpc_method_handler(refuse)
        served = "0.3" if method.startswith("/a2a.v1.") else "1.0"
        call = CallState(caller, metadata.get("a2a-version", ""), served)
        return self._guarded(inner, method, call, metadata)

    def _guarded(
        self, inner: Any, method: str, call: CallState, metadata: dict[str, str]
    ) -> MethodHandler:
        async def unary(request: object, context: Context) -> object:
            _call.set(call)
            with continuing(metadata):
                return await inner.unary_unary(request, _Refusing(context, call, refuse))

        async def stream(request: object, context: Context) -> AsyncIterator[object]:
            _call.set(call)
            responses = inner.unary_stream(request, _Refusing(context, call, refuse))
            # A task is accepted before its first event, and a context must not span a yield.
            with continuing(metadata):
                response = await anext(responses, None)
            while response is not None:
                yield response
                response = await anext(responses, None)

        async def refuse(error: RefusedError, context: Context) -> None:
            await self._refuse(error, context, method, call)

        codecs = inner.request_deserializer, inner.response_serializer
        if inner.response_streaming:
            return grpc.unary_stream_rpc_method_handler(stream, *codecs)
        return grpc.unary_unary_rpc_method_handler(unary, *codecs)

    async def _refuse(
        self, error: RefusedError, context: Context, method: str, call: CallState | None
    ) -> None:
        caller = call.caller if call else None
        self._host.admission.refused(error, peer=context.peer(), target=method, caller=caller)
        wait = () if error.retry_after is None else (("retry-after", f"{error.retry_after:.0f}"),)
        context.set_trailing_metadata(wait)
        await context.abort(_CODES.get(error.status, grpc.StatusCode.UNAVAILABLE), str(error))


class _Refusing:
    """A call's context, which sends a refusal in place of the SDK's internal error."""

    def __init__(
        self,
        context: Context,
        call: CallState,
        refuse: Callable[[RefusedError, Context], Awaitable[None]],
    ) -> None:
        self._context, self._call, self._refuse = context, call, refuse

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    async def abort(self, code: grpc.StatusCode, details: str = "") -> None:
        if self._call.refusal is not None:
            await self._refuse(self._call.refusal, self._context)
        await self._context.abort(code, details)
