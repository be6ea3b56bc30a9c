"""How a run ended and what it cites, as the client, the commands and MCP's report give them."""

import json
import subprocess
import sys

import pytest

from deputize import Client
from deputize.mcp_server.reports import TaskReport
from support.services import environment
from support.stage import open_stage, step

PASSED = {"name": "quotations", "outcome": "passed"}
DOUBT = {"name": "figures", "outcome": "unverified", "detail": "1999 is in no source."}
CHECKED = {"decision": "approve", "checks": [PASSED]}
NOT_VERIFIED = {"decision": "approve", "reason": "Fine.", "checks": [PASSED, DOUBT]}
REJECTED = {"decision": "replan", "final": True, "reason": "It is the wrong year."}
NOT_FOUND = REJECTED | {"not_found": True, "reason": "Not found in the documents: the year."}
CITED = '[1] notes.md, page 2: "1999"'


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    with open_stage(tmp_path_factory.mktemp("stage")) as stage:
        yield stage


def goal(stage, *verdicts, words="1999"):
    return stage.script(plans=[[step("a", f"cite {words}")]], verdicts=verdicts)


def command(stage, *arguments):
    return subprocess.run(
        [sys.executable, "-m", "deputize", *arguments],
        env=environment(stage.home, DEPUTIZE_URL=stage.url, DEPUTIZE_TOKEN=stage.token),
        cwd=stage.folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize(
    ("verdict", "out", "lines"),
    [
        (CHECKED, "1999\n", [CITED, "Checked: every check passed."]),
        (NOT_VERIFIED, "1999\n", [CITED, "Not verified: 1999 is in no source."]),
        (REJECTED, "", [CITED, "Not verified: It is the wrong year."]),
        (NOT_FOUND, "", ["Not found: the documents do not hold the answer."]),
    ],
)
def test_run_shows_the_ending_on_standard_error(stage, verdict, out, lines):
    done = command(stage, "run", goal(stage, verdict))
    assert (done.stdout, done.returncode) == (out, 0 if out else 1)
    assert done.stderr.splitlines()[-1 - len(lines) : -1] == lines
    assert (CITED in done.stderr) == (CITED in lines)


async def test_a_quotation_cannot_act_on_the_terminal_or_pass_for_a_line(stage):
    async with Client(stage.url, token=stage.token) as client:
        task = await client.run(goal(stage, NOT_VERIFIED, words="a\x1b[2J\nChecked: yes"))
    assert command(stage, "tasks", "show", task.id).stderr.splitlines() == [
        '[1] notes.md, page 2: "a\\x1b[2J Checked: yes"',
        "Not verified: 1999 is in no source.",
    ]


async def test_the_client_and_the_mcp_report_give_the_ending(stage):
    async with Client(stage.url, token=stage.token) as client:
        task = await client.run(goal(stage, NOT_VERIFIED))
        unreviewed = await client.run("cite 1999", agent="puppet")
        revised = await client.run(goal(stage, {"decision": "revise", "reason": "No."}, CHECKED))
    [citation] = task.citations
    assert (task.outcome, citation.passage) == ("not-verified", "It says 1999 here.")
    assert (unreviewed.outcome, unreviewed.citations) == (None, [citation])
    assert (revised.outcome, revised.citations) == ("checked", [])
    assert TaskReport.of(task).model_dump(include={"outcome", "outcome_reason", "citations"}) == {
        "outcome": "not-verified",
        "outcome_reason": "1999 is in no source.",
        "citations": [{"source": "notes.md, page 2", "quotation": "1999"}],
    }


def test_eval_counts_the_endings_and_keeps_their_reasons(stage):
    verdicts = REJECTED, CHECKED, NOT_VERIFIED, NOT_FOUND
    rows = [{"question": goal(stage, each), "answer": 1999} for each in verdicts]
    (stage.folder / "quiz.jsonl").write_text("\n".join(map(json.dumps, rows)))
    [summary] = json.loads(command(stage, "eval", "quiz.jsonl", "--skip=1", "--json").stdout)[
        "targets"
    ]
    assert [summary[key] for key in ("checked", "not_verified", "not_found")] == [1, 1, 1]
    row = command(stage, "eval", "quiz.jsonl", "--skip=1").stdout.splitlines()[1]
    assert row.split()[-8:] == ["1", "1", "1", "100%", "50%", "0", "0", "4"]
    kept = (stage.folder / "quiz.results.jsonl").read_text().splitlines()
    assert [json.loads(line)["review"] for line in kept[1:]] == [
        DOUBT["detail"],
        NOT_FOUND["reason"],
    ]
