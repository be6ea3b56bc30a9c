"""Short ways to drive a `Peer`."""

from a2a.types import a2a_pb2 as pb

from deputize.protocol import text_of, to_part
from deputize.remote.tracker import Progressed


def message(*contents, **fields):
    return pb.Message(parts=map(to_part, contents or ["hello"]), **fields)


async def collect(updates):
    return [update async for update in updates]


async def outcome(peer, *contents, patience=30, **fields):
    return (await collect(peer.send(message(*contents, **fields), patience=patience)))[-1]


def progress(updates):
    return [text_of(each.message.parts) for each in updates if isinstance(each, Progressed)]
