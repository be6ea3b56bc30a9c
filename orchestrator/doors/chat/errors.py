"""Errors in the shape of OpenAI's API."""

import json
from collections.abc import Mapping
from typing import Any

from starlette.responses import Response

from deputize.errors import DeputizeError, RefusedError

_KINDS = {
    401: ("invalid_request_error", "invalid_api_key"),
    402: ("insufficient_quota", "insufficient_quota"),
    403: ("permission_error", "permission_denied"),
    413: ("invalid_request_error", "request_too_large"),
    429: ("rate_limit_error", "rate_limit_exceeded"),
}


class ChatError(DeputizeError):
    """Unlike a RefusedError it is not audited, since it may quote the conversation."""

    def __init__(
        self, message: str, *, status: int = 400, code: str | None = None, param: str | None = None
    ) -> None:
        super().__init__(message)
        self.status = status
        kind = "server_error" if status >= 500 else "invalid_request_error"
        kind, usual = _KINDS.get(status, (kind, None))
        details = {"message": message, "type": kind, "param": param, "code": code or usual}
        self.body: dict[str, Any] = {"error": details}

    def response(self, headers: Mapping[str, str] | None = None) -> Response:
        # OpenAI's packages send a request again after any 5xx, unless this tells them not to.
        final = {"X-Should-Retry": "false"} if self.status == 502 else {}
        return Response(
            json.dumps(self.body), self.status, {**(headers or {}), **final}, "application/json"
        )


def refusal(error: RefusedError, headers: Mapping[str, str]) -> Response:
    return ChatError(str(error), status=error.status).response(headers)
