"""`serve --join`: a service registers itself with a network."""

import asyncio
import json
import logging
from collections import Counter
from contextlib import aclosing

import httpx

from deputize.auth.credentials import sign_in
from deputize.errors import RefusedError, RemoteError
from deputize.remote.cards.reading import slug
from deputize.remote.errors import BlockedError
from deputize.remote.outbound import Outbound
from deputize.remote.wire.faults import quote, read_error
from deputize.retry import backoff
from deputize.settings import Settings

_log = logging.getLogger("deputize.join")
# A network that is starting has its keys a moment after its port.
_REFUSALS_BORNE = 5
# It cannot read our card until a proxy in front has found us ready. This is about a minute.
_UNREAD_CARDS_BORNE = 30
_CARD_UNREAD = 422


async def join(settings: Settings, join_url: str, own_url: str, *, name: str = "") -> str:
    """Register, and return the name given. This keeps trying while the orchestrator is down.

    A refusal that lasts, such as a missing scope or a name that is taken, is a `RemoteError`.
    """
    join_url = join_url.rstrip("/")
    body = {"url": own_url, "auth": {"type": "none" if settings.no_auth else "network"}}
    if slug(name):
        body["name"] = slug(name)
    auth, reported = sign_in(settings, join_url), ""
    refusals: Counter[bool] = Counter()
    async with aclosing(Outbound(settings, allow=[join_url])) as outbound:
        for pause in backoff(0.2, 2):
            try:
                response = await outbound.client.post(
                    f"{join_url}/api/agents", json=body, auth=auth, timeout=60
                )
                joined = _name_in(response)
                break
            except (BlockedError, httpx.HTTPError, RefusedError, RemoteError) as error:
                if isinstance(error, BlockedError | RefusedError):
                    unread = isinstance(error, RefusedError) and error.status == _CARD_UNREAD
                    refusals[unread] += 1
                    if refusals[unread] >= (_UNREAD_CARDS_BORNE if unread else _REFUSALS_BORNE):
                        raise RemoteError(f"Cannot join {join_url}: {error}") from error
                if str(error) != reported:
                    _log.warning("Waiting to join %s: %s", join_url, error)
                reported = str(error)
            await asyncio.sleep(pause)
    _log.info("Joined %s as %s", join_url, joined)
    return joined


def _name_in(response: httpx.Response) -> str:
    status = response.status_code
    try:
        answer = json.loads(response.content)
    except ValueError:
        answer = None
    if response.is_success and isinstance(answer, dict) and "name" in answer:
        return quote(str(answer["name"]))
    words = (
        quote(read_error(answer)[1]) or f"it answered {status}, and not as an orchestrator does."
    )
    if status >= 500 or status == 429:
        raise RemoteError(words)
    raise RefusedError(words, status=status)
