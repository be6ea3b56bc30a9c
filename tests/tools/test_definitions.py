"""Defining tools, policies, skills and agents."""

import datetime
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field

from deputize import Agent, Policy, Rule, Skill, TaskContext, Tool, calculator, tool
from deputize.errors import ConfigError
from deputize.tools.skills import SkillFolders
from deputize.tools.tool import Invocation


class Guest(BaseModel):
    name: str


@tool
def reserve(
    task: TaskContext,
    day: datetime.date,
    guests: list[Guest],
    idempotency_key: str,
    copy: Literal["mail", "none"] = "none",
    floor: Annotated[int, Field(ge=0, description="0 is the ground.")] = 0,
):
    """Reserve a table.

    Args:
        day: When to come.
    """
    return task, day, guests, idempotency_key, copy


def test_hints_and_docstring_become_the_schema():
    fields = reserve.parameters["properties"]
    assert (reserve.name, reserve.description) == ("reserve", "Reserve a table.")
    assert (list(fields), reserve.effect) == (["day", "guests", "copy", "floor"], "neither")
    assert fields["day"] == {"type": "string", "format": "date", "description": "When to come."}
    assert (fields["floor"]["minimum"], fields["floor"]["description"]) == (0, "0 is the ground.")
    assert reserve.parameters["required"] == ["day", "guests"]


async def test_a_function_gets_typed_values():
    given = reserve.checked({"day": "2030-01-02", "guests": [{"name": "Ada"}], "floor": "2"})
    assert given["floor"] == 2
    result = await reserve.run(Invocation(given, "the task", "the key"))
    assert result == ("the task", datetime.date(2030, 1, 2), [Guest(name="Ada")], "the key", "none")


def test_a_schema_checks_arguments_and_never_fetches_a_reference(site):
    fields = {"n": {"type": "integer"}, "far": {"$ref": f"{site.url}/schema.json"}}
    made = Tool(name="t", description="", parameters={"properties": fields}, run=None)
    with pytest.raises(ValueError, match="n: 'x' is not of type 'integer'"):
        made.checked({"n": "x"})
    assert made.checked({"far": 1}) == {"far": 1}
    assert not any("schema.json" in each.path for each in site.requests)


def test_deny_beats_ask_and_ask_beats_allow():
    large = Rule(tool="git__*", arguments={"force": True, "branch": "[main]*"})
    policy = Policy(allow=["git__*"], ask=["git__push"], deny=[large, "git__rm"], default="deny")
    assert policy.decide("git__log", {}) == "allow"
    assert policy.decide("git__push", {"force": True, "branch": "m"}) == "ask"
    assert policy.decide("git__push", {"force": True, "branch": "[main] x"}) == "deny"
    assert policy.decide("other", {}) == "deny"
    assert [policy.hides(name) for name in ("git__push", "git__rm", "other")] == [False, True, True]


async def echo(task):
    """Repeats
    what it is told.

    More for the reader of the code."""


def test_a_card_is_made_from_a_function():
    card = Agent(echo)._service().card
    assert (card.name, card.description) == ("echo", "Repeats what it is told.")
    assert [(each.id, list(each.tags)) for each in card.skills] == [("echo", ["echo"])]
    named = Agent(name="parrot", skills=[Skill(id="mimic", description="Mimics.")])(echo)
    assert [each.id for each in named._service().card.skills] == ["mimic"]


def unhinted(*values):
    pass


def opaque(handle: Invocation):
    pass


@pytest.mark.parametrize(
    ("define", "why"),
    [
        (lambda: tool(lambda: 1), "cannot name a tool"),
        (lambda: tool(unhinted), "must take values by name"),
        (lambda: tool(opaque), "cannot be written as JSON"),
        (lambda: tool(echo, effect="readonly"), "must be read-only"),
        (lambda: Agent(unhinted), "async def"),
        (lambda: Agent(echo, instructions="Hi."), "not both"),
        (lambda: Agent(echo, model="openai:x"), "for an agent with instructions"),
        (lambda: Agent(name="a")._service(), "needs a function or instructions"),
        (lambda: Agent(instructions="Hi.")._service(), "needs a name"),
        (lambda: Agent(instructions="Hi.", strategy="raect"), "did you mean 'react'"),
        (lambda: Agent(tools=[calculator, calculator]), "Two tools"),
        (lambda: Agent(tools=["calculator"]), "is not a tool"),
        (lambda: Agent(tools=[Agent(echo)]), "give AgentTool its address"),
        (lambda: Agent(tools=[reserve], policy=Policy(deny=["resrve"])), "mean 'reserve'"),
        (
            lambda: Agent(
                tools=[reserve], policy=Policy(ask=[Rule(tool="reserve", arguments={"dy": "*"})])
            ),
            "mean 'day'",
        ),
        (lambda: Agent(instructions="Hi.", acceptance={"tool": "run"}), "a tool the agent lacks"),
    ],
)
def test_a_mistake_is_refused_where_it_is_made(define, why):
    with pytest.raises(ConfigError, match=why):
        define()


@pytest.mark.parametrize(
    "saved",
    [
        b"---\nname: tea\ndescription: 'Use when: thirsty'\n---\nBoil water.\n",
        b"---\nname: tea\ndescription: Use when: thirsty\n---\nBoil water.",
        b"\xef\xbb\xbf---\r\ndescription: >\r\n  Use when:\r\n  thirsty\r\n--- \r\n\r\nBoil water.",
    ],
)
def test_a_skill_as_people_save_it(tmp_path, saved):
    (tmp_path / "tea").mkdir()
    (tmp_path / "tea/SKILL.md").write_bytes(saved)
    for path in (tmp_path, tmp_path / "tea"):
        folders = SkillFolders([path])
        assert folders.skills == [Skill(id="tea", description="Use when: thirsty")]
        assert folders.load_skill("tea") == "Boil water."


def test_a_skill_gives_only_its_own_files(tmp_path):
    (tmp_path / "tea/notes").mkdir(parents=True)
    (tmp_path / "tea/SKILL.md").write_text("---\ndescription: Tea.\n---\nSee the notes.")
    (tmp_path / "tea/__pycache__").mkdir()
    for name in ("tea/notes/green.md", "tea/.env", "tea/__pycache__/brew.pyc", "other.txt"):
        (tmp_path / name).write_text("80 degrees")
    (tmp_path / "tea/link.txt").symlink_to(tmp_path / "other.txt")
    folders = SkillFolders([tmp_path])
    assert folders.load_skill("tea").endswith("Files of this skill: notes/green.md")
    assert folders.load_skill("tea", "notes/green.md") == "80 degrees"
    for name in ("../other.txt", "link.txt", ".env", "notes"):
        with pytest.raises(ValueError, match=r"outside|no file"):
            folders.load_skill("tea", name)


@pytest.mark.parametrize(
    ("text", "why"), [("Boil water.", "must start with"), ("---\nname: tea\n---\n", "description")]
)
def test_a_skill_without_a_description_is_refused(tmp_path, text, why):
    (tmp_path / "SKILL.md").write_text(text)
    with pytest.raises(ConfigError, match=why):
        SkillFolders([tmp_path])
