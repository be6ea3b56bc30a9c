"""A forward proxy, for which every name is 127.0.0.1."""

import asyncio
import re
from base64 import b64encode
from contextlib import asynccontextmanager, closing, suppress
from urllib.parse import urlsplit


class Proxy:
    def __init__(self):
        self.asked = []
        """The method and the host of each connection."""
        self.login = ""
        self.refusing = False
        self.serving = set()

    async def serve(self, reader, writer):
        self.serving.add(asyncio.current_task())
        with closing(writer), suppress(OSError, asyncio.CancelledError):
            line, _, headers = (await reader.readuntil(b"\r\n\r\n")).partition(b"\r\n")
            method, target, _ = line.decode().split()
            url = urlsplit(f"//{target}" if method == "CONNECT" else target)
            self.asked.append((method, url.hostname))
            unknown = self.login and b"Basic " + b64encode(self.login.encode()) not in headers
            if status := 407 if unknown else 403 if self.refusing else None:
                writer.write(b"HTTP/1.1 %d No\r\nContent-Length: 0\r\n\r\n" % status)
                return
            far_reader, far_writer = await asyncio.open_connection("127.0.0.1", url.port)
            with closing(far_writer):
                if method == "CONNECT":
                    writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
                else:
                    start = f"{method} {url.path or '/'} HTTP/1.1\r\nConnection: close\r\n"
                    kept = re.sub(rb"(?im)^connection:.*\n", b"", headers)
                    far_writer.write(start.encode() + kept)
                await asyncio.gather(_copy(reader, far_writer), _copy(far_reader, writer))


async def _copy(reader, writer):
    with closing(writer), suppress(OSError):
        while data := await reader.read(65536):
            writer.write(data)


@asynccontextmanager
async def open_proxy():
    proxy = Proxy()
    async with await asyncio.start_server(proxy.serve, "127.0.0.1", 0) as server:
        proxy.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        try:
            yield proxy
        finally:
            for task in proxy.serving:
                task.cancel()
            await asyncio.gather(*proxy.serving, return_exceptions=True)
