"""a2a-sdk's own client, on each binding and in each version."""

import uuid

import grpc
import httpx
import pytest
from a2a.client import A2ACardResolver, ClientConfig, ClientFactory
from a2a.types import a2a_pb2 as pb
from a2a.types import a2a_pb2_grpc
from a2a.utils.errors import TaskNotCancelableError, TaskNotFoundError

from support.stage import admin_token
from support.subject import Subject

INTERFACES = [(b, v) for v in ("1.0", "0.3") for b in ("JSONRPC", "HTTP+JSON", "GRPC")]


async def card_of(subject, http):
    return await A2ACardResolver(http, subject.url).get_agent_card()


async def connect(subject, http, interface, *, streaming):
    card = await card_of(subject, http)
    [chosen] = [
        i
        for i in card.supported_interfaces
        if (i.protocol_binding, i.protocol_version) == interface
    ]
    only = pb.AgentCard(
        name=card.name, capabilities=card.capabilities, supported_interfaces=[chosen]
    )
    config = ClientConfig(
        streaming=streaming,
        httpx_client=http,
        grpc_channel_factory=grpc.aio.insecure_channel,
        supported_protocol_bindings=[interface[0]],
    )
    return ClientFactory(config).create(only)


def request(text, **fields):
    parts = [pb.Part(text=text)]
    sent = pb.Message(message_id=str(uuid.uuid4()), role=pb.ROLE_USER, parts=parts, **fields)
    return pb.SendMessageRequest(message=sent)


@pytest.fixture
async def http():
    async with httpx.AsyncClient(trust_env=False, timeout=60) as client:
        yield client


@pytest.mark.parametrize("interface", INTERFACES, ids=" ".join)
async def test_send_and_input_required(agent, http, interface, tag):
    async with await connect(agent, http, interface, streaming=False) as client:
        [asked] = [event.task async for event in client.send_message(request(f"ask {tag}"))]
        assert asked.status.state == pb.TASK_STATE_INPUT_REQUIRED
        for reply in ("red", "big"):
            [last] = [
                event.task async for event in client.send_message(request(reply, task_id=asked.id))
            ]
        assert last.artifacts[0].parts[0].text == "red big 1"
        with pytest.raises(TaskNotFoundError):
            await client.get_task(pb.GetTaskRequest(id="nothing"))


@pytest.mark.parametrize("interface", INTERFACES, ids=" ".join)
async def test_stream_subscribe_and_cancel(agent, http, interface, tag):
    async with await connect(agent, http, interface, streaming=True) as client:
        stream = client.send_message(request(f"hold {tag}"))
        task = (await anext(stream)).task
        subscription = client.subscribe(pb.SubscribeToTaskRequest(id=task.id))
        assert (await anext(subscription)).task.id == task.id
        await agent.marked(f"{tag}.reached")
        await client.cancel_task(pb.CancelTaskRequest(id=task.id))
        for events in (stream, subscription):
            assert [e async for e in events][
                -1
            ].status_update.status.state == pb.TASK_STATE_CANCELED
        with pytest.raises(TaskNotCancelableError):
            await client.cancel_task(pb.CancelTaskRequest(id=task.id))


async def test_grpc_checks_the_token_and_the_version_as_http_does(tmp_path, http):
    with Subject(tmp_path, args=["--grpc-port", 0], DEPUTIZE_MAX_RUNNING_TASKS=1) as guarded:
        interfaces = (await card_of(guarded, http)).supported_interfaces
        address = next(each.url for each in interfaces if each.protocol_binding == "GRPC")
        bearer = ("authorization", f"Bearer {admin_token(guarded.home, guarded.url)}")
        current = ("a2a-version", "1.0")
        async with grpc.aio.insecure_channel(address) as channel:
            stub = a2a_pb2_grpc.A2AServiceStub(channel)

            async def refusal(*metadata):
                with pytest.raises(grpc.aio.AioRpcError) as unary:
                    await stub.SendMessage(request("say x"), metadata=metadata)
                with pytest.raises(grpc.aio.AioRpcError) as streaming:
                    await stub.SendStreamingMessage(request("say x"), metadata=metadata).read()
                assert unary.value.code() == streaming.value.code()
                return unary.value

            assert (await refusal(current)).code() == grpc.StatusCode.UNAUTHENTICATED
            assert "not supported" in (await refusal(bearer, ("a2a-version", "1.7"))).details()
            held = stub.SendStreamingMessage(request("hold full"), metadata=(bearer, current))
            assert (await held.read()).HasField("task")
            assert (await refusal(bearer, current)).code() == grpc.StatusCode.RESOURCE_EXHAUSTED
