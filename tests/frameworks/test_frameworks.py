"""A real agent of each framework, served as it is, in an environment of its own.

The agents in `served/` are the examples on a test model, with more tools: see `served/shop.py`.
"""

import asyncio
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, aclosing
from pathlib import Path

import httpx
import pytest

from deputize import Client, Draft, File
from deputize.auth.credentials import sign_in
from deputize.errors import RemoteError
from support.frameworks import NO_TELEMETRY, ROOT, framework_python
from support.services import Served
from support.tokens import Keys
from support.wire import Rpc, eventually

AGENTS = Path(__file__).parent / "served"
EXAMPLES = ROOT / "examples" / "frameworks"
MODULES = {
    "langgraph": ("on_langgraph", "langgraph"),
    "openai-agents": ("on_openai", "agents"),
    "pydantic-ai": ("on_pydantic", "pydantic_ai"),
    "adk": ("on_adk", "google.adk"),
}


class Shop:
    """A served agent, and the notes that it makes of its calls."""

    def __init__(self, served, notes):
        self.served, self.notes = served, notes

    def client(self, **options):
        return Client(self.served.url, settings=Keys(self.served.home).settings, **options)

    async def send(self, *parts, **fields):
        """The task that a message of these parts comes to."""
        token = await sign_in(Keys(self.served.home).settings, self.served.url).token()
        return await Rpc(self.served.url, token=token).send(*parts, **fields)

    def calls(self, order):
        path = self.notes / order
        return sorted(path.read_text().split()) if path.exists() else []

    def let_go(self, order):
        (self.notes / f"{order}.go").touch()


@pytest.fixture(scope="module")
def serve(tmp_path_factory):
    with ExitStack() as stack:
        # The later environments are installed while the first one's tests run.
        pool, started = stack.enter_context(ThreadPoolExecutor(1)), {}
        pythons = {name: pool.submit(framework_python, name) for name in MODULES}

        def start(framework, target=None, cwd=AGENTS):
            target = target or f"{MODULES[framework][0]}:agent"
            if target not in started:
                folder = tmp_path_factory.mktemp(framework)
                env = NO_TELEMETRY | {"SHOP_NOTES": folder, "DEPUTIZE_RATE_LIMIT": 0}
                python = pythons[framework].result()
                served = Served(target, home=folder / "home", env=env, cwd=cwd, python=python)
                started[target] = Shop(stack.enter_context(served), folder)
            return started[target]

        yield start


@pytest.fixture(params=MODULES)
def framework(request):
    return request.param


@pytest.fixture
def shop(serve, framework):
    return serve(framework)


@pytest.fixture
async def client(shop):
    async with shop.client() as client:
        yield client


def only(name):
    return pytest.mark.parametrize("framework", [name])


def new_order():
    return f"A{uuid.uuid4().hex[:8]}"


def evidence(task):
    found = task.artifacts["evidence"][0]["evidence"]
    return sorted((each["tool"], each["result"]) for each in found)


async def answer(client, task, text="", **reply):
    await client.reply(task.id, text, **reply)
    return await client.wait(task.id)


def test_each_example_is_short():
    lengths = [len(each.read_text().splitlines()) for each in EXAMPLES.glob("*.py")]
    assert len(lengths) == len(MODULES) and max(lengths) < 30


def test_the_card_is_the_agents_own(shop):
    card = httpx.get(f"{shop.served.url}/.well-known/agent-card.json", trust_env=False).json()
    assert card["name"] == "refunds"
    assert card["description"] == "Refunds an order, once a person approves."


async def test_no_other_framework_is_imported(client, framework):
    task = await client.run("B1 imported")
    assert evidence(task) == [("imported", MODULES[framework][1])]


async def test_tool_calls_are_evidence_and_usage_is_counted(client, framework):
    task = await client.run(f"{(order := new_order())} look_up")
    assert task.answer == f"Orders: {order}. Total 42.5."
    [call] = task.artifacts["evidence"][0]["evidence"]
    assert (call["tool"], call["arguments"]) == ("look_up", {"order": order})
    assert (call["result"], call["failed"], call["acted"]) == ("Total 42.5.", False, True)
    assert [each.kind for each in task.progress] == ["tool_called", "tool_returned"]
    assert task.usage.model_calls == 2
    if framework == "pydantic-ai":  # Its test model estimates.
        assert task.usage.input_tokens == 100 and task.usage.output_tokens > 0
    else:
        assert (task.usage.input_tokens, task.usage.output_tokens) == (20, 6)


async def test_text_streams_before_the_model_has_finished(shop, client):
    task = await client.submit(f"{(order := new_order())} think")
    async with aclosing(client.events(task.id, drafts=True)) as events:
        draft = await anext(each async for each in events if isinstance(each, Draft))
    assert draft.text == "Orders: "
    shop.let_go(order)
    assert (await client.wait(task.id)).answer == f"Orders: {order}. "


async def test_a_context_is_one_conversation_of_one_caller(shop, client):
    first = await client.run("C1")
    failed = await client.run("C2 look_up", context=first.context_id, budget={"model_calls": 1})
    assert (failed.state, failed.reason) == (
        "failed",
        "The task has used its budget of 1 model calls.",
    )
    assert evidence(failed) == [("look_up", "Total 42.5.")]
    await client.run("C3 look_up", context=first.context_id)
    assert (await client.run("C4", context=first.context_id)).answer == "Orders: C1 C3 C4. "
    assert (await client.run("C5")).answer == "Orders: C5. "
    async with shop.client(token=Keys(shop.served.home).token(shop.served.url)) as other:
        with pytest.raises(RemoteError, match="Context not found"):
            await other.run("C6", context=first.context_id)


@only("pydantic-ai")
async def test_a_retold_conversation_is_left_out_once_the_agent_has_its_own(shop, client):
    earlier = {"text": "Retold.", "metadata": {"label": "earlier"}}
    first = await shop.send({"text": "D2"}, earlier)
    assert (await client.get(first["id"])).answer == "Orders: D2. Retold."
    second = await shop.send({"text": "D3"}, earlier, contextId=first["contextId"])
    assert (await client.get(second["id"])).answer == "Orders: D2 D3. "


async def test_a_text_file_is_part_of_the_message(client):
    task = await client.run("D1", files=[File("note.txt", b"Fragile.")])
    assert task.answer == "Orders: D1. Attached file note.txt:\nFragile."


async def test_a_denied_call_is_not_made_and_the_model_hears_why(shop, client):
    task = await client.run(f"{(order := new_order())} refund")
    task = await answer(client, task, "It is too late.", approve=False)
    assert task.answer == f"Orders: {order}. The caller denied this call. It is too late."
    assert task.artifacts["evidence"][0]["evidence"][-1]["refused"] is True
    assert shop.calls(order) == ["model", "model"]


async def test_a_tools_error_is_evidence_but_its_text_is_not_shown(client):
    task = await client.run("E1 broken")
    [call] = task.artifacts["evidence"][0]["evidence"]
    assert (call["tool"], call["failed"]) == ("broken", True)
    assert task.ended and "swordfish" not in str(task.to_json())


async def test_a_canceled_task_stops(shop, client):
    task = await client.submit(f"{(order := new_order())} ship")
    await eventually(lambda: "ship" in shop.calls(order))
    assert (await client.cancel(task.id)).state == "canceled"
    shop.let_go(order)
    assert (await client.run("F1", context=task.context_id)).answer == "Orders: F1. "
    assert shop.calls(order) == ["model", "ship"]


async def test_a_kill_repeats_nothing_that_had_finished(shop, client, framework):
    """One task waits for an approval, three are in a tool, and one is in its model."""
    earlier = await client.run("G0")
    waiting = await client.run("G1 look_up refund", context=earlier.context_id)
    [question] = waiting.questions
    assert (question.kind, question.text) == ("approval", 'Run refund {"order": "G1"}?')
    slow = await client.run("slow look_up refund")
    await client.reply(slow.id, approve=True)
    await eventually(lambda: "refund" in shop.calls("slow"))
    running = [
        await client.submit(text)
        for text in ("G2 look_up ship", "G3 look_up ship", "G4 look_up think")
    ]

    async def have_looked_up():
        tasks = [await client.get(task.id) for task in running]
        return all(any(e.kind == "tool_returned" for e in task.progress) for task in tasks)

    await eventually(have_looked_up)
    await eventually(lambda: "ship" in shop.calls("G2") and "ship" in shop.calls("G3"))
    await eventually(lambda: shop.calls("G4").count("model") == 2)
    if framework == "openai-agents":
        stamped = await client.submit("G6 stamp think")
        await eventually(lambda: shop.calls("G6").count("model") == 2)
    shop.served.kill()
    for order in ("G2", "G3", "G4", "slow"):
        shop.let_go(order)
    await asyncio.to_thread(shop.served.start)

    approved = await answer(client, waiting, approve=True)
    assert approved.answer == "Orders: G0 G1. Total 42.5. Refunded G1."
    assert evidence(approved) == [("look_up", "Total 42.5."), ("refund", "Refunded G1.")]
    assert shop.calls("G1") == ["look_up", "model", "model", "refund"]

    slow = await client.wait(slow.id)
    assert slow.questions[0].text.startswith('refund {"order": "slow"} was cut off')
    slow = await answer(client, slow, approve=True)
    assert slow.answer == "Orders: slow. Total 42.5. Refunded slow."
    assert shop.calls("slow") == ["look_up", "model", "model", "refund", "refund"]

    again, given_up, thought = [await client.wait(task.id) for task in running]
    assert again.questions[0].text == (
        'ship {"order": "G2"} was cut off by a restart and may have taken effect. Run it again?'
    )
    again = await answer(client, again, approve=True)
    assert again.answer == "Orders: G2. Total 42.5. Shipped."
    assert shop.calls("G2") == ["look_up", "model", "model", "ship", "ship"]
    given_up = await answer(client, given_up, approve=False)
    assert given_up.answer.startswith("Orders: G3. Total 42.5. This call was cut off")
    assert shop.calls("G3") == ["look_up", "model", "model", "ship"]

    assert thought.answer == "Orders: G4. Total 42.5."
    assert shop.calls("G4") == ["look_up", "model", "model", "model"]
    assert {task.usage.model_calls for task in (approved, again, given_up, thought)} == {2}
    assert (await client.run("G5", context=earlier.context_id)).answer == "Orders: G0 G1 G5. "
    if framework == "openai-agents":
        stamped = await client.wait(stamped.id)
        assert stamped.reason == "After a restart, the agent cannot go on without repeating stamp."
        assert evidence(stamped) == [("stamp", "Stamped.")]
        assert shop.calls("G6") == ["model", "model", "stamp"]


async def test_the_langgraph_example_takes_text_or_data_and_gives_its_state(serve):
    shop = serve("langgraph", "refunds_langgraph:graph", EXAMPLES)
    async with shop.client() as client:
        task = await client.run("A-17")
        assert [(each.kind, each.text) for each in task.questions] == [
            ("approval", "Refund 42.5 for order A-17?")
        ]
        task = await answer(client, task, approve=False)
        assert task.artifacts["answer"] == [{"order": "A-17", "amount": 42.5, "refunded": False}]
        sent = await shop.send({"data": {"order": "A-18"}}, contextId=task.context_id)
        task = await answer(client, await client.get(sent["id"]), approve=True)
        assert task.artifacts["answer"] == [{"order": "A-18", "amount": 42.5, "refunded": True}]


@only("langgraph")
async def test_a_reply_that_does_not_fit_an_interrupts_schema_is_asked_for_again(client):
    task = await client.run("H1 count")
    assert task.questions[0].text == "How many parcels?"
    task = await answer(client, task, "many")
    assert task.questions[0].text == (
        "That reply does not fit: 'many' is not of type 'integer'. How many parcels?"
    )
    task = await answer(client, await answer(client, task, "2"), "Oslo")
    assert task.answer == "Orders: H1. 3 to Oslo."


@only("langgraph")
async def test_a_subgraphs_breakpoint_is_an_approval_and_a_delta_channel_is_kept(shop, client):
    context = None
    for before in range(3):
        task = await client.run("J1 audit", context=context)
        assert [(each.kind, each.text) for each in task.questions] == [
            ("approval", "Go on to sign?")
        ]
        task, context = await answer(client, task, approve=True), task.context_id
        assert task.answer == f"Signed. {before} before."
        assert evidence(task) == [("look_up", "Total 42.5.")]
    assert shop.calls("J1") == ["look_up"] * 3
    task = await answer(client, await client.run("J2 audit"), "Not yet.", approve=False)
    assert (task.state, task.reason) == ("failed", "The caller denied going on. Not yet.")


@only("openai-agents")
async def test_an_agent_that_is_a_tool_asks_through_the_outer_one(shop, client):
    task = await client.run("K1 clerk")
    assert task.questions[0].text == 'Run refund {"order": "K1-inner"}?'
    task = await answer(client, task, approve=True)
    assert task.answer == "Orders: K1. Orders: K1-inner. Total 42.5. Refunded K1-inner."
    assert shop.calls("K1-inner") == ["look_up", "model", "model", "refund"]
    assert task.usage.model_calls == 4


@only("openai-agents")
async def test_an_approval_after_a_handoff_resumes_the_agent_that_took_over(shop, client):
    task = await answer(client, await client.run("L1 transfer_to_manager"), approve=True)
    assert evidence(task) == [("refund", "Refunded L1-manager.")]
    assert shop.calls("L1-manager") == ["model", "refund"]


@only("openai-agents")
async def test_a_guardrail_rejects_and_nothing_is_traced(client):
    task = await client.run("rude")
    assert (task.state, task.reason) == ("rejected", "The agent's guardrail refused this input.")
    assert evidence(await client.run("M1 traced")) == [("traced", "NoOpTrace")]


@only("pydantic-ai")
async def test_a_deferred_call_is_a_question_and_a_retry_is_not_made_again(shop, client):
    task = await client.run("N1 picky clerk address")
    assert task.questions[0].text == 'Give the result of address {"order": "N1"}.'
    task = await answer(client, task, "Oslo.")
    assert task.answer == "Orders: N1. Not that order. Helped. Oslo."
    assert shop.calls("N1") == ["model", "model", "picky"]
    assert task.usage.model_calls == 3


@only("adk")
async def test_adk_keeps_its_state_attaches_its_files_and_reports_a_refusal(client):
    first = await client.run("P1 visit")
    task = await client.run("P2 visit invoice", context=first.context_id)
    assert task.answer == "Orders: P1 P2. Visit 2. Saved."
    assert task.artifacts["file:invoice.txt"] == [File("invoice.txt", b"42.5", "text/plain")]
    task = await client.run("P3 unsafe")
    assert (task.state, task.reason) == ("failed", "The agent's model gave no answer: SAFETY.")


async def test_an_adk_workflow_asks_for_input(serve):
    shop = serve("adk", "on_adk:workflow")
    async with shop.client() as client:
        task = await client.run("Q1")
        assert task.questions[0].text == "How many parcels?"
        assert (await answer(client, task, "2")).artifacts["answer"] == [{"labels": 3}]
    assert shop.calls("Q1") == ["weigh"]
