"""Servers as processes, a client for them, and what they cost."""

import asyncio
import json
import os
import socket
import subprocess
import sys
import tempfile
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
# What a server does after its last event counts too.
SETTLE_SECONDS = 0.3
_HTTP = httpx.Client(trust_env=False, timeout=60)


@dataclass(frozen=True)
class Server:
    url: str
    process: psutil.Process
    token: str = ""

    def cpu(self) -> float:
        """Seconds so far, in all its threads."""
        times = self.process.cpu_times()
        return float(times.user + times.system)

    def megabytes(self) -> float:
        return float(self.process.memory_info().rss / 1e6)

    def register(self, url: str, **more: str) -> None:
        """Add an agent to this orchestrator, to be called with a token for each hop."""
        body = {"url": url, "auth": {"type": "network"}, **more}
        address = f"{self.url}/api/agents"
        _HTTP.post(address, json=body, headers=self._headers).raise_for_status()

    async def call(self, http: aiohttp.ClientSession, method: str, **params: Any) -> Any:
        async with self._post(http, method, params) as response:
            return _result(await response.read())

    async def stream(self, http: aiohttp.ClientSession, *parts: Any) -> AsyncIterator[Any]:
        message = {"messageId": str(uuid.uuid4()), "role": "ROLE_USER", "parts": parts}
        async with self._post(http, "SendStreamingMessage", {"message": message}) as response:
            async for line in response.content:
                if line.startswith(b"data:"):
                    yield _result(line[5:])

    async def finish(
        self, http: aiohttp.ClientSession, *parts: Any, ends: str = "COMPLETED"
    ) -> list[Any]:
        """Stream a task to its end, check how it ended, and return its events."""
        events = [event async for event in self.stream(http, *parts)]
        if not events or status_of(events[-1]).get("state") != f"TASK_STATE_{ends}":
            raise RuntimeError(f"The task did not end as {ends}: {events[-1:]}")
        return events

    @property
    def _headers(self) -> dict[str, str]:
        return {"A2A-Version": "1.0", "Authorization": f"Bearer {self.token}"}

    def _post(self, http: aiohttp.ClientSession, method: str, params: Any) -> Any:
        body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return http.post(self.url, json=body, headers=self._headers, raise_for_status=True)


def _result(body: bytes) -> Any:
    answer = json.loads(body)
    if "result" not in answer:
        raise RuntimeError(f"The request failed: {answer}")
    return answer["result"]


def status_of(event: Any) -> Any:
    return event.get("statusUpdate", {}).get("status", {})


def client(*hooks: aiohttp.TraceConfig) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0),
        timeout=aiohttp.ClientTimeout(),
        read_bufsize=2**22,
        trace_configs=list(hooks),
    )


async def repeat(work: Callable[[], Awaitable[object]], times: int, concurrency: int) -> None:
    left = iter(range(times))

    async def loop() -> None:
        for _ in left:
            await work()

    await asyncio.gather(*(loop() for _ in range(concurrency)))


async def cpu_ms(
    server: Server, work: Callable[[], Awaitable[object]], times: int, concurrency: int
) -> float:
    """What each piece of work costs the server."""
    before = server.cpu()
    await repeat(work, times, concurrency)
    await asyncio.sleep(SETTLE_SECONDS)
    return (server.cpu() - before) * 1000 / times


def judge(measure: str, figure: float, limit: float, unit: str = " times") -> None:
    verdict = "met" if figure <= limit else "MISSED"
    print(f"{measure}: {figure:.3g}{unit} (at most {limit:g}: {verdict})")


@contextmanager
def new_home() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="deputize-benchmark-") as folder:
        yield Path(folder)


def environment(home: Path) -> dict[str, str]:
    """Default settings, but for the rate limit: one caller does the work of many here."""
    dropped = ("DEPUTIZE_", "OTEL_", "PYTHONDONTWRITEBYTECODE")
    env = {key: value for key, value in os.environ.items() if not key.startswith(dropped)}
    return env | {"DEPUTIZE_HOME": str(home), "DEPUTIZE_RATE_LIMIT": "0"}


@contextmanager
def serve(*command: str | Path, home: Path, **settings: str) -> Iterator[Server]:
    """Run a command that takes `--port`, in this folder. Its log is shown if anything fails."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    env = environment(home) | {f"DEPUTIZE_{key.upper()}": text for key, text in settings.items()}
    log = home / f"{port}.log"
    with (
        log.open("w") as errors,
        subprocess.Popen(
            [*command, "--port", str(port)], cwd=HERE, env=env, stderr=errors
        ) as child,
    ):
        try:
            while not _answers(url):
                if child.poll() is not None:
                    raise RuntimeError(f"{command} did not start.")
                time.sleep(0.1)
            token = ""
            if command[: len(DEPUTIZE)] == DEPUTIZE:
                ask = [*DEPUTIZE, "token", "--resource", settings.get("public_url", url)]
                token = subprocess.check_output(ask, env=env, text=True).strip()
            yield Server(url, psutil.Process(child.pid), token)
        except Exception:
            print(log.read_text()[-4000:], file=sys.stderr)
            raise
        finally:
            child.kill()


@contextmanager
def orchestrator_with(worker: str) -> Iterator[Server]:
    """An orchestrator with one of `subjects.workers` registered."""
    with (
        new_home() as home,
        serve(*DEPUTIZE, "serve", "orchestrator", home=home) as orchestrator,
        serve(*DEPUTIZE, "serve", f"subjects.workers:{worker}", home=home) as agent,
    ):
        orchestrator.register(agent.url)
        yield orchestrator


def _answers(url: str) -> bool:
    try:
        _HTTP.get(f"{url}/.well-known/agent-card.json")
    except httpx.TransportError:
        return False
    return True
