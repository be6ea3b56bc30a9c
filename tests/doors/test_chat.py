"""Chat completions, through the `openai` package."""

import asyncio
import base64
import json
import threading

import httpx
import openai
import pytest
from a2a.types import a2a_pb2 as pb

from deputize.orchestrator.doors.chat.reply import Reply
from deputize.protocol import Events, Fold
from deputize.schemas.progress import Note
from deputize.testing import ScriptedModel
from support.frameworks import NO_TELEMETRY
from support.mock_agent import chunk, mock_agent, task, update
from support.stage import step, unique
from support.tokens import bearer
from support.wire import Rpc, eventually, questions, state

STREAM = "SendStreamingMessage"


def add_client(front, **fields):
    body = {"name": unique(), **fields}
    return httpx.post(f"{front.url}/api/clients", json=body, headers=bearer(front.token)).json()


@pytest.fixture
async def connect(front):
    async with openai.DefaultAsyncHttpxClient(trust_env=False) as http:

        def connect(key=None, **fields):
            key = key or add_client(front, **fields)["client_secret"]
            return openai.AsyncOpenAI(
                base_url=f"{front.url}/v1", api_key=key, http_client=http, max_retries=0
            )

        yield connect


class Chat:
    """Keeps the conversation, as a chat client does."""

    def __init__(self, client, model="puppet", messages=(), **options):
        self.client, self.model, self.options = client, model, options
        self.messages = list(messages)

    def fork(self, length, client=None, **options):
        return Chat(client or self.client, self.model, self.messages[:length], **options)

    async def say(self, content, heard=lambda _: None):
        self.messages.append({"role": "user", "content": content})
        stream = await self.client.chat.completions.create(
            model=self.model,
            messages=self.messages,
            stream=True,
            stream_options={"include_usage": True},
            **self.options,
        )
        answer, self.reasoning = "", ""
        async for piece in stream:
            self.task, self.usage = piece.id.removeprefix("chatcmpl-"), piece.usage
            for choice in piece.choices:
                answer += choice.delta.content or ""
                self.reasoning += getattr(choice.delta, "reasoning_content", "")
                heard(answer)
        self.messages.append({"role": "assistant", "content": answer})
        return answer


def user(content):
    return [{"role": "user", "content": content}]


async def context_of(front, chat):
    async with httpx.AsyncClient(headers=bearer(front.token)) as http:
        found = (await http.get(f"{front.url}/api/tasks/{chat.task}")).json()
    return found.get("task", found)["contextId"]


async def test_three_turns_with_a_question_and_a_restart(front, connect):
    tag = unique()
    chat = Chat(connect(), messages=[{"role": "system", "content": "Be brief."}])
    assert await chat.say(f"say {tag}") == tag
    assert await chat.say(f"ask {tag}?") == f"{tag}?"
    asking = chat.task
    front.orchestrator.kill()
    front.orchestrator.start()
    chat.messages[0]["content"] = "Be brief. It is noon."
    chat.messages[-1]["content"] = [{"type": "text", "text": f"<think>Hm.</think>\n{tag}?\n"}]
    assert await chat.say("Monday") == "Monday"
    assert chat.task == asking
    assert front.calls(f"ask {tag}")[0]["parts"] == [
        ["", f"ask {tag}?"],
        ["earlier", f"Earlier goal: say {tag}\nIts answer: {tag}"],
        ["instructions", "Be brief."],
    ]


async def test_the_network_is_a_model_and_only_its_reviewed_answer_is_content(front, connect):
    verdicts = [{"decision": "revise", "feedback": {"a": "again"}}, {"decision": "approve"}]
    goal = front.script(plans=[[step("a", "redo plain")]], verdicts=verdicts)
    chat = Chat(connect(), "deputize", [*user("Hello"), {"role": "assistant", "content": "Hi."}])
    assert await chat.say(goal) == "plain, with again"
    assert "Review: revise" in chat.reasoning
    [[_, planning]] = front.calls(goal)[0]["parts"]
    assert planning["earlier"] == [{"id": "turn-1", "input": "Hello", "output": "Hi."}]


def test_a_stream_begins_with_what_the_task_has_done_since_its_message():
    events, fold = Events("t", "c"), Fold()
    notes = (Note(text=each).model_dump(mode="json") for each in ("shown", "At host", "last"))
    shown, missed, last = ({"progress": each} for each in notes)
    for event in (
        events.submitted(pb.Message(message_id="goal", role=pb.ROLE_USER)),
        events.status(pb.TASK_STATE_WORKING, shown),
        events.replied(pb.Message(message_id="reply", role=pb.ROLE_USER)),
        events.status(pb.TASK_STATE_WORKING, missed),
        events.draft("a", "taken back", append=False),
        events.draft("a", "", append=False),
        events.draft("b", "one ", append=False),
        events.draft("b", "two", append=True),
        events.status(pb.TASK_STATE_WORKING, last),
    ):
        fold.apply(event)
    reply = Reply(fold.task, "", lambda text, _: text.replace("host", "[b]"), [])
    said = [delta["reasoning_content"] for delta in reply.catch_up("reply")]
    assert said == ["At [b]\n\n", "last\n\n", "one two"]


async def test_a_repeat_begins_with_the_draft_and_not_with_old_progress(front, connect):
    client, gate = connect(), unique()
    keyed = {"extra_headers": {"Idempotency-Key": "k"}}
    goal, first, second = f"write one hold {gate} two", *(Chat(client, **keyed) for _ in range(2))
    written = asyncio.Event()
    saying = asyncio.create_task(first.say(goal, lambda so_far: so_far and written.set()))
    await written.wait()
    assert await second.say(goal, lambda so_far: so_far and front.release(gate)) == "one two "
    assert await saying == "one two "
    assert (first.reasoning.count("running on puppet"), second.reasoning) == (1, "")


async def test_an_agents_output_streams_as_it_is_written(front, connect):
    gate = unique()
    answer = await Chat(connect()).say(
        f"write one two hold {gate} three", lambda so_far: "two" in so_far and front.release(gate)
    )
    assert answer == "one two three "


@pytest.mark.parametrize("target", ["talker.yaml", "talker:agent"])
async def test_a_model_that_has_no_tools_streams_its_answer(front, connect, tmp_path, target):
    heard = threading.Event()

    def reply(_):
        yield "One "
        assert heard.wait(60)
        yield "two."

    with ScriptedModel(then=reply).serve() as env:
        (tmp_path / "talker.yaml").write_text("name: a\ndescription: Talks.\ninstructions: Talk.")
        (tmp_path / "talker.py").write_text(
            "import pydantic_ai\nagent = pydantic_ai.Agent('openai-chat:m', name='b')"
        )
        env = {**env, **NO_TELEMETRY, "PYTHONPATH": tmp_path, "OPENAI_API_KEY": "none"}
        env["OPENAI_BASE_URL"] = env["DEPUTIZE_MODEL_URL"]
        served = front.serve(target if ":" in target else tmp_path / target, env=env)
        front.register(name := unique(), served.wait_ready().url)
        chat = Chat(connect(), name)
        said = await chat.say("Count.", lambda so_far: so_far and heard.set())
    served.kill()
    assert said == "One two." and "One" not in chat.reasoning


async def test_a_failure_shows_neither_the_agents_address_nor_its_token(front, outside, connect):
    agent = await outside(name=f"mock.{unique()}", auth={"type": "bearer", "token": "s3cret-token"})
    told = f"At {agent.url} with s3cret-token"
    agent.on(STREAM, [{"task": task("working", told)}, update("failed", told)])
    chat = Chat(connect(), agent.name)
    with pytest.raises(openai.APIError) as failure:
        await chat.say("Go.")
    shown = f"At [{agent.name}] with ***"
    assert failure.value.message.endswith(shown) and chat.reasoning.count(shown) == 2

    chat = Chat(connect(), "deputize")
    with pytest.raises(openai.APIError) as failure:
        await chat.say(front.script(plans=[[step("a", "Go.", agent.name)]]))
    assert shown in failure.value.message and shown in chat.reasoning
    assert agent.url not in failure.value.message + chat.reasoning


@pytest.mark.parametrize(
    ("metadata", "content"), [({"urn:deputize:draft": True}, "Six."), ({}, "Five.\n\nSix.")]
)
async def test_text_that_is_taken_back(front, connect, metadata, content):
    first, seen = chunk("Five."), asyncio.Event()
    first["artifactUpdate"]["artifact"]["metadata"] = metadata
    async with mock_agent() as agent:
        begun, ended = {"task": task("working")}, update("completed")
        agent.on(
            STREAM, [begun, first, lambda _: seen.wait(), chunk("Six.", lastChunk=True), ended]
        )
        await asyncio.to_thread(front.register, name := unique(), agent.url, "none")
        chat = Chat(connect(), name)
        said = await chat.say("When?", lambda text: "Five" in text + chat.reasoning and seen.set())
    assert said == content


async def test_alike_conversations_never_share_a_task(connect):
    client, question = connect(), f"ask {unique()}?"
    first, second = Chat(client), Chat(client)
    await first.say(question), await second.say(question)
    asking = {first.task, second.task}
    for stranger in (first.fork(2, connect()), first.fork(2, user="someone")):
        assert await stranger.say("say mine") == "mine"
        assert stranger.task not in asking
    assert await asyncio.gather(first.say("red"), second.say("blue")) == ["red", "blue"]
    assert {first.task, second.task} == asking

    again = first.fork(2)
    assert (await again.say("red"), again.task) == ("red", first.task)


async def test_a_follow_up_continues_the_context_and_an_edit_does_not(front, connect):
    chat = Chat(connect())
    await chat.say("say one")
    context = await context_of(front, chat)
    await chat.say("say two")
    assert await context_of(front, chat) == context
    edited, tag = chat.fork(2), unique()
    await edited.say(f"say {tag}")
    assert await context_of(front, edited) != context
    assert front.calls(tag)[0]["parts"][1] == ["earlier", "Earlier goal: say one\nIts answer: one"]


async def test_a_retry_joins_the_task_and_a_regeneration_starts_another(front, connect):
    client, gate = connect(), unique()
    asked = {"model": "puppet", "messages": user(f"hold {gate}")}
    given_up = asyncio.create_task(client.chat.completions.create(**asked))
    await front.called(gate)
    given_up.cancel()
    await asyncio.wait([given_up])
    front.release(gate)
    retry = {"x-stainless-retry-count": "1"}
    done = await client.chat.completions.create(**asked, extra_headers=retry)
    assert done.choices[0].message.content == f"released {gate}"
    assert len(front.calls(gate)) == 1
    keyed = {"extra_headers": {"Idempotency-Key": "k"}}
    ids = [(await client.chat.completions.create(**asked, **o)).id for o in ({}, keyed, keyed)]
    assert done.id != ids[0] != ids[1] == ids[2]


async def test_stop_cancels_the_task_unless_the_request_has_an_idempotency_key(front, connect):
    token, gate = front.token_for(sub=unique()), unique()
    create, rpc = connect(token).chat.completions.create, Rpc(front.url, token=token)
    asked = {"model": "puppet", "messages": user(f"hold {gate}")}
    keyed = {"extra_headers": {"Idempotency-Key": "k"}}
    logged, ids = len(front.orchestrator.output()), []
    for options in (keyed, {}):
        async with await create(**asked, **options, stream=True) as stream:
            ids.append((await anext(stream)).id)
            await front.called(gate, len(ids))
    kept, stopped = ids

    async def is_canceled():
        return state(await rpc.get(stopped.removeprefix("chatcmpl-"))) == "canceled"

    await eventually(is_canceled)
    front.release(gate)
    done = await create(**asked, **keyed)
    assert (done.id, done.choices[0].message.content) == (kept, f"released {gate}")
    assert "Traceback" not in front.orchestrator.output()[logged:]


@pytest.mark.parametrize(
    ("approve", "result"), [(True, "stamped deed"), (False, "did not approve")]
)
async def test_chat_text_approves_nothing(front, connect, approve, result):
    token = front.token_for(sub=unique())
    chat = Chat(connect(token), "clerk")
    notice = await chat.say("deed")
    assert f"{front.url}/console/#/tasks/{chat.task}" in notice
    rpc = Rpc(front.url, token=token)
    [question] = questions(await rpc.get(chat.task))
    reply = {"question": question["id"], "approve": approve}
    for words in ("yes", json.dumps(reply)):
        assert await chat.say(words) == notice
    await rpc.send("", {"data": reply}, taskId=chat.task)
    assert result in await chat.say("And now?")


async def test_images_and_files_pass_both_ways(front, connect):
    chat, tag = Chat(connect()), unique()
    picture = f"data:image/png;base64,{base64.b64encode(b'PNG').decode()}"
    image = {"type": "image_url", "image_url": {"url": picture, "detail": "auto"}}
    answer = await chat.say([{"type": "text", "text": "return-file"}, image])
    assert answer == f"![image-1.png]({picture})"
    file = {"type": "file", "file": {"filename": "a.txt", "file_data": "aGk="}}
    await chat.say([{"type": "text", "text": f"say {tag}"}, file])
    assert front.calls(tag)[0]["parts"][1:] == [
        ["", {"file": "a.txt", "hex": b"hi".hex()}],
        ["conversation", {"file": "image-1.png", "hex": b"PNG".hex()}],
        ["earlier", "Earlier goal: return-file\nIts answer: ![image-1.png]()"],
    ]


async def test_a_whole_answer_has_its_usage_and_a_models_options_are_ignored(connect):
    tools = [{"type": "function", "function": {"name": "now"}}]
    done = await connect(scopes=["tasks:run"]).chat.completions.create(
        model="puppet", messages=user("spend 2"), temperature=1, tools=tools, extra_body={"x": 1}
    )
    assert (done.choices[0].message.content, done.choices[0].finish_reason) == ("spent", "stop")
    assert (done.usage.prompt_tokens, done.usage.completion_tokens) == (180, 20)


async def test_open_webuis_request_for_a_title_starts_no_task(front, connect):
    tag = unique()
    prompt = f"### Task:\nName this chat.\n<chat_history>\nUSER: mail {tag}\n</chat_history>"
    done = await connect().chat.completions.create(model="puppet", messages=user(prompt))
    assert (done.choices[0].message.content, front.calls(tag)) == ("{}", [])


@pytest.mark.parametrize(
    ("chore", "prompt", "calls"),
    [
        ("title_generation", "Gi samtalen et navn.", 0),
        ("", "### Task:\n<chat_history>\nHi\n</chat_history>", 1),
    ],
)
async def test_a_client_says_which_requests_are_its_own(outside, connect, chore, prompt, calls):
    agent = (await outside()).completes("Done.")
    await connect().chat.completions.create(
        model=agent.name, messages=user(prompt), extra_headers={"X-Chat-Task": chore}
    )
    assert agent.sends == calls


async def test_a_failed_task_is_an_error_that_is_not_retried(front, connect):
    client, goal = connect().with_options(max_retries=2), f"fail 9 {unique()}"
    with pytest.raises(openai.InternalServerError, match="broke on try 1") as raised:
        await client.chat.completions.create(model="puppet", messages=user(goal))
    assert raised.value.code == "task_failed"
    assert raised.value.request.headers["x-stainless-retry-count"] == "0"
    with pytest.raises(openai.APIError, match="broke on try 2"):
        await Chat(client).say(goal)


async def test_a_key_opens_only_these_routes_and_its_own_agents_until_it_is_removed(front, connect):
    added = add_client(front, agents=["clerk"])
    client = connect(added["client_secret"])
    assert [each.id async for each in client.models.list()] == ["deputize", "clerk"]
    with pytest.raises(openai.NotFoundError) as raised:
        await Chat(client).say("say hi")
    assert raised.value.code == "model_not_found"
    async with httpx.AsyncClient(base_url=front.url, headers=bearer(client.api_key)) as http:
        for path in ("/api/agents", "/v1/card", "/tasks"):
            assert (await http.get(path)).status_code == 401
        await http.delete(f"/api/clients/{added['client_id']}", headers=bearer(front.token))
    with pytest.raises(openai.AuthenticationError) as raised:
        await client.models.list()
    assert raised.value.code == "invalid_api_key"


async def test_limits_are_told_in_openais_shape(front, connect):
    with pytest.raises(openai.APIStatusError) as raised:
        await Chat(connect(monthly_cap={"runs": 0})).say("say hi")
    assert (raised.value.status_code, raised.value.code) == (402, "insufficient_quota")

    client, gate = connect(), unique()
    asked = {"model": "puppet", "messages": user(f"hold {gate}"), "stream": True}
    create = client.chat.completions.create
    async with await create(**asked), await create(**asked):
        with pytest.raises(openai.RateLimitError) as raised:
            await create(**asked)
    front.release(gate)
    assert raised.value.code == "rate_limit_exceeded"
    assert raised.value.response.headers["retry-after"] == "1"

    url = httpx.URL(front.url)
    reader, writer = await asyncio.open_connection(url.host, url.port)
    writer.write(
        f"POST /v1/chat/completions HTTP/1.1\r\nHost: {url.netloc.decode()}\r\n"
        "Connection: close\r\n"
        f"Authorization: Bearer {client.api_key}\r\nContent-Length: {10**10}\r\n\r\n".encode()
    )
    head, _, body = (await reader.read()).partition(b"\r\n\r\n")
    writer.close()
    assert b" 413 " in head
    assert json.loads(body)["error"]["code"] == "request_too_large"


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"messages": []}, "messages"),
        ({"n": 2}, "n"),
        ({"messages": [{"role": "assistant", "content": "Hi"}]}, "must be the user's"),
        ({"messages": user(" ")}, "not empty"),
        ({"messages": user([{"type": "text", "text": 1}])}, "needs a string"),
        ({"messages": user([{"type": "video"}])}, "not video"),
        ({"messages": user([{"type": "file", "file": {"file_id": "f"}}])}, "send `file_data`"),
        ({"messages": user([{"type": "image_url", "image_url": "data:;base64,!"}])}, "base64"),
        ({"messages": user([{"type": "image_url", "image_url": "data:,x"}])}, "has no text"),
    ],
)
async def test_a_bad_request_names_its_fault(front, connect, fields, problem):
    asked = {"model": "deputize", "messages": user("Hi"), **fields}
    with pytest.raises(openai.BadRequestError) as raised:
        await connect(front.token).chat.completions.create(**asked)
    assert problem in raised.value.body["message"]
    assert (raised.value.type, raised.value.param) == ("invalid_request_error", next(iter(fields)))
