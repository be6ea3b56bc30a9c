"""A receiver of push notifications."""

import asyncio
from contextlib import asynccontextmanager

from aiohttp import web

from support.wire import eventually


class Webhook:
    def __init__(self):
        self.received = []
        self.tries = 0
        self.status = 200
        self.answering = asyncio.Event()
        self.answering.set()

    async def handle(self, request):
        self.tries += 1
        await self.answering.wait()
        if self.status == 200:
            self.received.append((request.headers, await request.json()))
        return web.Response(status=self.status)

    async def until_completed(self):
        await eventually(lambda: self.received and "ompleted" in str(self.received[-1][1]).lower())
        return [body for _, body in self.received]


@asynccontextmanager
async def open_webhook(port=0):
    hook, app = Webhook(), web.Application()
    app.router.add_post("/hook", hook.handle)
    runner = web.AppRunner(app, shutdown_timeout=0.1)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", port).start()
    hook.url = f"http://127.0.0.1:{runner.addresses[0][1]}/hook"
    hook.config = {"url": hook.url}
    yield hook
    await runner.cleanup()
