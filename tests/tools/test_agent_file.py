import json
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml

from deputize.agent_file import load_agent
from deputize.errors import ConfigError

ROOT = Path(__file__).parents[2]
SCHEMA = ROOT / "docs/schemas/agent.json"
HEAD = "name: helper\ndescription: Helps.\ninstructions: Be brief.\n"


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))

    def write_and_load(more):
        (tmp_path / "agent.yaml").write_text(HEAD + more)
        return load_agent(tmp_path / "agent.yaml")

    return write_and_load


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/agents/*.yaml")), ids=lambda p: p.name)
def test_the_schema_takes_each_example_and_refuses_a_misspelt_key(path):
    validator = jsonschema.Draft202012Validator(json.loads(SCHEMA.read_text()))
    written = yaml.safe_load(path.read_text())
    validator.validate(written)
    assert not validator.is_valid(written | {"toosl": []})


def test_three_keys_are_enough_and_turn_on_no_tool(load):
    agent = load("tools:\n  # - calculator\n")
    assert (agent._service().card.name, agent._tools, agent._toolsets) == ("helper", [], [])


def test_a_workspace_is_read_only_until_more_is_listed(load):
    assert [each.name for each in load("workspace: .")._tools] == ["list_files", "read_file"]


def test_own_tools_come_from_beside_the_file(load, tmp_path):
    (tmp_path / "beside_the_file.py").write_text("def double(n: int):\n    return n * 2\n")
    [found] = load("tools:\n  - {name: 'beside_the_file:double', timeout: 5}")._tools
    assert (found.name, found.timeout) == ("double", 5)


def test_a_models_file_is_beside_the_agents(load, tmp_path):
    (tmp_path / "small.gguf").touch()
    models = [
        load(f"model: local:{name}")._function.__self__.model for name in ("small.gguf", "a/b")
    ]
    assert [each.name for each in models] == [f"local:{tmp_path / 'small.gguf'}", "local:a/b"]


@pytest.mark.parametrize(
    ("more", "error"),
    [
        ("stratgy: x", "line 4: unknown key 'stratgy' (did you mean 'strategy'?)"),
        ("tools:\n  - calculator\n  - calculater", "line 6: unknown tool 'calculater' (did you"),
        ("tools: [run_command]", "line 4: run_command needs the key `workspace`"),
        ("tools: [web_search]", "needs the key `web_search`"),
        ("tools: ['no_such_module:f']", "cannot import no_such_module:f"),
        ("strategy: reflexoin", "did you mean 'reflexion'"),
        ("strategy: {name: react, max_step: 3}", "did you mean 'max_steps'"),
        ("documents: nowhere", "line 4: The documents folder"),
        ("workspace: ${NOT_SET_ANYWHERE}", "NOT_SET_ANYWHERE is not set"),
        ("skills: [nowhere]", "nowhere does not exist"),
        ("skills:\n  - id: a", "line 5: the key 'description' is missing"),
        ("policy:\n  deny:\n    - arguments: {}", "line 6: the key 'tool' is missing"),
        ("tools: [calculator]\npolicy: {deny: [calculate]}", "did you mean 'calculator'"),
        ("mcpServers:\n  git: {comand: x}", "line 5: git: unknown key 'comand' (did you mean"),
        ("mcpServers:\n  git: {command: x, arg: [y]}", "did you mean 'args'"),
        ("mcpServers:\n  git: {args: [y]}", "line 5: git: a server needs either"),
        ("mcpServers:\n  a: {command: x, disabledTool: [y]}", "did you mean 'disabledTools'"),
        ("mcpServers:\n  a: {command: x, env: {K: '${input:key}'}}", "write ${NAME}"),
        ("mcpservers: {}", "did you mean 'mcpServers'"),
        ("tools: [calculator]\nstrategy: {name: mrkl, experts: [calculater]}", "'calculator'?"),
        ("mcpServers: nowhere.json", "Cannot read"),
        ("agents: [localhost]", "line 4: An agent's url must start with"),
    ],
)
def test_a_mistake_is_named(load, more, error):
    with pytest.raises(ConfigError) as raised:
        load(more)
    assert error in str(raised.value)
