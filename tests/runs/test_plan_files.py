"""Reading a workflow file."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deputize.errors import ConfigError
from deputize.schemas.plan import read_plan
from deputize.schemas.template import literal, pieces

CLEAN = """\
name: café
steps:
  - id: a
    agent: weather
    input: Forecast at 15:00 for {{ goal }}
  - id: b
    agent: worker
    when: {value: "{{ steps.a.text }}", equals: no}
    input: 15:00
"""


def read(tmp_path, content, name="flow.yaml"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_plan(tmp_path / name)


def test_times_and_words_stay_text(tmp_path):
    second = read(tmp_path, CLEAN).steps[1]
    assert (second.input, second.when.equals) == ("15:00", "no")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_is_the_same_plan(tmp_path, encoding):
    assert read(tmp_path, CLEAN.replace("\n", "\r\n").encode(encoding)) == read(tmp_path, CLEAN)


def test_json_with_tabs_and_the_messages_wrapping_is_the_same_plan(tmp_path):
    plan = read(tmp_path, CLEAN)
    wrapped = json.dumps({"plan": plan.model_dump(exclude_defaults=True)}, indent="\t")
    assert read(tmp_path, wrapped, "flow.json") == plan


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("agent: worker", "agnet: worker", 7, "unknown key 'agnet' (did you mean 'agent'?)"),
        ("steps.a.text", "steps.c.text", 8, "unknown step 'c'"),
        ("{{ goal }}", "{{ steps.b.text }}", 3, "cycle: a -> b -> a"),
        ("{{ goal }}", "{{ inputs.city }}", 5, "not listed under inputs"),
        ("id: b", "id: a", 6, "two steps have the id 'a'"),
        ("id: b", "id: review", 6, "reserved"),
        ("    input: 15:00", "    input: x\n    input: y", 10, "given twice"),
        ("    input: 15:00", "\tinput: x", 9, "has a tab"),
        ("    input: 15:00", "    input: {{ goal }}", 9, "in quotes"),
        ("    input: 15:00", "    input: {{ goal }} and more", 9, "in quotes"),
        ("    input: 15:00", "    input: Sum up: all", 9, "in quotes"),
        ("    input: 15:00", "", 6, "the key 'input' is missing"),
        (", equals: no", "", 8, "expected one of equals"),
        (", equals: no", ", equal: no", 8, "unknown key 'equal' (did you mean 'equals'?)"),
        ("steps.a.text", "item.amount", 8, "{{ item.amount }} is not known here"),
        ("steps.a.text", "steps.a.results", 8, "only for a step that has for_each"),
        ("agent: worker", "agent: worker\n    tool: add", 10, "calls a tool, so it takes no input"),
        ("agent: worker", "agent: worker\n    arguments: {a: 1}", 8, "names no tool"),
        ("input: 15:00", "tool: add\n    arguments: {a: ['{{ gaol }}']}", 10, "not known here"),
        ("agent: worker", "agent: worker\n    approve: each", 8, "has no for_each"),
        ("agent: worker", "agent: worker\n    approve: all", 8, "expected true, false or each"),
    ],
)
def test_an_invalid_file_is_refused_with_line_and_cause(tmp_path, old, new, line, cause):
    with pytest.raises(ConfigError) as refused:
        read(tmp_path, CLEAN.replace(old, new))
    assert f"flow.yaml, line {line}: " in str(refused.value)
    assert cause in str(refused.value)


def test_aliases_that_multiply_are_refused(tmp_path):
    levels = [f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]" for n in range(12)]
    with pytest.raises(ConfigError, match="aliases"):
        read(tmp_path, "\n".join(["a0: &a0 [x]", *levels]))


@given(st.lists(st.sampled_from(["{{", "}}", "{", " ", "goal", '"', "steps.a.text"])).map("".join))
def test_any_text_can_be_written_as_a_template(text):
    assert "".join(pieces(literal(text), lambda _: "EXPANDED")) == text
