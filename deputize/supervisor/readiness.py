"""Waiting for a service to be ready, with nothing that is slow to import."""

import asyncio
import ssl
from contextlib import closing, suppress


async def until_ready(host: str, port: int, *, tls: bool = False) -> None:
    context = None
    if tls:
        # The socket is our own and the request holds no secret, so any certificate will do.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    while True:
        # The request waits in the socket's queue, and is answered the moment the service is up.
        with suppress(OSError, ValueError):
            reader, writer = await asyncio.open_connection(host, port, ssl=context)
            with closing(writer):
                writer.write(f"GET /readyz HTTP/1.0\r\nHost: localhost:{port}\r\n\r\n".encode())
                if b" 200 " in await reader.readline():
                    return
        await asyncio.sleep(0.05)
