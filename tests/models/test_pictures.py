"""Pictures and PDFs go to a model that takes them, and the task says what was left out."""

import base64
import json
import sys

import pytest

from deputize import File, McpServers, Model, Workspace, tool
from deputize.agents.worker import create
from deputize.errors import TaskError
from deputize.testing import ScriptedModel, ToolCall
from support.providers import (
    KEY,
    PNG,
    answering,
    anthropic,
    chat,
    gemini,
    in_turn,
    refusal,
    responses,
    scan,
)
from support.scripted import small_model
from support.services import TESTS
from support.thinking import new_task, reported, resumed, think

PHOTO = File("photo.jpg", PNG, "image/jpeg")
SEEN = File("photo.jpg", PNG, "image/png")


def encoded(file):
    """Google's SDK uses the other alphabet."""
    return base64.b64encode(file.content).decode().replace("+", "-").replace("/", "_").rstrip("=")


async def left_out(task):
    return [each for each in await reported(task) if each.startswith("Left out")]


@pytest.mark.parametrize(
    ("name", "reply"),
    [
        ("anthropic:claude-sonnet-5-5", anthropic),
        ("openai:gpt-6.1-sol", responses),
        ("google:gemini-3.8-flash", gemini),
        ("served", chat),
    ],
)
async def test_an_attachment_and_a_tool_s_file_reach_each_provider(name, reply, monkeypatch):
    camera = tool(lambda expression: ["Taken.", PHOTO], name="calculator", description="Look.")
    with in_turn(reply(), reply("Red.")) as server:
        for provider in ("OPENAI", "ANTHROPIC", "GOOGLE_GEMINI"):
            monkeypatch.setenv(f"{provider}_BASE_URL", server.url)
            monkeypatch.setenv(f"{provider.partition('_')[0]}_API_KEY", KEY)
        task = new_task(
            "What colour?",
            pdf := scan(),
            model=name,
            model_url=server.url if name == "served" else None,
        )
        assert await think(task, tools=[camera]) == "Red."
    first, second = (
        json.dumps(e.json).replace("+", "-").replace("/", "_") for e in server.requests
    )
    assert encoded(pdf) in first and "Not read" not in first
    assert encoded(PHOTO) in second and "image_jpeg" not in second
    assert await left_out(task) == []


async def test_the_worker_shows_a_picture_and_does_not_call_it_unreadable():
    model = ScriptedModel("Red.")
    with model.serve() as env:
        task = new_task("What colour?", PHOTO, model="a", model_url=env["DEPUTIZE_MODEL_URL"])
        assert await create()._run(task) == "Red."
    instructions, question = model.requests[0].messages
    assert [each.content for each in question.files] == [PNG]
    assert "Could not be read" not in instructions.text
    assert not any("photo.jpg" in each for each in await reported(task))


async def test_an_mcp_server_s_picture_is_shown_and_outlasts_a_restart():
    picture = {"type": "image", "mimeType": "image/png", "data": base64.b64encode(PNG).decode()}
    call = ToolCall(name="a__say", arguments={"result": {"content": [picture]}})
    older = {"command": sys.executable, "args": [str(TESTS / "support/mcp_older_server.py")]}
    servers, task = McpServers({"a": older}), new_task("Look")
    async with servers.running(task.settings):
        tools = await servers.tools(task)
        with pytest.raises(RuntimeError):
            await think(task, ScriptedModel(call, RuntimeError("Killed.")), tools=tools)
    await think(await resumed(task), model := ScriptedModel("Red."), tools=tools)
    assert model.requests[0].messages[-1].files == [File("picture", PNG, "image/png")]


async def test_a_model_that_cannot_look_is_told_and_so_is_the_caller(tmp_path):
    (tmp_path / "b.png").write_bytes(PNG)
    model = small_model({"tool": "read_file", "arguments": {"path": "b.png"}}, {"answer": "?"})
    task = new_task("What colour?", PHOTO)
    await think(task, model, tools=[Workspace(tmp_path).read_file])
    last = model.requests[-1].messages
    assert not any(each.files for each in last)
    assert "you cannot look at it: b.png" in last[-1].text
    assert await left_out(task) == [
        f"Left out, since The scripted model cannot look at such pictures: {name}."
        for name in ("photo.jpg", "b.png")
    ]


async def test_a_server_that_refuses_a_picture_is_asked_without_it():
    def reply(request):
        blind = "image_url" in json.dumps(request.json)
        return refusal(404, "No endpoints found that support image input") if blind else chat("?")

    with answering(reply) as server:
        task = new_task("What colour?", PHOTO, model="a", model_url=server.url)
        assert await think(task) == "?"
    [note] = await left_out(task)
    assert "photo.jpg. It said: No endpoints found" in note


async def test_a_function_shows_files_itself_and_one_too_long_is_left_out():
    model, task = ScriptedModel("Red."), new_task("Look")
    await Model(task, model).ask("Say.", "What colour?", files=[scan(pages=30), PHOTO])
    assert model.requests[0].messages[-1].files == [SEEN]
    assert "has no room for it: scan.pdf" in (await left_out(task))[0]
    with pytest.raises(TaskError, match=r"a\.png is not a PNG"):
        await Model(task, model).ask("Say.", "This?", files=[File("a.png", b"text")])
