"""llama.cpp's real server, with a real model, behind DEPUTIZE_MODEL_URL."""

import subprocess
import sys

import pytest

from deputize import Model, tool
from deputize.models.embedded import server, weights
from support.services import TESTS
from support.thinking import new_task, think


@pytest.fixture
def url():
    file = weights.obtain(weights.EMBEDDED, weights.default_cache(), lambda _: None)
    command = [sys.executable, "-m", "support.llama_server", file, str(server._threads())]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, cwd=TESTS, stdin=pipe, stdout=pipe, text=True) as process:
        try:
            yield next(line.strip() for line in process.stdout if line.startswith("http://"))
        finally:
            process.kill()


@pytest.mark.embedded_model
@pytest.mark.timeout(1800)
async def test_a_real_model_calls_a_tool_natively_in_a_stream(url, monkeypatch):
    asked = []

    def stock(item: str) -> int:
        """Count an item in stock."""
        asked.append(item)
        return 731

    monkeypatch.setenv("DEPUTIZE_MODEL_URL", f"{url}/v1")
    task = new_task("How many bolts are in stock?", model="smollm3")
    model = Model(task, {"temperature": 0, "max_tokens": 48})
    tools = [tool(stock, effect="read-only")]
    assert "731" in await think(task, model, tools=tools, instructions="", stream=True)
    assert len(asked) == 1 and "bolt" in asked[0]
    assert model.context == 2048
    assert task.usage.model_calls == 2 and task.usage.cached_tokens > 0
