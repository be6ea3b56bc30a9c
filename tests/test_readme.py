"""The README's first command, word for word, on the real embedded model."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from support.services import environment
from support.wire import artifact, progress

ROOT = Path(__file__).parent.parent


@pytest.mark.embedded_model
@pytest.mark.timeout(1500)
def test_the_first_command_answers_from_two_look_ups_and_a_calculation(tmp_path):
    command = re.search(r"^scripts/deputize run .*", (ROOT / "README.md").read_text(), re.MULTILINE)

    def run(line):
        done = subprocess.run(
            line, shell=True, cwd=ROOT, env=environment(tmp_path), capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert re.search(r"\b3,?969\b", run(command[0]))
    [listed] = json.loads(run("scripts/deputize tasks list --json"))["tasks"]
    task = json.loads(run(f"scripts/deputize tasks show {listed['id']} --json"))
    tools = [event["tool"] for event in progress(task, "tool_called")]
    assert (tools.count("search_documents") >= 2, "calculator" in tools) == (True, True)
    assert artifact(task, "review")[0]["data"]["decision"] == "approve"
