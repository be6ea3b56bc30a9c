"""Our client against real servers, on every binding and version that each has."""

from contextlib import aclosing

import httpx
import pytest
from a2a.types import a2a_pb2 as pb

from deputize.protocol import File, data_of, files_of, text_of
from deputize.remote.cards import trust
from deputize.remote.cards.finding import find_card
from deputize.remote.cards.reading import read_card
from deputize.remote.credentials import HopTokens
from deputize.remote.errors import CardError, CredentialError, TaskLostError
from deputize.remote.outbound import Outbound
from deputize.remote.peer import Peer
from deputize.remote.tracker import Failed, Started, Waiting
from deputize.settings import Settings
from support.delegating import collect, message, outcome, progress
from support.tokens import Keys

OURS = [
    f"ours {binding} {v}" for binding in ("JSONRPC", "HTTP+JSON", "GRPC") for v in ("1.0", "0.3")
]
THEIRS = ["js JSONRPC 1.0", "js HTTP+JSON 1.0", "sdk03 JSONRPC 0.3", "sdk03 HTTP+JSON 0.3"]
POLLED = ["js JSONRPC 1.0 polled", "sdk03 JSONRPC 0.3 polled", "fasta2a JSONRPC 1.0 polled"]
ALL = [*OURS, *THEIRS, "fasta2a JSONRPC 1.0", *POLLED]


@pytest.fixture
async def outbound():
    async with aclosing(Outbound(Settings())) as made:
        yield made


@pytest.fixture
def connect(request, outbound):
    async def connect(kind, tokens=None):
        name, binding, version, *polled = kind.split()
        url, auth = request.getfixturevalue(name), None
        if name == "ours":
            good, url = Keys(url.home).token(url.url), url.url

            async def mint(fresh):
                return (tokens or [None, None])[fresh] or good

            auth = HopTokens(mint)
        elif (name, binding) == ("sdk03", "HTTP+JSON"):
            url += "/rest"
        card = read_card((await find_card(url, outbound)).document).card
        listed = list(card.supported_interfaces)
        [chosen] = [
            i for i in listed if (i.protocol_binding, i.protocol_version) == (binding, version)
        ]
        del card.supported_interfaces[:]
        card.supported_interfaces.append(chosen)
        card.capabilities.streaming = not polled
        return Peer(card, outbound, auth=auth, name=name)

    return connect


@pytest.mark.parametrize("kind", ALL)
async def test_text_files_data_questions_and_failures(connect, kind):
    peer = await connect(kind)
    file = File("a.bin", b"\x00\xff", "text/plain")
    updates = await collect(peer.send(message("héllo", file, {"n": [1, "two"]})))
    done = updates[-1]
    assert isinstance(updates[0], Started)
    assert done.text == f"{peer.name}(héllo)"
    assert [each.content for each in files_of(done.output)] == [file.content]
    assert data_of(done.output) == [{"n": [1, "two"]}]
    if peer.name != "fasta2a":
        assert progress(updates) == ["on it"]

    asked = await outcome(peer, "ask")
    assert isinstance(asked, Waiting)
    assert text_of(asked.task.status.message.parts) == "Which?"
    replied = await outcome(peer, "blue", task_id=asked.task.id, context_id=asked.task.context_id)
    assert replied.text == f"{peer.name}(blue)"

    failed = await outcome(peer, "fail")
    assert isinstance(failed, Failed)
    assert failed.reason.endswith("out of coffee")
    with pytest.raises(TaskLostError):
        await peer.get("no-such-task")


@pytest.mark.parametrize("kind", [*OURS[::3], *THEIRS, "fasta2a JSONRPC 1.0"])
async def test_reattaching(connect, kind):
    peer = await connect(kind)
    async with aclosing(peer.send(message("slow"))) as updates:
        started = await anext(updates)
    for _ in ("while it runs", "after it has ended"):
        assert (await collect(peer.follow(started.task_id)))[-1].text == f"{peer.name}(slow)"


@pytest.mark.parametrize("kind", [*OURS, *THEIRS])
async def test_cancelling(connect, kind):
    peer = await connect(kind)
    async with aclosing(peer.send(message("wait"))) as updates:
        started = await anext(updates)
        await anext(updates)
        assert (await peer.cancel(started.task_id)).status.state == pb.TASK_STATE_CANCELED
    assert isinstance((await collect(peer.follow(started.task_id)))[-1], Failed)


@pytest.mark.parametrize("kind", [*OURS[::2], *THEIRS[:2]])
async def test_finding_a_message(connect, kind):
    peer, sent = await connect(kind), message()
    task = (await collect(peer.send(sent)))[-1].task
    assert (await peer.find(sent.message_id)).id == task.id


@pytest.mark.parametrize("kind", OURS[::2])
async def test_a_refused_token_is_replaced_once(connect, kind):
    assert (await outcome(await connect(kind, ["old", None]))).text == "ours(hello)"
    with pytest.raises(CredentialError, match="refused our credentials"):
        await outcome(await connect(kind, ["old", "bad"]))


@pytest.mark.parametrize("name", ["ours", "js", "sdk03"])
async def test_each_sdks_signature_is_verified(request, outbound, name):
    server = request.getfixturevalue(name)
    document = httpx.get(
        f"{getattr(server, 'url', server)}/.well-known/agent-card.json", trust_env=False
    ).json()
    keys = await trust.published_keys(document, outbound)
    assert read_card(trust.verify(document, keys).document).card.name == document["name"]
    with pytest.raises(CardError, match="signature is wrong"):
        trust.verify(document | {"description": "Does whatever you ask."}, keys)
