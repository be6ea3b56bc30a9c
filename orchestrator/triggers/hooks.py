"""`/hooks/NAME`, where a signature takes the place of a token."""

import hashlib
import time
from functools import partial

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse

from deputize.errors import RefusedError
from deputize.hosting import WebHost
from deputize.protocol import now_ms

from .messages import Body, delivery_message
from .signatures import SCHEMES, unsigned
from .starter import Starter
from .store import TriggerStore
from .trigger import NAME

HOOKS = "/hooks"


def hook_routes(host: WebHost, store: TriggerStore, starter: Starter) -> APIRouter:
    router = APIRouter(prefix=HOOKS)

    @router.post("/{name}")
    async def deliver(request: Request, name: str) -> Response:
        match await store.find(name=name) if NAME.fullmatch(name) else []:
            case [trigger] if trigger.definition.webhook and trigger.secret:
                scheme, key = SCHEMES[trigger.definition.webhook], host.vault.open(trigger.secret)
            case _:
                raise unsigned()
        content = await request.body()
        identity = scheme.verify(key, request.headers, content, time.time())
        delivery = hashlib.sha256(identity).hexdigest()
        earlier = (await store.firings(trigger, [delivery])).get(delivery)
        if earlier and earlier.task_id:
            return JSONResponse({"task": earlier.task_id}, 202)
        host.admission.count(trigger.caller)
        try:
            body = Body.read(scheme.payload(content))
        except ValueError as error:
            raise RefusedError(f"The body is not JSON: {error}.", status=400) from None
        if scheme.is_test(request.headers, body.data):
            return JSONResponse({"task": None})
        if trigger.active_since is None:
            message = f"The trigger {name!r} is paused. Send this again once it is resumed."
            raise RefusedError(message, status=409)
        write = partial(delivery_message, trigger.definition, body, host.settings.max_body_bytes)
        return JSONResponse({"task": await starter.start(trigger, delivery, now_ms(), write)}, 202)

    return router
