"""Servers as processes, a client for them, and their CPU time."""

import asyncio
import json
import os
import socket
import subprocess
import sys
import time
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import aiohttp
import httpx
import psutil

HERE = Path(__file__).parent
DEPUTIZE = (sys.executable, "-m", "deputize")


@dataclass(frozen=True)
class Server:
    url: str
    process: psutil.Process
    token: str = ""

    def cpu(self) -> float:
        times = self.process.cpu_times()
        return times.user + times.system

    async def stream(self, http: aiohttp.ClientSession, *parts: Any) -> AsyncIterator[Any]:
        message = {"messageId": str(uuid.uuid4()), "role": "ROLE_USER", "parts": parts}
        request = {"jsonrpc": "2.0", "id": 1, "method": "SendStreamingMessage"}
        headers = {"A2A-Version": "1.0", "Authorization": f"Bearer {self.token}"}
        body = request | {"params": {"message": message}}
        async with http.post(self.url, json=body, headers=headers) as response:
            response.raise_for_status()
            async for line in response.content:
                if line.startswith(b"data:"):
                    yield json.loads(line[5:])["result"]

    async def finish(
        self, http: aiohttp.ClientSession, *parts: Any, ends: str = "COMPLETED"
    ) -> int:
        """Stream a task to its end, check how it ended, and count its events."""
        count, last = 0, {}
        async for last in self.stream(http, *parts):  # noqa: B007
            count += 1
        if last.get("statusUpdate", {}).get("status", {}).get("state") != f"TASK_STATE_{ends}":
            raise RuntimeError(f"The task did not end as {ends}: {last}")
        return count


def client() -> aiohttp.ClientSession:
    return aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(), read_bufsize=2**22)


async def repeat(work: Callable[[], Awaitable[object]], times: int, concurrency: int) -> None:
    left = iter(range(times))

    async def loop() -> None:
        for _ in left:
            await work()

    await asyncio.gather(*(loop() for _ in range(concurrency)))


@contextmanager
def serve(*command: str, home: Path, token: bool = True) -> Iterator[Server]:
    """Run a command that takes `--port`, in this folder."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    env = {key: value for key, value in os.environ.items() if not key.startswith("DEPUTIZE_")}
    env |= {"DEPUTIZE_HOME": str(home), "DEPUTIZE_RATE_LIMIT": "0", "DEPUTIZE_LOG_LEVEL": "warning"}
    with subprocess.Popen([*command, "--port", str(port)], cwd=HERE, env=env) as process:
        try:
            while not _answers(url):
                if process.poll() is not None:
                    raise RuntimeError(f"{command} did not start.")
                time.sleep(0.1)
            ask = [*DEPUTIZE, "token", "--resource", url]
            bearer = subprocess.check_output(ask, env=env, text=True).strip() if token else ""
            yield Server(url, psutil.Process(process.pid), bearer)
        finally:
            process.kill()


def _answers(url: str) -> bool:
    try:
        return httpx.get(f"{url}/.well-known/agent-card.json", trust_env=False).is_success
    except httpx.TransportError:
        return False
