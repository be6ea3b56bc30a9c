"""What a delegation stores, and what it sends."""

import asyncio

from deputize.protocol import REPEATS
from deputize.runtime import Ended, Sent
from support.mock_agent import mock_agent, said, task
from support.stage import plan, step, unique
from support.wire import questions, text


def test_entries_are_read_and_written_under_the_first_releases_names():
    stored = {"attempt": "1:a/1", "agent": "payer", "message_id": "m"}
    sent = Sent.model_validate(stored)
    assert (sent.delegation, sent.model_dump(exclude_defaults=True)) == ("1:a/1", stored)
    stored = {"state": "waiting", "loose": True}
    ended = Ended.model_validate(stored)
    assert (ended.left_open, ended.model_dump(exclude_defaults=True)) == (True, stored)


async def test_an_approval_reaches_an_agent_of_ours_that_takes_only_text_as_data(stage):
    asking, name = said("Pay?"), f"payer-{unique()}"
    question = {"id": "q1", "text": "Pay?", "kind": "approval"}
    asking["parts"].append({"data": {"questions": [question]}})
    async with mock_agent() as payer:
        payer.publish(capabilities={"streaming": True, "extensions": [{"uri": REPEATS}]})
        payer.on(
            "SendStreamingMessage",
            [{"task": task("input_required", asking)}],
            [{"task": task("completed", output="Paid.")}],
        )
        await asyncio.to_thread(stage.register, name, payer.url, auth="none")
        waiting = await stage.rpc.send("", plan(step("a", "Pay 5.", name)))
        approval = {"data": {"question": questions(waiting)[0]["id"], "approve": True}}
        assert text(await stage.rpc.send(approval, taskId=waiting["id"])) == "Paid."
    reply = payer.calls["SendStreamingMessage"][1]["message"]
    assert reply["parts"] == [{"data": {"question": "q1", "approve": True}}]
