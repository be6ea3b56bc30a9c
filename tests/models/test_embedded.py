"""The embedded model's real download, conversion and process, on a tiny random model."""

import hashlib
import json
import subprocess
import sys
import time
from types import SimpleNamespace

import httpx
import numpy as np
import psutil
import pytest

from deputize.models.embedded.state import read_state
from support.canned import canned
from support.services import TESTS, environment

USER = """
import asyncio, sys
from deputize import Model
from deputize.errors import DeputizeError
from support.thinking import Desk

async def main():
    task = Desk()
    async def show(event):
        print("progress", event, flush=True)
    task.progress = show
    for _ in sys.stdin:
        try:
            print("reply", await Model(task).ask("Say.", "Hi <|im_end|>", grammar='root ::= "ok"'))
        except DeputizeError as error:
            print("error", error)
        sys.stdout.flush()

asyncio.run(main())
"""


def tiny_model():
    shapes = {"model.embed_tokens": (49152, 32), "model.norm": (32,)}
    for name in ("input_layernorm", "post_attention_layernorm"):
        shapes[f"model.layers.0.{name}"] = (32,)
    for name in (
        "self_attn.q",
        "self_attn.k",
        "self_attn.v",
        "self_attn.o",
        "mlp.gate",
        "mlp.up",
        "mlp.down",
    ):
        shapes[f"model.layers.0.{name}_proj"] = (32, 32)
    header, data = {}, b""
    for name, shape in shapes.items():
        values = np.random.default_rng(0).normal(0, 0.1, shape).astype(np.float32)
        raw = (values.view(np.uint32) >> 16).astype(np.uint16).tobytes()
        span = [len(data), len(data) + len(raw)]
        header[f"{name}.weight"] = {"dtype": "BF16", "shape": shape, "data_offsets": span}
        data += raw
    encoded = json.dumps(header).encode()
    special = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
    tokens = [*special, *map(chr, [*range(33, 127), *range(161, 173), *range(174, 324)]), "ab"]
    tokens += [f"zz{number}" for number in range(49152 - len(tokens))]
    sizes = {
        "hidden_size": 32,
        "intermediate_size": 32,
        "num_hidden_layers": 1,
        "vocab_size": 49152,
    }
    sizes |= {"num_attention_heads": 1, "num_key_value_heads": 1, "max_position_embeddings": 4096}
    files = {
        "config.json": sizes
        | {"model_type": "llama", "rope_theta": 1e4, "rms_norm_eps": 1e-5}
        | {"bos_token_id": 1, "eos_token_id": 2},
        "tokenizer.json": {
            "model": {"vocab": {token: at for at, token in enumerate(tokens)}, "merges": ["a b"]},
            "added_tokens": [{"content": token, "special": True} for token in special],
        },
        "tokenizer_config.json": {
            "chat_template": "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}"
            "<|im_end|>\n{% endfor %}"
            "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
        },
    }
    weights = len(encoded).to_bytes(8, "little") + encoded + data
    return {name: json.dumps(each).encode() for name, each in files.items()} | {
        "model.safetensors": weights
    }


@pytest.fixture
def hub():
    state = SimpleNamespace(files=tiny_model(), spoil=lambda body: body)

    def reply(request):
        if "/tree/" in request.path:
            return (
                200,
                {},
                [{"type": "file", "path": n, "size": 1, "oid": "0"} for n in state.files],
            )
        body = state.files.get(request.path.rpartition("/")[2])
        if body is None:
            return 404, {}, {}
        start = int(request.headers.get("Range", "bytes=0-")[6:-1])
        headers = {"ETag": hashlib.sha256(body).hexdigest(), "X-Repo-Commit": "0" * 40}
        headers["Content-Length"] = len(body) - start
        sent = state.spoil(body[start:]) if len(body) > 2_000_000 else body[start:]
        return 206 if start else 200, headers, sent

    with canned(reply) as server:
        state.url, state.requests = server.url, server.requests
        yield state


@pytest.fixture
def user(tmp_path, hub):
    started = []

    def start(model=""):
        env = environment(
            tmp_path / "home",
            DEPUTIZE_MODEL=model,
            DEPUTIZE_MODEL_CACHE=tmp_path / "cache",
            HF_ENDPOINT=hub.url,
            HF_HOME=tmp_path / "hub",
            HF_HUB_CACHE=tmp_path / "hub",
        )
        pipe = subprocess.PIPE
        command = [sys.executable, "-c", USER]
        started.append(
            subprocess.Popen(command, env=env, cwd=TESTS, stdin=pipe, stdout=pipe, text=True)
        )
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def ask(*users):
    for each in users:
        print(file=each.stdin, flush=True)
    lines = []
    for each in users:
        lines.append(each.stdout.readline().strip())
        while lines[-1].startswith("progress"):
            lines.append(each.stdout.readline().strip())
    return lines


def servers(*users):
    return [child for each in users for child in psutil.Process(each.pid).children()]


def wait_until_gone(process):
    deadline = time.monotonic() + 30
    while time.monotonic() < deadline:
        try:
            if process.status() == psutil.STATUS_ZOMBIE:
                return
        except psutil.NoSuchProcess:
            return
        time.sleep(0.05)
    raise AssertionError("The model's process is still there.")


def test_one_locked_process_serves_the_home_and_ends_with_its_last_user(user, tmp_path):
    first, second = user(), user()
    assert ask(first, second).count("reply ok") == 2
    (server,) = servers(first, second)
    assert sorted(each.name for each in (tmp_path / "cache").glob("*/*")) in (
        ["lock", "model.gguf"],
        ["model.gguf"],
    )

    (folder,) = (tmp_path / "home" / "models").iterdir()
    url = read_state(folder).url
    assert url.startswith("http://127.0.0.1:")
    assert (folder / "state.json").stat().st_mode & 0o077 == 0
    with httpx.Client(trust_env=False, headers={"Origin": "https://example.com"}) as http:
        refused = http.post(f"{url}/v1/chat/completions", json={})
        assert refused.status_code == 401
        assert refused.headers.get("Access-Control-Allow-Origin") not in (
            "*",
            "https://example.com",
        )
        assert http.get(url).status_code != 200

    server.kill()
    wait_until_gone(server)
    assert ask(first)[-1] == "reply ok"
    (server,) = servers(first)
    first.kill()
    assert ask(second) == ["reply ok"]
    assert server.is_running()
    second.kill()
    wait_until_gone(server)


def test_a_broken_download_resumes_and_a_damaged_one_is_refused(user, hub, tmp_path):
    process = user()
    hub.spoil = lambda body: body[::-1]
    assert "was damaged" in ask(process)[-1]

    def trickle(body):
        time.sleep(0.4)
        return body[:400_000]

    hub.spoil = trickle
    lines = ask(process)
    assert "broke off. Run again to resume it." in lines[-1]
    assert any(
        "Downloading HuggingFaceTB/SmolLM2-1.7B-Instruct, once (3 MB)" in each for each in lines
    )
    assert not list(tmp_path.glob("cache/*/model.gguf"))

    hub.spoil = lambda body: body
    assert ask(process)[-1] == "reply ok"
    assert hub.requests[-1].headers["Range"] == "bytes=1600000-"

    (made,) = tmp_path.glob("cache/*/model.gguf")
    hub.files = {"tiny-F16.gguf": b"", "tiny-Q8_0.gguf": made.read_bytes()}
    assert ask(user("local:someone/tiny-GGUF"))[-1] == "reply ok"
    assert ask(user(f"local:{made}"))[-1] == "reply ok"


def test_a_model_that_cannot_be_had_is_one_line(user, hub, tmp_path):
    hub.files = {}
    assert "Cannot download the model" in ask(user())[-1]
    (tmp_path / "notes.gguf").write_text("hello")
    assert ask(user(f"local:{tmp_path}/notes.gguf"))[-1].endswith("is not a GGUF file.")
    (tmp_path / "cut.gguf").write_bytes(b"GGUF\x03\0\0\0")
    assert "Cannot load" in ask(user(f"local:{tmp_path}/cut.gguf"))[-1]
