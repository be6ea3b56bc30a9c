"""A resumed task goes on from what it recorded, whatever has changed in its agent."""

import asyncio
import itertools
import json
from dataclasses import replace
from pathlib import Path

import pytest

from deputize import Agent, Documents, Model, Policy, Rule, Toolbox, calculator, solve, tool
from deputize.models.messages import ContextError
from deputize.protocol import File, Part, data_of
from deputize.testing import ScriptedModel, ToolCall
from support.thinking import _send, new_task, resumed, stored


class Office:
    """Tools that act, and models that never word anything the same way twice."""

    def __init__(self):
        self.sent, self.paid, self._words = [], [], itertools.count()

        def send(text: str) -> str:
            """Send a mail."""
            self.sent.append(text)
            return "Sent."

        def pay(text: str) -> str:
            """Pay."""
            self.paid.append(text)
            return "Paid."

        self.send, self.pay = tool(send), tool(pay, needs_approval=True)

    def words(self, _request=None):
        return f"wording {next(self._words)}"

    def call(self, name):
        return ToolCall(name=name, arguments={"text": self.words()})

    def reply(self, request):
        said = " ".join(each.text for each in request.messages[1:])
        name = "send" if "Sent." not in said else "pay" if "Paid." not in said else None
        if request.json_schema:
            return (
                {"tool": name, "arguments": {"text": self.words()}} if name else {"answer": "Ok."}
            )
        return self.call(name) if name and request.tools else "Ok."

    def agent(self, **changes):
        usual = {
            "instructions": "Be brief.",
            "tools": [self.send, self.pay],
            "model": ScriptedModel(then=self.reply),
        }
        return Agent(name="mailer", **usual | changes)._run


@pytest.fixture
def office():
    return Office()


async def waits(function, task):
    with pytest.raises(asyncio.CancelledError):
        await function(task)
    return (await stored(task)).questions


async def decided(task, approve=True):
    for question in (await stored(task)).questions:
        reply = {"question": question.id, "approve": approve}
        _send(task._turn.host, task.caller, [reply], None, task_id=task.id)
    return await resumed(task)


async def actions(task):
    [artifact] = [each for each in (await stored(task))._task.artifacts if each.name == "evidence"]
    return [each["tool"] for each in data_of(artifact.parts)[0]["evidence"] if each["acted"]]


def with_a_new_argument(office):
    def send(text: str, to: str) -> str:
        """Send a mail to someone."""
        office.sent.append(text)

    return {"tools": [send, office.pay]}


CHANGES = {
    "instructions": lambda office: {"instructions": "Be short."},
    "a new tool": lambda office: {"tools": [calculator, office.send, office.pay]},
    "a tool removed": lambda office: {"tools": [office.pay]},
    "a tool's arguments": with_a_new_argument,
    "a tool denied": lambda office: {"policy": Policy(deny=["send"])},
    "a tool asked about": lambda office: {"policy": Policy(ask=["send"])},
    "no approval": lambda office: {
        "tools": [office.send, replace(office.pay, needs_approval=False)]
    },
    "the call format": lambda office: {"strategy": {"call_format": "json"}},
    "the strategy": lambda office: {"strategy": "reflexion"},
}


@pytest.mark.parametrize("change", CHANGES)
async def test_a_new_version_sends_no_second_mail_and_keeps_the_approval(office, change):
    task = new_task("Mail, then pay.")
    [question] = await waits(office.agent(), task)
    task = await decided(task)
    assert await office.agent(**CHANGES[change](office))(task) == "Ok."
    assert (len(office.sent), office.paid) == (1, [question.data[0]["arguments"]["text"]])
    assert await actions(task) == ["send", "pay"]


@pytest.mark.parametrize("instructions", ["Be brief.", "Be short."])
async def test_a_task_of_the_first_release_resumes(office, instructions):
    """The file has what that release recorded for this agent until it asked about `pay`."""
    old = json.loads(Path(__file__).with_name("release-0.1.0.json").read_text())
    task = new_task("Mail, then pay.")
    for key, result in old["results"].items():
        task._turn.journal.put(key, result)
    task, agent = await resumed(task), office.agent(instructions=instructions)
    assert [each.id for each in await waits(agent, task)] == [old["question"]]
    assert await agent(await decided(task)) == "Ok."
    assert (office.sent, office.paid) == ([], ["then 2"])


async def test_a_context_that_changes_after_the_first_call_cuts_no_new_path(office):
    def reply(request):
        model.context = 400_000  # A provider's is known only once its library is loaded.
        return office.reply(request)

    model = ScriptedModel(then=reply)
    agent = office.agent(model=model)
    task = new_task("Mail, then pay.", File("notes.txt", b"One more line of notes.\n\n" * 12_480))
    await waits(agent, task)
    assert await agent(await decided(task)) == "Ok."
    assert (len(office.sent), len(office.paid)) == (1, 1)
    assert model.requests[0].messages[1] != model.requests[-1].messages[1]


async def test_a_request_that_was_too_long_leaves_no_gap_in_the_transcript(office):
    page = tool(lambda: "word " * 1500, name="page", description="Read.", effect="read-only")
    tools = [page, office.send, office.pay]
    model = ScriptedModel(ToolCall(name="page"), ContextError("Too long."), then=office.reply)
    task = new_task("Mail, then pay.")
    await waits(office.agent(tools=tools, model=model), task)
    await office.agent(tools=tools, instructions="Be short.")(await decided(task))
    assert (len(office.sent), len(office.paid)) == (1, 1)


async def test_a_denial_outlasts_the_rule_that_asked(office):
    def twice(needs_approval):
        async def function(task):
            toolbox = Toolbox(task, [replace(office.pay, needs_approval=needs_approval)])
            await toolbox.call("pay", {"text": "rent"})
            await task.ask("Anything else?", kind="approval")

        return function

    task = new_task("Go")
    await waits(twice(True), task)
    await waits(twice(True), task := await decided(task, approve=False))
    await twice(False)(await decided(task))
    assert office.paid == []


async def test_an_approved_call_that_the_new_version_forbids_is_not_made(office):
    task = new_task("Mail, then pay.")
    await waits(office.agent(), task)
    agent = office.agent(policy=Policy(deny=["pay"]), model=ScriptedModel("I may not."))
    task = await decided(task)
    assert await agent(task) == "I may not."
    assert (office.paid, await actions(task)) == ([], ["send"])


async def test_parallel_calls_resume_together(office):
    task = new_task("Mail, then pay.")
    calls = [office.call("pay"), office.call("send"), office.call("send")]
    await waits(office.agent(model=ScriptedModel(calls)), task)
    assert await office.agent(instructions="Be short.")(await decided(task)) == "Ok."
    assert (len(office.sent), len(office.paid)) == (2, 1)


def writers(office, version):
    """Ways in which an agent's own function may get the text of one or two mails."""
    model = ScriptedModel(then=office.words)

    async def strategy(task, name, question=None):
        options = {"instructions": version, "strategy": name, "question": question}
        return await solve(task, toolbox=Toolbox(task, []), model=model, **options)

    def ask(task):
        return Model(task, model).ask(version, task.text)

    async def branches(task):
        questions = "ab" if version == "One." else "ba"
        return sorted(await asyncio.gather(*(strategy(task, "direct", q) for q in questions)))

    return {
        "ask": ask,
        "branches": branches,
        "chain": lambda task: strategy(task, "chain-of-thought"),
        "tree": lambda task: strategy(task, {"name": "tree-of-thoughts", "depth": 2}),
        "another day": lambda task: strategy(task, "direct", f"Today is {version} Write."),
    }


@pytest.mark.parametrize("way", writers(Office(), ""))
async def test_a_function_gets_the_replies_that_it_acted_on(office, way):
    def version(instructions):
        async def send(text):
            office.sent.append(text)

        async def function(task):
            await task.step("send", send, await writers(office, instructions)[way](task))
            await task.ask("Go on?", kind="approval")

        return function

    task = new_task("Write.")
    await waits(version("One."), task)
    await version("Two.")(await decided(task))
    assert len(office.sent) == 1


@pytest.mark.parametrize("way", ["prompt", "question"])
async def test_a_branch_never_gets_the_reply_of_one_that_comes_later(way):
    model = ScriptedModel(then=lambda request: " ".join(each.text for each in request.messages))

    async def branch(task, language):
        if way == "prompt":
            return await Model(task, model).ask(language, task.text)
        return await solve(task, toolbox=Toolbox(task, []), model=model, question=language)

    await asyncio.gather(branch(task := new_task("Hi"), "French"))
    [reply] = await asyncio.gather(branch(await resumed(task), "German"))
    assert "German" in reply


async def test_branches_with_one_question_keep_their_own_transcripts(office):
    def reply(request):
        side = request.messages[0].text.split()[0]
        return side if len(request.messages) > 2 else ToolCall(name=side.lower())

    tools = [
        tool(lambda: "Yes.", name="pro", description="For.", needs_approval=True),
        tool(lambda: "No.", name="con", description="Against.", effect="read-only"),
    ]

    async def branch(task, side):
        toolbox, model = Toolbox(task, tools), ScriptedModel(then=reply)
        return await solve(task, toolbox=toolbox, model=model, instructions=side)

    async def debate(task, *sides):
        return [await asyncio.create_task(branch(task, side)) for side in sides]

    await waits(lambda task: debate(task, "Con", "Pro"), task := new_task("Go?"))
    assert await debate(await decided(task), "Pro", "Con") == ["Pro", "Con"]


async def test_routing_resumes_with_the_expert_that_was_approved(office):
    task, options = new_task("Pay."), {"strategy": "mrkl"}
    await waits(office.agent(model=ScriptedModel(office.call("pay")), **options), task)
    assert await office.agent(instructions="Choose.", **options)(await decided(task)) == "Paid."


async def test_a_call_that_a_new_version_puts_first_gets_a_reply_of_its_own():
    model = ScriptedModel(then=lambda request: request.messages[0].text)

    async def function(task, *prompts):
        return [await Model(task, model).ask(each, task.text) for each in prompts]

    await function(task := new_task("Hi"), "Classify.")
    with pytest.raises(asyncio.CancelledError):
        await function(task := await resumed(task), "Translate.", "Classify.")
    task = await resumed(task)
    assert (task._turn.record.turn, task._turn.record.pending) == (2, True)
    assert await function(task, "Translate.", "Classify.") == ["Translate.", "Classify."]
    assert len(model.requests) == 2


@pytest.mark.parametrize("streams", [False, True])
async def test_a_function_that_takes_another_path_asks_before_it_acts(office, streams):
    async def changeable(task, toolbox):
        await toolbox.call("send", {"text": office.words()})
        await task.ask("Go on?", kind="approval")

    async def streaming(task, toolbox):
        yield str(await changeable(task, toolbox))

    agent = Agent(streaming if streams else changeable, tools=[office.send])._run
    await waits(agent, task := new_task("Go"))
    [question] = await waits(agent, await decided(task))
    assert "has already called send" in question.text
    assert len(office.sent) == 1


async def test_the_approval_of_one_call_lets_no_other_be_repeated(office):
    rule = Rule(tool="send", arguments={"text": "To the board"})

    @Agent(tools=[office.send], policy=Policy(ask=[rule]))
    async def changeable(task, toolbox):
        await toolbox.call("send", {"text": "To the board"})
        await toolbox.call("send", {"text": office.words()})
        await task.ask("Go on?", kind="approval")

    await waits(changeable._run, task := new_task("Go"))
    await waits(changeable._run, task := await decided(task))
    [question] = await waits(changeable._run, await decided(task))
    assert ("has already called send" in question.text, len(office.sent)) == (True, 2)


async def test_an_action_inside_a_finished_step_stays_in_the_evidence_and_raises_no_doubt(office):
    @Agent(tools=[office.send])
    async def nested(task, toolbox):
        await task.step("mail", lambda: Toolbox(task, [office.send]).call("send", {"text": "Hi"}))
        await task.ask("Go on?", kind="approval")
        await toolbox.call("send", {"text": "Bye"})

    await waits(nested._run, task := new_task("Go"))
    await nested._run(task := await decided(task))
    assert await actions(task) == ["send", "send"]


async def test_an_idempotent_call_in_doubt_is_not_reworded_unasked(office):
    @tool(effect="idempotent")
    def post(text: str) -> str:
        """Post a notice."""
        office.sent.append(text)
        raise TimeoutError

    model = ScriptedModel(office.call("post"), office.call("post"))
    [question] = await waits(office.agent(tools=[post], model=model), new_task("Post."))
    assert ("may have taken effect" in question.text, len(office.sent)) == (True, 1)


async def test_another_try_is_shown_the_actions_of_the_last(office):
    verdicts = iter([False, True])
    strategy = {"name": "reflexion", "evaluator": lambda *_: next(verdicts), "remember": False}
    tools = [office.send, replace(office.pay, needs_approval=False)]
    assert await office.agent(strategy=strategy, tools=tools)(new_task("Mail, then pay.")) == "Ok."
    assert (len(office.sent), len(office.paid)) == (1, 1)

    results = iter(["not a number", "1"])
    check = tool(lambda: int(next(results)), name="check", description="Check.", effect="read-only")
    agent = office.agent(acceptance={"tool": "check"}, tools=[*tools, check])
    assert await agent(new_task("Mail, then pay.")) == "Ok."
    assert (len(office.sent), len(office.paid)) == (2, 2)


async def test_another_try_is_shown_the_attached_files_again(office):
    results = iter(["not a number", "1"])
    check = tool(lambda: int(next(results)), name="check", description="Check.", effect="read-only")
    model = ScriptedModel("36", "37")
    agent = office.agent(acceptance={"tool": "check"}, tools=[Documents(), check], model=model)
    assert await agent(new_task("The fare?", File("a.txt", b"It is 37 crowns."))) == "37"
    first, second = (each.messages[-1].text for each in model.requests)
    assert first.startswith("[a.txt]\nIt is 37 crowns.")
    assert second.startswith(f"{first}\n\nYou answered: 36")


@pytest.mark.parametrize("sent_as", [dict, json.dumps], ids=["data", "text"])
async def test_a_model_that_acts_when_it_should_reword_needs_approval(office, sent_as):
    done = {"evidence": [{"tool": "send", "result": "Sent.", "acted": True}]}
    task = new_task("Mail.", Part(sent_as(done), "done"))
    [question] = await waits(office.agent(model=ScriptedModel(office.call("send"))), task)
    assert "has already called send" in question.text
    assert office.sent == []
