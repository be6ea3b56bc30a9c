"""One-time links that sign a browser in to the console as the home's administrator."""

import asyncio
import secrets
from datetime import timedelta

from deputize.auth.records import Records, digest, now
from deputize.auth.store import Store
from deputize.errors import RefusedError

LINK_MINUTES = 15


def make_link(store: Store, url: str) -> str:
    """Blocks. The code is in the fragment, which no server, proxy or access log is sent."""
    code = secrets.token_urlsafe(24)

    def add(records: Records) -> Records:
        usable = {key: until for key, until in records.links.items() if until > now()}
        usable[digest(code)] = now() + timedelta(minutes=LINK_MINUTES)
        return records.model_copy(update={"links": usable})

    store.change(add)
    return f"{url}/console#link={code}"


async def redeem(store: Store, code: str) -> Records:
    """Use a link's code up, or raise RefusedError. Of two who try at once, one succeeds."""

    def spend(records: Records) -> Records:
        links = dict(records.links)
        if links.pop(digest(code), now()) <= now():
            raise RefusedError("This link was used already, or has expired.", status=401)
        return records.model_copy(update={"links": links})

    # A wrong code, which anyone can send, is refused without taking the writers' lock.
    spend(await store.current())
    return await asyncio.to_thread(store.change, spend)
