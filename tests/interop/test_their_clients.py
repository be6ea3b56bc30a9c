"""Other people's clients against `deputize serve`."""

import json
import os
import subprocess

import pytest

from support import peers
from support.tokens import Keys

CLIENTS = {"a2a-js": (peers.a2a_js, "js_client.mjs"), "0.3": (peers.a2a_sdk_03, "sdk03_client.py")}


@pytest.mark.parametrize("binding", ["JSONRPC", "HTTP+JSON"])
@pytest.mark.parametrize("client", CLIENTS)
def test_send_stream_input_required_and_cancel(ours, client, binding):
    install, script = CLIENTS[client]
    done = subprocess.run(
        [*install(script), ours.url, binding],
        env=os.environ | {"TOKEN": Keys(ours.home).token(ours.url)},
        capture_output=True,
        text=True,
        timeout=90,
    )
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    stream = seen.pop("stream")
    assert (stream[0], stream[-2:]) == ("task", ["ours(hello)", "completed"])
    assert "working" in stream
    assert seen == {
        "binding": binding,
        "send": ["completed", "ours(hello)"],
        "ask": ["input-required", "Which?"],
        "reply": ["completed", "ours(blue)"],
        "cancel": ["canceled", "canceled"],
    }
