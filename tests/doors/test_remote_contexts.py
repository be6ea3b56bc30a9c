"""One context here is one context at the agent, and no two callers or parallel calls share one."""

import asyncio
import itertools
from types import SimpleNamespace

from deputize.orchestrator.runs.remote_contexts import continuing_steps
from deputize.schemas.plan import Plan
from deputize.testing import ScriptedModel
from support.mock_agent import error, task
from support.stage import plan, step, unique
from support.wire import Rpc, eventually, progress, state

STREAM = "SendStreamingMessage"


def remembers(agent, before=lambda: asyncio.sleep(0)):
    """Have an agent make a context for each message that brings none."""
    numbers = itertools.count(1)

    async def answer(request):
        given = (await request.json())["params"]["message"].get("contextId")
        await before()
        done = task("completed", id=unique(), output="ok")
        return [{"task": done | {"contextId": given or f"{agent.name}-{next(numbers)}"}}]

    return agent.on(STREAM, answer)


def contexts(agent):
    """The number of the context that each message has brought, or None."""
    given = [each["message"].get("contextId") for each in agent.calls[STREAM]]
    return [each and int(each.removeprefix(f"{agent.name}-")) for each in given]


def caller(front, who, name=None):
    return Rpc(front.url + (f"/agents/{name}" if name else ""), token=front.token_for(sub=who))


async def test_a_follow_up_continues_by_either_way_in(front, outside):
    agent = remembers(await outside())
    named = {"data": {"agent": agent.name}}
    alice, bob = caller(front, "alice"), caller(front, "bob", agent.name)
    hers = (await alice.send("one", named))["contextId"]
    his = (await bob.send("one"))["contextId"]
    await alice.send("two", named, contextId=hers)
    await bob.send("two", contextId=his)
    await caller(front, "alice", agent.name).send("three", contextId=hers)
    # Naming the agent's id for another's context only begins a new one.
    await bob.send("mine now", contextId=f"{agent.name}-1")
    assert contexts(agent) == [None, None, 1, 2, 1, None]


async def test_each_step_of_a_given_plan_begins_its_own_unless_it_is_alone(front, outside):
    agent = remembers(await outside())
    rpc, name = caller(front, "alice"), agent.name
    context = (await rpc.send("one", {"data": {"agent": name}}))["contextId"]
    listed = step("list", 'data ["x", "y"]')
    for steps in [
        [step("a", "x", name), step("b", "y", name)],
        [listed, step("a", "{{ item }}", name, for_each="{{ steps.list.data }}")],
        [step("a", "x", name, votes=2)],
    ]:
        assert state(await rpc.send(plan(*steps), contextId=context)) == "completed"
    await rpc.send("two", {"data": {"agent": name}}, contextId=context)
    await rpc.send(plan(step("only", "x", name)), contextId=context)
    assert contexts(agent) == [None] * 7 + [1, 1]


def test_a_planned_step_continues_only_as_the_one_call_to_its_agent():
    registry = SimpleNamespace(
        all_takers=lambda agents, _: set(agents), only_reads=lambda agent: agent == "worker"
    )
    steps = [
        step("alone", "x", "a"),
        step("first", "x", "b"),
        step("second", "y", "b"),
        step("items", "{{ item }}", "c", for_each="{{ steps.alone.data }}"),
        step("votes", "x", "d", votes=2),
        step("told", "x", "worker"),
    ]
    assert continuing_steps(Plan.model_validate({"steps": steps}), registry) == {"alone"}


async def test_a_bare_message_with_no_context_does_not_end_the_one_there_is(front, outside):
    bare = [{"message": {"messageId": "m", "role": "ROLE_AGENT", "parts": [{"text": "ok"}]}}]
    agent = (await outside()).on(STREAM, [{"task": task("completed", output="ok")}], bare, bare)
    rpc, named = caller(front, "alice"), {"data": {"agent": agent.name}}
    context = (await rpc.send("one", named))["contextId"]
    for words in ("two", "three"):
        await rpc.send(words, named, contextId=context)
    assert [each["message"].get("contextId") for each in agent.calls[STREAM]] == [None, "c1", "c1"]


async def test_a_chat_never_continues_what_may_be_another_users_context(front, outside):
    agent, http = remembers(await outside()), caller(front, unique()).http

    async def chat(system, *said):
        roles = ("system", "user", "assistant", "user")
        messages = [{"role": r, "content": c} for r, c in zip(roles, (system, *said), strict=False)]
        body = {"model": agent.name, "messages": messages}
        (await http.post("/v1/chat/completions", json=body)).raise_for_status()

    await chat("This is Ada, at 9:00.", "Hi")
    await chat("This is Bob, at 9:00.", "Hi")
    await chat("This is Ada, at 9:01.", "Hi", "ok", "Who am I?")
    await chat("This is Bob, at 9:00.", "Hi", "ok", "Who am I?")
    assert contexts(agent) == [None, None, None, 2]


async def test_first_messages_that_come_together_get_one_context(front, outside):
    gate = asyncio.Event()
    agent = remembers(await outside(), gate.wait)
    rpc, context = caller(front, unique(), agent.name), unique()
    started = [await rpc.start(words, contextId=context) for words in ("one", "two")]
    await eventually(lambda: agent.sends)
    gate.set()
    assert [state(await rpc.until(each)) for each in started] == ["completed"] * 2
    assert contexts(agent) == [None, 1]


async def test_a_pool_keeps_a_context_at_its_member_while_that_answers(front, outside):
    pool = unique()
    members = [remembers(await outside(pool=pool)) for _ in range(2)]
    rpc = caller(front, "alice", pool)
    context = (await rpc.send("one"))["contextId"]
    await rpc.send("two", contextId=context)
    await caller(front, "alice").send("three", {"data": {"agent": pool}}, contextId=context)
    spare, holder = sorted(members, key=lambda each: each.sends)
    assert (contexts(holder), contexts(spare)) == ([None, 1, 1], [])

    await holder.stop()
    moved = await rpc.send("four", contextId=context)
    await rpc.send("five", contextId=context)
    assert contexts(spare) == [None, 1]
    assert "begins a new context" in progress(moved, "note")[0]["text"]


async def test_a_run_goes_on_without_a_context_that_the_agent_has_lost(front, outside):
    agent, done = await outside(), [{"task": task("completed", output="ok")}]
    agent.on(STREAM, done, error(-32602, "no such context"), done)
    rpc, named = caller(front, "alice"), {"data": {"agent": agent.name}}
    context = (await rpc.send("one", named))["contextId"]
    assert state(await rpc.send("two", named, contextId=context)) == "completed"
    assert [each["message"].get("contextId") for each in agent.calls[STREAM]] == [None, "c1", None]


async def test_an_agent_that_takes_a_name_is_not_given_the_last_ones_context(front, outside):
    old = remembers(await outside())
    rpc = caller(front, "alice", old.name)
    context = (await rpc.send("one"))["contextId"]
    (await front.rpc.http.delete(f"/api/agents/{old.name}")).raise_for_status()
    new = remembers(await outside(name=old.name))
    await rpc.send("two", contextId=context)
    assert contexts(new) == [None]


async def test_an_agents_model_reads_the_conversation_once(front, tmp_path):
    name, model, path = (
        f"talker-{unique()}",
        ScriptedModel("Fine.", "Yes.", "No."),
        tmp_path / "a.yaml",
    )
    path.write_text(f"name: {name}\ndescription: Talks.\ninstructions: Talk.")
    with model.serve() as env:
        talker = front.serve(path, env=env)
        front.register(name, talker.wait_ready().url)
        rpc, named = caller(front, "alice"), {"data": {"agent": name}}
        context = (await rpc.send("I am Ada.", named))["contextId"]
        await rpc.send("Do you know me?", named, contextId=context)
        await caller(front, "alice", name).send("Sure?", contextId=context)
        talker.kill()
    told = [" ".join(each.text for each in request.messages) for request in model.requests]
    assert told[1].count("I am Ada.") == 1
    assert [each.text for each in model.requests[2].messages if each.role == "assistant"] == [
        "Fine.",
        "Yes.",
    ]
