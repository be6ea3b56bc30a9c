"""The README's first command on the real embedded model, word for word and in Chinese."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from support.services import environment
from support.wire import artifact, progress

ROOT = Path(__file__).parent.parent
IN_CHINESE = "《盗梦空间》导演的出生年份加上《黑客帝国》的上映年份是多少？"


@pytest.mark.embedded_model
@pytest.mark.timeout(3000)
@pytest.mark.parametrize("goal", [None, IN_CHINESE], ids=["as written", "in Chinese"])
def test_the_first_command_gives_the_answer_and_cites_both_years(tmp_path, goal):
    readme = (ROOT / "README.md").read_text("utf-8")
    command = re.search(r"^scripts/deputize run .*", readme, re.MULTILINE)[0]

    def run(line):
        done = subprocess.run(
            line, shell=True, cwd=ROOT, env=environment(tmp_path), capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done

    done = run(re.sub(r'".*"', f'"{goal}"', command) if goal else command)
    assert re.search(r"(?<!\d)3,?969(?!\d)", done.stdout)
    cited = " ".join(re.findall(r'^\[\d+\] .+?: "(.+)"$', done.stderr, re.MULTILINE))
    assert ("1970" in cited, "1999" in cited) == (True, True)

    [listed] = json.loads(run("scripts/deputize tasks list --json").stdout)["tasks"]
    task = json.loads(run(f"scripts/deputize tasks show {listed['id']} --json").stdout)
    assert "calculator" in [event["tool"] for event in progress(task, "tool_called")]
    # Whether a small model is sure enough to call it checked differs with the processor's rounding.
    verdict = artifact(task, "review")[0]["data"]
    passed = {check["name"] for check in verdict["checks"] if check["outcome"] == "passed"}
    assert (verdict["decision"], passed >= {"quotations", "calculation"}) == ("approve", True)
