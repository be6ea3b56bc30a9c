"""What a person sees and types, at a real terminal and through a pipe."""

import json
import re

from deputize.cli.terminal import safe

TASK = r"[Tt]ask ([0-9a-f-]{32,36})"


def test_a_question_is_asked_and_answered_at_the_terminal(at_desk):
    terminal = at_desk.terminal("run", "ask Which city?")
    terminal.expect(r"The task asks: Which city\?\n> ")
    terminal.type("\n")
    terminal.expect("> ")
    terminal.type("Zürich\n")
    terminal.expect("You said Zürich")
    assert terminal.finish() == 0
    assert terminal.raw.rindex(b"\x1b[?25h") > terminal.raw.rindex(b"\x1b[?25l"), "cursor hidden"


def test_only_a_plain_yes_typed_after_the_question_approves(at_desk):
    terminal = at_desk.terminal("run", "confirm Pay the bill?", typed="yes\n")
    terminal.expect(r"needs approval: Pay the bill\?\n +amount: 40\nApprove\? \[y/n\] ")
    terminal.type("yes if it is cheap\n")
    terminal.expect(r"Approve\?")
    terminal.type("No, too dear\n")
    terminal.expect("denied: too dear")
    assert terminal.finish() == 0


def test_ctrl_d_leaves_the_question_for_a_later_command(at_desk):
    terminal = at_desk.terminal("run", "confirm Pay?")
    terminal.expect(r"Approve\?")
    terminal.type("\x04")
    task = terminal.expect(r"deputize tasks approve (\S+) ")[1]
    assert terminal.finish() == 3

    as_text = at_desk.run("tasks", "reply", task, "yes")
    assert (as_text.status, "waits for an approval" in as_text.stderr) == (1, True)
    approved = at_desk.run("tasks", "approve", task[:8])
    assert (approved.status, approved.stdout) == (0, "approved\n")


def test_a_download_has_a_bar_and_ctrl_c_cancels_the_task(at_desk, tmp_path):
    terminal = at_desk.terminal("run", f"load {tmp_path / 'never'}")
    terminal.expect("Fetching\n +━{12}─{12} 50% +500.0 MB of 1.0 GB")
    terminal.type("\x03")
    task = terminal.expect(r"deputize tasks retry (\S+)\n")[1]
    assert terminal.finish() == 130
    assert "Traceback" not in terminal.text
    assert at_desk.json("tasks", "show", task)["status"]["state"] == "TASK_STATE_CANCELED"


def test_a_pipe_gets_a_line_for_each_tenth_of_a_download(at_desk, tmp_path):
    done = at_desk.run("run", f"load {tmp_path}", "--json")
    assert done.stderr.splitlines() == [f"Fetching ({n}%)" for n in range(0, 51, 10)]
    assert json.loads(done.stdout)["status"]["state"] == "TASK_STATE_COMPLETED"


def test_an_agents_words_do_not_act_on_the_terminal(at_desk):
    terminal = at_desk.terminal("run", "hostile")
    assert terminal.finish() == 0
    assert r"[bold red]x[/] \x1b]0;title\x07\x1b[2J" in terminal.text
    assert b"\x1b]0;" not in terminal.raw
    assert b"\x1b[2J" not in terminal.raw


def test_text_that_is_already_safe_is_left_alone():
    assert safe("naïve 日本語 👩‍👩‍👧\tx\r\ny") == "naïve 日本語 👩‍👩‍👧\tx\ny"
    assert safe("a\rb\x9b\u202e") == r"a\rb\x9b\u202e"


def test_without_a_terminal_a_question_is_exit_3_and_says_how_to_answer(at_desk):
    asked = at_desk.run("run", "-", stdin="\ufeffask Which city?\r\n".encode("utf-16-le"))
    assert (asked.status, asked.stdout) == (3, "")
    task = re.search(r"deputize tasks reply (\S+) TEXT", asked.stderr)[1]

    listed = at_desk.run("tasks", "list", "--state", "input-required").stdout
    assert re.search(rf"{task} +input-required +.* ask Which city\?\n", listed)
    replied = at_desk.run("tasks", "reply", task, "New York")
    assert (replied.status, replied.stdout) == (0, "You said New York\n")


def test_a_failure_is_one_line_and_exit_1(at_desk, tmp_path):
    failed = at_desk.run("run", f"need {tmp_path / 'nothing'}")
    assert (failed.status, failed.stdout) == (1, "")
    assert re.fullmatch(rf"Error: {TASK} failed: The cupboard is bare.\n", failed.stderr)


def test_a_file_is_saved_inside_the_folder_whatever_it_is_called(at_desk, tmp_path):
    folder = tmp_path / "a" / "out"
    assert at_desk.run("run", "file ../../.report.bin", "--output", folder).status == 0
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [folder / "report.bin"]
    assert (folder / "report.bin").read_bytes() == b"\x00\xffreport"
