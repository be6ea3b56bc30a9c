"""The JSON-RPC binding (specification, section 9)."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

import httpx
from a2a.types import a2a_pb2 as pb
from google.protobuf.json_format import MessageToDict

from deputize.remote.errors import UnsupportedError
from deputize.remote.wire import STREAMING, Operation, Request
from deputize.remote.wire.http import Http
from deputize.remote.wire.reading import Reader

_READER = Reader()


class JsonRpc:
    def __init__(self, interface: pb.AgentInterface, http: Http) -> None:
        self._url = httpx.URL(interface.url)
        self._http = http
        # Cards are often wrong about the version. An unknown method has no effect, so until the
        # agent has answered once, the other version's name for it may be tried.
        declared = interface.protocol_version
        self._versions = [declared, "0.3" if declared == "1.0" else "1.0"]

    async def call(
        self, operation: Operation, request: Request
    ) -> AsyncGenerator[pb.StreamResponse]:
        refusals = []
        for version in self._versions:
            if version == "1.0":
                method, params = str(operation), MessageToDict(request)
            else:
                from deputize.remote.wire import legacy

                method, params = legacy.METHODS[operation], legacy.as_params(request)
            stream, patient = operation in STREAMING, operation not in ("GetTask", "CancelTask")
            answered = False
            try:
                async with aclosing(self._post(method, params, version, stream, patient)) as values:
                    async for value in values:
                        read = _READER.later_event if answered else _READER.event
                        answered, self._versions = True, [version]
                        if event := self._http.read(value, read):
                            yield event
                return
            except UnsupportedError as error:
                if answered or error.reason == "UNSUPPORTED_OPERATION":
                    raise
                refusals.append(error)
        raise refusals[0]

    async def list(self, request: pb.ListTasksRequest) -> pb.ListTasksResponse:
        if self._versions[0] != "1.0":
            raise UnsupportedError(f"{self._http.agent} speaks A2A 0.3, which has no task list.")
        answer = self._post("ListTasks", MessageToDict(request), "1.0", False, False)
        async with aclosing(answer):
            return self._http.read(await anext(answer), _READER.tasks)

    def _post(
        self, method: str, params: Any, version: str, stream: bool, patient: bool
    ) -> AsyncGenerator[Any]:
        body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return self._http.exchange(
            "POST", self._url, body, version=version, stream=stream, patient=patient
        )
