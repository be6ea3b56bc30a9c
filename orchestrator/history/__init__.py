"""What the network has done: listing and searching tasks, usage, and monthly caps."""

import asyncio
from functools import partial
from pathlib import Path

from deputize.auth.store import Store
from deputize.hosting import WebHost

from .caps import check_cap
from .routes import history_routes
from .upkeep import Summarizer

__all__ = ["open_history"]


async def open_history(host: WebHost, store: Store) -> None:
    """Serve the routes, hold clients to their caps, and count each task before it is deleted."""
    await asyncio.to_thread(host.database.migrate, Path(__file__).parent / "migrations")
    summarizer = Summarizer(host.database, store)
    host.log.checks.append(partial(check_cap, store, summarizer))
    host.log.before_delete.append(summarizer.summarize)
    host.app.include_router(history_routes(host, summarizer))
    host.background.append(summarizer.keep_up)
