"""The embedded model's real download, conversion and process, on a tiny random model."""

import asyncio
import errno
import hashlib
import json
import shutil
import subprocess
import sys
import threading
import time
from types import SimpleNamespace
from urllib.parse import unquote

import gguf
import httpx
import huggingface_hub
import numpy as np
import psutil
import pytest

from deputize.errors import ConfigError, ModelError
from deputize.models.embedded.launch import Launcher
from deputize.models.embedded.state import State, read_state, write_state
from deputize.models.embedded.weights import EMBEDDED, obtain
from support.canned import canned
from support.services import TESTS, environment

SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
PUBLISHED = "ggml-org/SmolLM3-3B-GGUF"
GGUF = b"GGUF" + bytes(3000)
TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)

USER = """
import asyncio, sys
from deputize import Model
from deputize.errors import DeputizeError
from deputize.models.messages import Message, Request
from deputize.models.sources import open_backend
from support.thinking import new_task, reported

async def main():
    for _ in sys.stdin:
        task = new_task("Hi")
        try:
            reply = await Model(task).ask("Say.", "Hi <|im_end|>", grammar='root ::= "ok"')
            said = f"reply {reply}"
            heard = []
            async def hear(text): heard.append(text)
            asked = Request(messages=[Message(role="user", text="Hi")], grammar='root ::= "xyz"')
            backend = open_backend(None, task.settings)
            whole = await backend.complete(asked, task.progress)
            streamed = await backend.complete(asked.model_copy(update={"on_text": hear}), None)
            assert heard == ["x", "xy", "xyz"], heard
            assert (streamed.text, streamed.usage.tokens) == (whole.text, whole.usage.tokens)
        except DeputizeError as error:
            said = f"error {error}"
        print(*(f"progress {each}" for each in await reported(task)), said, sep="\\n", flush=True)

asyncio.run(main())
"""


def safetensors(shapes):
    header, data = {}, b""
    for name, shape in shapes.items():
        values = np.random.default_rng(0).normal(0, 0.1, shape).astype(np.float32)
        raw = (values.view(np.uint32) >> 16).astype(np.uint16).tobytes()
        span = [len(data), len(data) + len(raw)]
        header[f"model.{name}.weight"] = {"dtype": "BF16", "shape": shape, "data_offsets": span}
        data += raw
    encoded = json.dumps(header).encode()
    return len(encoded).to_bytes(8, "little") + encoded + data


def tiny_model(model_type):
    """A repository's files, laid out as SmolLM2's (`llama`) or as SmolLM3's."""
    words = {"llama": 49152, "smollm3": 128256}[model_type]
    ends = {"embed_tokens": (words, 32), "norm": (32,)}
    layer = {f"layers.0.{name}_layernorm": (32,) for name in ("input", "post_attention")}
    layer |= {f"layers.0.self_attn.{name}_proj": (32, 32) for name in "qkvo"}
    layer |= {f"layers.0.mlp.{name}_proj": (32, 32) for name in ("gate", "up", "down")}
    special = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
    tokens = [*special, *map(chr, [*range(33, 127), *range(161, 173), *range(174, 324)]), "ab"]
    tokens += [f"zz{number}" for number in range(words - len(tokens))]
    config = {"model_type": model_type, "vocab_size": words, "bos_token_id": 1, "eos_token_id": 2}
    config |= {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1}
    config |= {"num_attention_heads": 1, "num_key_value_heads": 1, "rope_theta": 1e4}
    config |= {"max_position_embeddings": 4096, "rms_norm_eps": 1e-5}
    vocabulary = {token: at for at, token in enumerate(tokens)}
    added = [{"id": at, "content": token, "special": True} for at, token in enumerate(special)]
    if model_type == "llama":
        merges = ["a b"]
        files = {
            "tokenizer_config.json": json.dumps({"chat_template": TEMPLATE}).encode(),
            "model.safetensors": safetensors(ends | layer),
        }
    else:
        merges = [["a", "b"]]
        vocabulary = {token: at for token, at in vocabulary.items() if token not in special}
        files = {
            "chat_template.jinja": TEMPLATE.encode(),
            "model-00001-of-00002.safetensors": safetensors(ends),
            "model-00002-of-00002.safetensors": safetensors(layer),
        }
    tokenizer = {"model": {"vocab": vocabulary, "merges": merges}, "added_tokens": added}
    described = {"config.json": config, "tokenizer.json": tokenizer}
    return files | {name: json.dumps(each).encode() for name, each in described.items()}


@pytest.fixture
def hub():
    """Its `repositories` hold each one's files, or the status that it answers with."""
    state = SimpleNamespace(repositories={}, spoil=lambda body: body)

    def reply(request):
        path = request.path.removeprefix("/api/models").split("/")
        files = state.repositories.get("/".join(path[1:3]), 404)
        if isinstance(files, int):
            return files, {}, {}
        if path[3] == "tree":
            return 200, {}, [{"type": "file", "path": n, "size": 1, "oid": "0"} for n in files]
        if (body := files.get(unquote("/".join(path[5:])))) is None:
            return 404, {}, {}
        start = int(request.headers.get("Range", "bytes=0-")[6:-1])
        headers = {"ETag": hashlib.sha256(body).hexdigest(), "X-Repo-Commit": "0" * 40}
        headers["Content-Length"] = len(body) - start
        return 206 if start else 200, headers, state.spoil(body[start:])

    with canned(reply) as server:
        state.url, state.requests = server.url, server.requests
        yield state


@pytest.fixture
def fetch(hub, tmp_path, monkeypatch):
    """Obtain a model in this process. `fetch.shown` is its progress."""
    template = hub.url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", hub.url)
    monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setattr("huggingface_hub.hf_api.api.endpoint", hub.url)

    def run(source=EMBEDDED):
        run.shown = []
        return obtain(source, tmp_path / "cache", run.shown.append)

    yield run
    huggingface_hub.close_session()


def kept(tmp_path):
    return [each.name for each in tmp_path.glob("cache/*/*") if each.name != "lock"]


def test_the_published_file_is_preferred_and_fetched_once(fetch, hub, tmp_path):
    hub.repositories = {PUBLISHED: {"SmolLM3-Q4_K_M.gguf": GGUF}, EMBEDDED: {"config.json": b"{}"}}
    assert fetch().read_bytes() == GGUF
    last = fetch.shown[-1]
    assert last.text == f"Downloading {PUBLISHED}, once: SmolLM3-Q4_K_M.gguf (3.0 kB)"
    assert (fetch.shown[0].done, last.done, last.total) == (0, 3004, 3004)
    assert not any(EMBEDDED + "/" in each.path for each in hub.requests)
    assert kept(tmp_path) == ["model.gguf"]
    hub.requests.clear()
    assert (fetch().read_bytes(), hub.requests) == (GGUF, [])


@pytest.mark.parametrize(
    ("source", "model_type", "bits"), [(EMBEDDED, "smollm3", "Q4_0"), (SMOLLM2, "llama", "Q8_0")]
)
def test_safetensors_are_converted_and_the_result_runs(
    fetch, user, hub, tmp_path, source, model_type, bits
):
    hub.repositories = {PUBLISHED: 403, source: tiny_model(model_type)}
    made = fetch(source)
    last = fetch.shown[-1]
    assert (last.text, last.done) == (f"Converting {source}, once", last.total)
    assert kept(tmp_path) == ["model.gguf"]
    with made.open("rb") as file:
        head = file.read(1000)
    file_type = gguf.LlamaFileType[f"MOSTLY_{bits}"]
    assert model_type.encode() in head
    assert b"general.file_type\x04\0\0\0" + bytes([file_type]) in head
    assert ask(user(f"local:{made}"))[-1] == "reply ok"


@pytest.mark.parametrize(
    ("source", "chosen"),
    [("a/b", b"four"), ("a/b:Q8_0", b"eight"), ("a/b/x-F16.gguf", b"sixteen")],
)
def test_a_repository_s_file_is_chosen_by_its_name(fetch, hub, source, chosen):
    files = {"x-F16.gguf": b"sixteen", "x-Q4_K_M.gguf": b"four", "x-Q8_0.gguf": b"eight"}
    hub.repositories = {"a/b": files | {"mmproj-Q4_K_M.gguf": b"eyes"}}
    assert fetch(source).read_bytes() == chosen


@pytest.mark.parametrize(
    ("source", "without", "chosen"),
    [
        ("a/b", "", "Q4_K_M"),
        ("a/b", "Q4_K_M", "Q6_K"),
        ("a/b:F16", "", "F16"),
        ("a/b/Q6_K/x-Q6_K-00002-of-00002.gguf", "", "Q6_K"),
    ],
)
def test_a_split_model_is_chosen_like_any_other_and_fetched_whole(
    fetch, hub, source, without, chosen
):
    files = {f"x-{name}.gguf": b"poor" for name in ("IQ1_M", "Q2_K")}
    for name in {"BF16", "F16", "Q4_K_M", "Q6_K", "Q6_K_L"} - {without}:
        files |= {f"{name}/x-{name}-0000{n}-of-00002.gguf": f"{name} {n}".encode() for n in (1, 2)}
    hub.repositories = {"a/b": files}
    first = fetch(source)
    assert (first.name, first.read_text()) == ("model-00001-of-00002.gguf", f"{chosen} 1")
    assert first.with_name("model-00002-of-00002.gguf").read_text() == f"{chosen} 2"
    hub.requests.clear()
    assert (fetch(source), hub.requests) == (first, [])


def test_a_damaged_download_is_refused_and_fetched_again(fetch, hub, tmp_path):
    hub.repositories = {PUBLISHED: {"SmolLM3-Q4_K_M.gguf": GGUF}}
    hub.spoil = lambda body: body[::-1]
    with pytest.raises(ModelError, match="was damaged"):
        fetch()
    assert not list(tmp_path.rglob("*.gguf"))
    hub.spoil = lambda body: body
    assert fetch().read_bytes() == GGUF


def test_a_hub_that_is_down_does_not_start_the_larger_download(fetch, hub):
    hub.repositories = {PUBLISHED: 503, EMBEDDED: {"config.json": b"{}"}}
    with pytest.raises(ModelError, match=f"{PUBLISHED}: the hub answered HTTP 503"):
        fetch()
    assert not any(EMBEDDED + "/" in each.path for each in hub.requests)


def test_a_connection_that_breaks_is_one_line(fetch, hub, tmp_path, monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda _: None)
    hub.repositories = {PUBLISHED: {"SmolLM3-Q4_K_M.gguf": GGUF}}
    hub.spoil = lambda body: b""
    with pytest.raises(ModelError, match=r"\A.*the connection to the hub failed.*--model\.\Z"):
        fetch()
    assert not list(tmp_path.rglob("*.gguf"))


@pytest.mark.parametrize("known", [True, False], ids=["beforehand", "on the way"])
def test_a_full_disk_is_one_line(fetch, hub, monkeypatch, known):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    hub.repositories = {PUBLISHED: {"SmolLM3-Q4_K_M.gguf": GGUF}}
    if known:
        monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=100))
    else:
        monkeypatch.setattr("huggingface_hub.file_download.http_get", full)
    reason = "there is no room for 3.0 kB" if known else "No space left on device"
    with pytest.raises(ModelError, match=rf"\ACannot keep the model in .*: {reason}\. Free.*\Z"):
        fetch()


@pytest.mark.parametrize(
    ("source", "files", "said"),
    [
        ("a/b", {"config.json": b'{"model_type": "qwen3"}'}, "only SmolLM2 and SmolLM3"),
        ("a/b", {"config.json": b"<html>Sign in</html>"}, "Cannot convert a/b"),
        ("a/b:Q2_K", {"x-Q8_0.gguf": GGUF}, "no Q2_K file. Its GGUF files: x-Q8_0.gguf"),
    ],
)
def test_a_repository_without_the_model_says_what_it_lacks(fetch, hub, source, files, said):
    hub.repositories = {"a/b": files}
    with pytest.raises((ConfigError, ModelError), match=said):
        fetch(source)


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


def test_one_locked_process_serves_the_home_and_ends_with_its_last_user(user, hub, tmp_path):
    hub.repositories = {SMOLLM2: tiny_model("llama")}
    first, second = user(f"local:{SMOLLM2}"), user(f"local:{SMOLLM2}")
    lines = ask(first, second)
    assert lines.count("reply ok") == 2
    assert any(each.startswith("progress Loading the model") for each in lines)
    (server,) = servers(first, second)
    assert kept(tmp_path) == ["model.gguf"]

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


def test_a_model_that_cannot_be_had_is_one_line(user, tmp_path):
    assert "Cannot download the model" in ask(user())[-1]
    (tmp_path / "notes.gguf").write_text("hello")
    assert ask(user(f"local:{tmp_path}/notes.gguf"))[-1].endswith("is not a GGUF file.")
    (tmp_path / "cut.gguf").write_bytes(b"GGUF\x03\0\0\0")
    assert "Cannot load" in ask(user(f"local:{tmp_path}/cut.gguf"))[-1]


async def test_nobody_is_given_the_last_servers_address_while_another_user_starts_one(
    tmp_path, monkeypatch
):
    write_state(tmp_path, State(url="http://gone.invalid", key="old"))
    (tmp_path / "notes.gguf").write_text("hello")
    starting = threading.Event()

    def write_late(folder, state):
        starting.set()
        time.sleep(0.5)
        write_state(folder, state)

    async def report(_):
        pass

    def use():
        arguments = [str(tmp_path / "notes.gguf"), str(tmp_path), "512"]
        with pytest.raises(ModelError, match="is not a GGUF file"):
            asyncio.run(Launcher(tmp_path, arguments).ready(report))

    monkeypatch.setattr("deputize.models.embedded.launch.write_state", write_late)
    first = asyncio.create_task(asyncio.to_thread(use))
    await asyncio.to_thread(starting.wait)
    await asyncio.gather(first, asyncio.to_thread(use))
