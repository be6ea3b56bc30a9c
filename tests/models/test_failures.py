"""A failure keeps its cause."""

import ssl
import subprocess

import pytest

from deputize.errors import ModelError
from support.canned import canned
from support.programs import require
from support.providers import chat, in_turn, refusal
from support.thinking import new_task, think

PAGE = b"<html><style>p {color: red}</style><p>Blocked by the company's firewall</p></html>"
UPSTREAM = {"message": "Provider returned error", "metadata": {"raw": "No capacity"}}


def ask(url):
    return think(new_task("Hi", model="served", model_url=url, model_retries=0))


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (refusal(403, "Country not supported"), r"\(HTTP 403\): Country not supported\.$"),
        (
            (403, {"Content-Type": "text/html"}, PAGE),
            r"403\): Blocked by the company's firewall\.$",
        ),
        ({"error": UPSTREAM | {"code": 502}}, "502.: Provider returned error: No capacity"),
        ({"choices": [{"error": UPSTREAM | {"code": 429}}]}, "rate limited.*No capacity"),
        ({"error": {"message": "Add credits", "code": 402}}, "out of quota: Add credits"),
        ({"error": "Unexpected endpoint or method"}, "Unexpected endpoint or method"),
        (refusal(401, "IP not authorized"), r"It said: IP not authorized\.$"),
        (refusal(401, "Incorrect API key: sk-ab***yz"), r"Check DEPUTIZE_MODEL_KEY\.$"),
        (refusal(400, "The maximum context length is 8192"), "too long.*8192"),
        ((200, {"Content-Type": "text/html"}, PAGE), r"reply: Blocked by the company's firewall"),
        (refusal(404, "Not found"), "usually ends in /v1"),
        (chat("<think>So the verdict is", finish="length"), "output limit"),
    ],
)
async def test_the_server_s_own_words_are_kept(reply, said):
    with in_turn(reply) as server, pytest.raises(ModelError, match=said):
        await ask(server.url)


async def test_an_overload_inside_a_200_is_retried():
    with in_turn({"error": {"message": "Busy", "code": 503}}, chat("Hi")) as server:
        assert await think(new_task("Hi", model="served", model_url=server.url)) == "Hi"


async def test_a_tls_failure_says_which_and_the_advice_mends_it(tmp_path, monkeypatch):
    require("openssl")
    pem = tmp_path / "own.pem"
    options = "req -x509 -newkey ed25519 -nodes -subj /CN=own -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        ["openssl", *options.split(), "-keyout", pem, "-out", pem], check=True, capture_output=True
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem)
    with in_turn(chat("Hi")) as plain, pytest.raises(ModelError, match="failed at TLS"):
        await ask(plain.url.replace("http:", "https:"))
    with canned(lambda _: (200, {}, chat("Hi")), tls=tls) as server:
        with pytest.raises(
            ModelError, match=r"not trusted: self.signed certificate.*SSL_CERT_FILE"
        ):
            await ask(server.url)
        monkeypatch.setenv("SSL_CERT_FILE", str(pem))
        assert await ask(f"{server.url}/v1") == "Hi"
