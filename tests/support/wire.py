"""A bare JSON-RPC client, for tests that look at the wire itself."""

import asyncio
import json
import time
import uuid

import httpx


class RpcError(Exception):
    def __init__(self, error):
        super().__init__(f"{error['code']}: {error['message']}")
        self.code, self.message = error["code"], error["message"]


def message(*parts, **fields):
    """A string is a text part, and a dict is a part as it stands."""
    parts = [{"text": part} if isinstance(part, str) else part for part in parts]
    return {"messageId": str(uuid.uuid4()), "role": "ROLE_USER", "parts": parts, **fields}


def state(task):
    return task["status"]["state"].removeprefix("TASK_STATE_").lower().replace("_", "-")


def artifact(task, name="answer"):
    [found] = [each for each in task.get("artifacts", []) if each["artifactId"] == name]
    return found["parts"]


def text(task, name="answer"):
    return "".join(part.get("text", "") for part in artifact(task, name))


def reason(task):
    return task["status"]["message"]["parts"][0]["text"]


def questions(task):
    return task["status"]["message"]["parts"][1]["data"]["questions"]


def progress(task, kind=None):
    """The progress events in a task's history, oldest first."""
    messages = [*task.get("history", []), task["status"].get("message", {})]
    data = [part.get("data") for each in messages for part in each.get("parts", [])]
    events = [each["progress"] for each in data if isinstance(each, dict) and "progress" in each]
    return [event for event in events if kind in (None, event["kind"])]


async def eventually(check, seconds=60):
    """Wait for a function, plain or async, to return something true."""
    deadline = time.monotonic() + seconds
    while True:
        result = check()
        result = await result if asyncio.iscoroutine(result) else result
        if result:
            return result
        assert time.monotonic() < deadline, "it never happened"
        await asyncio.sleep(0.02)


class Rpc:
    def __init__(self, url, *, token=None, headers=None):
        headers = {"A2A-Version": "1.0"} | (headers or {})
        if token:
            headers["Authorization"] = f"Bearer {token}"
        # No connection is kept, so that a restarted server is simply there again.
        self.http = httpx.AsyncClient(
            base_url=url,
            headers=headers,
            timeout=90,
            trust_env=False,
            verify=False,
            limits=httpx.Limits(max_keepalive_connections=0, max_connections=None),
        )

    async def call(self, method, **params):
        response = await self.http.post("/", json=_request(method, params))
        response.raise_for_status()
        return _result(response.json())

    async def stream(self, method, **params):
        async with self.http.stream("POST", "/", json=_request(method, params)) as response:
            response.raise_for_status()
            if "event-stream" not in response.headers["content-type"]:
                _result(json.loads(await response.aread()))
                raise AssertionError("the answer is neither a stream nor an error")
            async for line in response.aiter_lines():
                if line.startswith("data:"):
                    yield _result(json.loads(line[5:]))

    async def send(self, *parts, wait=True, **fields):
        configuration = {"returnImmediately": not wait}
        sent = message(*parts, **fields)
        return (await self.call("SendMessage", message=sent, configuration=configuration))["task"]

    async def start(self, *parts, **fields):
        return (await self.send(*parts, wait=False, **fields))["id"]

    async def get(self, task_id):
        return await self.call("GetTask", id=task_id)

    async def until(self, task_id, *states):
        """Wait for one of the states, by default any in which nothing is running."""
        resting = ("completed", "failed", "canceled", "rejected", "input-required", "auth-required")

        async def reached():
            task = await self.get(task_id)
            if state(task) in (states or resting):
                return task
            assert state(task) not in resting[:4], task["status"]
            return None

        return await eventually(reached)


def _request(method, params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def _result(answer):
    if "error" in answer:
        raise RpcError(answer["error"])
    return answer["result"]
