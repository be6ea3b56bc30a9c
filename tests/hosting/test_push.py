"""Push notifications."""

import asyncio

import pytest

from support.webhook import open_webhook
from support.wire import Rpc, RpcError, eventually, message, state


@pytest.fixture
async def webhook():
    async with open_webhook() as opened:
        yield opened


async def send(agent, words, **config):
    configuration = {"taskPushNotificationConfig": config}
    return (
        await agent.rpc.call("SendMessage", message=message(words), configuration=configuration)
    )["task"]


async def test_events_are_pushed_in_order_with_the_credentials(agent, webhook):
    authentication = {"scheme": "Bearer", "credentials": "s3cret-credential"}
    task = await send(agent, "say x", url=webhook.url, token="t", authentication=authentication)
    bodies = await webhook.until_completed()
    assert [next(iter(b)) for b in bodies] == [
        "task",
        "statusUpdate",
        "artifactUpdate",
        "statusUpdate",
    ]
    headers = webhook.received[0][0]
    assert headers["Authorization"] == "Bearer s3cret-credential"
    assert headers["X-A2A-Notification-Token"] == "t"
    listed = await agent.rpc.call("ListTaskPushNotificationConfigs", taskId=task["id"])
    assert "s3cret" not in str(listed)
    assert not any(b"s3cret" in path.read_bytes() for path in agent.home.glob("*.db*"))


async def test_a_slow_webhook_does_not_hold_up_the_task(agent, webhook):
    webhook.answering.clear()
    assert state(await send(agent, "say x", url=webhook.url)) == "completed"
    webhook.answering.set()
    assert len(await webhook.until_completed()) == 4


async def test_a_failed_delivery_is_retried_also_after_a_crash(executor, webhook):
    webhook.status = 500
    await send(executor, "say x", url=webhook.url)
    await eventually(lambda: webhook.tries >= 2)
    await asyncio.to_thread(executor.restart)
    webhook.status = 200
    assert next(iter((await webhook.until_completed())[0])) == "task"


async def test_configs_are_created_read_listed_and_deleted(agent, webhook, tag):
    rpc, ids = agent.rpc, {"taskId": await agent.hold("hold", tag)}
    # After this, the task has no event to push until its gate opens.
    await eventually(lambda: agent.noted(ids["taskId"]))
    for name in ("kept", "gone"):
        await rpc.call(
            "CreateTaskPushNotificationConfig", **ids, id=name, url=webhook.url, token=name
        )
    assert (await rpc.call("GetTaskPushNotificationConfig", **ids, id="gone"))["url"] == webhook.url
    page = await rpc.call("ListTaskPushNotificationConfigs", **ids, pageSize=1)
    rest = await rpc.call("ListTaskPushNotificationConfigs", **ids, pageToken=page["nextPageToken"])
    assert [each["id"] for each in page["configs"] + rest["configs"]] == ["gone", "kept"]
    for _ in range(2):
        await rpc.call("DeleteTaskPushNotificationConfig", **ids, id="gone")
    with pytest.raises(RpcError, match="-32001"):
        await rpc.call("GetTaskPushNotificationConfig", **ids, id="gone")
    agent.open(tag)
    await webhook.until_completed()
    assert {headers["X-A2A-Notification-Token"] for headers, _ in webhook.received} == {"kept"}


async def test_a_0_3_client_is_pushed_whole_tasks(agent, webhook, tag):
    sent = {"messageId": tag, "role": "user", "parts": [{"kind": "text", "text": "say x"}]}
    configuration = {"pushNotificationConfig": {"url": webhook.url}}
    old = Rpc(agent.url, headers={"A2A-Version": "0.3"})
    await old.call("message/send", message=sent, configuration=configuration)
    last = (await webhook.until_completed())[-1]
    assert (last["kind"], last["artifacts"][0]["parts"][0]["text"]) == ("task", "x")


@pytest.mark.parametrize("fault", [{"url": "file:///hook"}, {"token": "a\r\nX-Other: b"}])
async def test_a_webhook_that_may_not_be_called_is_refused(agent, webhook, fault):
    with pytest.raises(RpcError, match="-32602"):
        await send(agent, "say x", **{"url": webhook.url} | fault)


async def test_a_repeated_message_can_add_a_webhook_and_adds_it_once(agent, webhook):
    sent, configuration = message("say x"), {"taskPushNotificationConfig": {"url": webhook.url}}
    task = (await agent.rpc.call("SendMessage", message=sent))["task"]
    for _ in range(2):
        await agent.rpc.call("SendMessage", message=sent, configuration=configuration)
    [last] = await webhook.until_completed()
    assert last["statusUpdate"]["taskId"] == task["id"]
    listed = await agent.rpc.call("ListTaskPushNotificationConfigs", taskId=task["id"])
    assert len(listed["configs"]) == 1
