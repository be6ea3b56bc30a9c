"""The command table, and the commands that need no network."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from deputize.cli import COMMANDS, app
from deputize.cli.downloads import save
from deputize.cli.goal import read_inputs
from deputize.errors import ConfigError
from deputize.protocol import File
from support.commands import DEPUTIZE

ROOT = Path(__file__).parents[2]


def test_help_imports_no_command_and_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "deputize", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert {name for name in imported if name.startswith("deputize.")} <= {"deputize.cli"}
    assert not imported & {"rich", "pydantic", "httpx", "a2a"}
    assert all(f"\n  {name} " in done.stdout for name in COMMANDS)


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_loads_and_is_in_the_manual(name):
    result = CliRunner().invoke(app, [name, "--help"], prog_name="deputize")
    assert result.exit_code == 0, result.output
    assert result.output.startswith(f"Usage: deputize {name} ")
    assert f"| `{name}" in (ROOT / "docs" / "cli.md").read_text()


def test_completion_reaches_a_subcommands_options():
    line = {"COMP_WORDS": "deputize tasks reply --qu", "COMP_CWORD": "3"}
    env = os.environ | line | {"_DEPUTIZE_COMPLETE": "complete_bash"}
    assert subprocess.check_output(DEPUTIZE, env=env, text=True).split() == ["--question"]


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["run"], "Give a goal"),
        (["run", " "], "Give a goal"),
        (["run", "x", "--docs", "nowhere"], "nowhere does not exist"),
        (["run", "x", "--docs", "note.txt"], "is not a folder"),
        (["run", "x", "--file", "nowhere"], "Cannot read nowhere"),
        (["run", "x", "--file", ".", "--file", "."], ". is too large"),
        (["run", "x", "--file", "note.txt", "--file", "note.txt"], "note.txt is too large"),
        (["run", "x", "--model", "gpt"], "provider:name"),
        (["run", "x", "--plan", "note.txt"], "note.txt, line 1"),
        (["run", "x", "--agent", "a", "--plan-only"], "cannot be used together"),
        (["run", "x", "--no-review", "--expect", "1"], "cannot be used together"),
        (["run", "x", "--match", "("], "not a regular expression"),
        (["run", "x", "--schema", "schema.yaml"], "schema.yaml, line 2: not a JSON Schema"),
        (["run", "x", "--input", "city"], "NAME=TEXT"),
        (["run", "x", "--input", "n:=one"], "--input n is not JSON"),
        (["run", "x", "--max-tokens", "-1"], "Bad budget: tokens"),
        (["run", "x", "--output", "note.txt"], "note.txt is not a folder"),
        (["run", "x", "--detach"], "Start `deputize up` first"),
        (["up", "--docs", "nowhere"], "nowhere does not exist"),
        (["up", "--model", "anthropic:a"], "needs a key: set ANTHROPIC_API_KEY"),
        (["up", "--port", "70000"], "port"),
        (["tasks", "list", "--state", "complete"], "did you mean 'completed'"),
        (["tasks", "reply", "abcd"], "Give the answer"),
    ],
)
def test_bad_input_is_refused_before_anything_starts(args, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DEPUTIZE_MAX_BODY_BYTES", "100")
    for name in [each for each in os.environ if each.startswith("ANTHROPIC_")]:
        monkeypatch.delenv(name)
    Path("note.txt").write_text("x" * 50)
    Path("schema.yaml").write_text("title: Answer\ntype: numbre\n")
    with pytest.raises(ConfigError) as raised:
        CliRunner().invoke(app, args, catch_exceptions=False)
    assert words in str(raised.value)
    assert not Path(os.environ["DEPUTIZE_HOME"]).exists()


def test_an_input_is_text_unless_it_is_marked_as_json():
    given = ["zip=01234", "sum=a=b", "cities:=[1, true]", "empty="]
    assert read_inputs(given) == {"zip": "01234", "sum": "a=b", "cities": [1, True], "empty": ""}


def test_saving_a_file_replaces_nothing(tmp_path):
    (tmp_path / "a.txt").write_text("mine")
    (tmp_path / "a-2.txt").symlink_to(tmp_path / "elsewhere")
    assert save(File("C:\\x\\a.txt", b"new"), tmp_path) == tmp_path / "a-3.txt"
    assert save(File("a.txt", b"new"), tmp_path) == tmp_path / "a-3.txt"
    assert save(File("..", b"", "image/png"), tmp_path) == tmp_path / "file.png"
    assert (tmp_path / "a.txt").read_text() == "mine"
    assert not (tmp_path / "elsewhere").exists()


@pytest.mark.parametrize("flags", [[], ["--yaml"]])
def test_a_new_agent_passes_its_own_test(flags, tmp_path):
    folder = tmp_path / "My Agent"
    assert CliRunner().invoke(app, ["init", str(folder), *flags]).exit_code == 0
    command = [sys.executable, "-m", "pytest", "-q", str(folder)]
    env = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert "1 passed" in done.stdout, done.stdout

    with pytest.raises(ConfigError, match="already exists"):
        CliRunner().invoke(app, ["init", str(folder)], catch_exceptions=False)


@pytest.mark.parametrize("command", ["agents show", "triggers show", "clients remove"])
@pytest.mark.parametrize("name", ["", ".", "..", "a/pause"])
def test_a_name_that_would_lead_to_another_route_is_refused(command, name):
    env = {"DEPUTIZE_URL": "http://127.0.0.1:1", "DEPUTIZE_TOKEN": "any"}
    refused = CliRunner().invoke(app, [*command.split(), name], env=env).exception
    assert isinstance(refused, ConfigError)
    assert f"can be named {name!r}" in str(refused)
