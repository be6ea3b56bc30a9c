"""What the routes under `/api` share: who is calling, what they sent, and the reply."""

from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from starlette.requests import Request
from starlette.responses import JSONResponse

from deputize.auth.caller import Caller
from deputize.errors import RefusedError, explain

M = TypeVar("M", bound=BaseModel)

NO_STORE = {"Cache-Control": "no-store"}


def caller_of(request: Request, scope: str) -> Caller:
    """Refuses a caller who lacks the scope."""
    caller: Caller = request.scope["caller"]
    caller.require(scope)
    return caller


def read_query(request: Request, model: type[M]) -> M:
    """A parameter that is empty counts as left out, as in `?caller=&state=`."""
    given = {name: value for name, value in request.query_params.items() if value}
    try:
        return model.model_validate(given)
    except ValidationError as error:
        raise _bad(error) from None


async def read_body(request: Request, model: type[M]) -> M:
    """An empty body counts as `{}`."""
    body = (await request.body()).removeprefix(b"\xef\xbb\xbf")
    try:
        return model.model_validate_json(body.strip() or b"{}")
    except ValidationError as error:
        raise _bad(error) from None


def private_json(content: Any, status: int = 200) -> JSONResponse:
    """A reply that no cache may keep."""
    return JSONResponse(content, status, NO_STORE)


def _bad(error: ValidationError) -> RefusedError:
    return RefusedError(f"Bad request: {explain(error)}.", status=422)
