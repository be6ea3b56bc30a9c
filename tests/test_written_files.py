"""What is common to the files that people write, and the settings' own."""

from pathlib import Path

import pytest

from deputize.errors import ConfigError
from deputize.evals.cases import read_cases
from deputize.schemas.plan import read_plan
from deputize.settings import Settings
from deputize.tools.mcp.editors import read_servers


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(name, text):
        path = Path(name)
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        return path

    return write


@pytest.mark.parametrize("typed", ["3.10", "1.0e+3", "+49", "0x1F", "1_000", "007", "-5"])
def test_a_number_that_stands_for_text_is_as_it_was_typed(write, typed):
    plan = write("a.yaml", f"steps:\n- {{id: a, agent: b, input: {typed}, timeout: 1.50}}")
    [step] = read_plan(plan).steps
    assert (step.input, step.timeout) == (typed, 1.5)
    servers = write("b.yaml", f"mcpServers:\n  a: {{command: uvx, args: [{typed}]}}")
    assert read_servers(servers)["a"].args == [typed]


def test_an_editors_json_may_have_comments_and_last_commas(write):
    text = """{
      // Ours.
      "servers": {
        "a": {"url": "https://a.test//x", "headers": {"B": "/* b */,}",},}, /* And
        theirs. */
        "c": {"command": "uvx", "args": [3.10,], "autoApprove": [], "timeout": 5},
      },
    }"""
    a, c = read_servers(write("mcp.json", text)).values()
    assert (a.url, a.headers, c.args) == ("https://a.test//x", {"B": "/* b */,}"}, ["3.10"])
    with pytest.raises(ConfigError, match="line 6: timeout"):
        read_servers(write("mcp.json", text.replace("5}", "0}")))


def test_a_file_that_was_copied_from_a_page_is_the_same(write):
    plain = "steps:\n  - id: a\n    agent: b\n    input: c\n"
    copied = "```yaml\n" + plain.replace(" ", "\N{NO-BREAK SPACE}") + "```\n"
    assert read_plan(write("b.yaml", copied)) == read_plan(write("a.yaml", plain))
    with pytest.raises(ConfigError, match="line 4: unknown key 'agnet'"):
        read_plan(write("b.yaml", copied.replace("agent", "agnet")))
    lines = '```json\n// Easy.\n{"question": "a // b", "answer": 1,}\n```'
    [case] = read_cases(write("q.jsonl", lines))
    assert (case.question, case.answer) == ("a // b", "1")


def test_json_may_not_give_a_key_twice(write):
    with pytest.raises(ConfigError, match="the key 'a' is given twice"):
        read_servers(write("mcp.json", '{"servers": {"a": {"command": "x"}, "a": {}}}'))


def test_a_question_does_not_lose_its_documents_to_a_slip(write):
    with pytest.raises(ConfigError, match=r"line 1: .*did you mean 'documents'"):
        read_cases(write("q.jsonl", '{"question": "a", "answer": "b", "document": ["c"]}'))


def test_a_path_in_the_settings_is_relative_to_their_file(write, tmp_path):
    write("home/deputize.yaml", "docs: notes\nclient_id: 1234\nmodel: 3.10")
    settings = Settings.load(home="home")
    assert (settings.docs, settings.client_id) == (tmp_path / "home/notes", "1234")
    assert settings.model == "3.10"


def test_a_bad_setting_in_the_file_is_refused_with_its_line(write):
    write("deputize.yaml", "model: a:b\nrate-limit: lots")
    with pytest.raises(ConfigError, match=r"deputize\.yaml, line 2: bad setting rate_limit"):
        Settings.load()
