"""The file tools and `run_command`."""

import codecs
import os
import sys
from contextlib import nullcontext
from types import SimpleNamespace

import psutil
import pytest

from deputize import Agent, Policy, Rule, Workspace
from deputize.errors import ConfigError
from deputize.tools.tool import Invocation
from support.lab import evidence, order
from support.programs import require, unavailable
from support.wire import eventually


@pytest.fixture
def space(lab):
    return lab.folder / "workspace"


@pytest.fixture
def sandbox(space):
    require("bwrap")
    if Workspace(space).run_command.needs_approval:
        unavailable("user namespaces, for bubblewrap")


async def test_write_edit_list_and_read(lab, space):
    task = await lab.run(
        ("write_file", {"path": "new/deep/a.txt", "content": "one\ntwo\n"}),
        ("edit_file", {"path": "new/deep/a.txt", "old": "two", "new": "二"}),
        ("list_files", {"path": "new"}),
        ("read_file", {"path": str(space / "new/deep/a.txt")}),
    )
    assert [each["result"] for each in evidence(task)[2:]] == ["deep/", "one\n二\n"]
    assert [each.name for each in (space / "new/deep").iterdir()] == ["a.txt"]


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
        (b"", "cp1252"),
    ],
)
async def test_an_edit_keeps_encoding_line_ends_and_mode(lab, space, mark, encoding):
    file = space / "saved.txt"
    file.write_bytes(mark + "café\r\nold\r\nend\r\n".encode(encoding))
    file.chmod(0o750)
    await lab.one("edit_file", path="saved.txt", old="café\nold", new="thé\nnew\nline")
    assert file.read_bytes() == mark + "thé\r\nnew\r\nline\r\nend\r\n".encode(encoding)
    assert file.stat().st_mode & 0o777 == 0o750


async def test_an_edit_of_ascii_writes_utf8_and_a_legacy_file_stays_one(lab, space):
    (space / "plain.txt").write_text("tea")
    await lab.one("edit_file", path="plain.txt", old="tea", new="thé")
    assert (space / "plain.txt").read_bytes() == "thé".encode()
    czech = "Příliš žluťoučký kůň úpěl ďábelské ódy."
    (space / "old.txt").write_bytes(czech.encode("cp1250"))
    await lab.one("edit_file", path="old.txt", old="kůň", new="býček")
    assert (space / "old.txt").read_bytes() == czech.replace("kůň", "býček").encode("cp1250")
    found = await lab.one("edit_file", path="old.txt", old="býček", new="马")
    assert found["failed"] and "cp1250, has no '马'" in found["result"]


async def test_parallel_edits_of_one_file_all_land(lab, space):
    (space / "list.txt").write_text("a b c d e f")
    edits = (("edit_file", {"path": "list.txt", "old": c, "new": c.upper()}) for c in "abcdef")
    await lab.run(*edits, parallel=True)
    assert (space / "list.txt").read_text() == "A B C D E F"


@pytest.mark.parametrize(
    ("old", "why"), [("aa", "more than once"), ("b", "not in it"), ("", "not")]
)
async def test_an_unclear_edit_changes_nothing(lab, space, old, why):
    (space / "same.txt").write_text("aaa")
    assert why in (await lab.one("edit_file", path="same.txt", old=old, new="x"))["result"]
    assert (space / "same.txt").read_text() == "aaa"


async def test_a_long_file_is_read_in_pages(lab, space):
    (space / "long.txt").write_text("".join(f"{n:099}\n" for n in range(1, 101)))
    first = (await lab.one("read_file", path="long.txt"))["result"]
    assert first.endswith("060\n[The file goes on at line 61.]")
    rest = (await lab.one("read_file", path="long.txt", line=61))["result"]
    assert [int(line) for line in rest.split()] == list(range(61, 101))


async def test_nothing_outside_the_workspace_is_reached(lab, space):
    outside = lab.folder / "outside.txt"
    outside.write_text("not yours")
    (space / "link").symlink_to(outside)
    (space / "up").symlink_to(lab.folder)
    for path in ("../outside.txt", str(outside), "link", "up/outside.txt"):
        task = await lab.run(
            ("read_file", {"path": path}), ("write_file", {"path": path, "content": "mine"})
        )
        assert all("outside the folder" in each["result"] for each in evidence(task))
    assert outside.read_text() == "not yours"


async def test_a_rule_sees_through_the_spelling_of_a_path(lab, space):
    (space / "private").mkdir()
    (space / "private/pay.txt").write_text("salaries")
    (space / "alias").symlink_to("private")
    for path in ("private/pay.txt", "./x/../private/pay.txt", "alias/pay.txt"):
        assert (await lab.one("read_file", path=path))["refused"]


async def test_what_cannot_be_used_is_named(lab, space):
    os.mkfifo(space / "pipe")
    (space / "binary").write_bytes(bytes(range(256)))
    for name, arguments, why in [
        ("read_file", {"path": "missing.txt"}, "missing.txt: No such file"),
        ("read_file", {"path": "pipe"}, "not a file"),
        ("read_file", {"path": "."}, "not a file"),
        ("read_file", {"path": "binary"}, "not text"),
        ("list_files", {"path": "home"}, "holds its keys"),
        ("write_file", {"path": ".git/hooks/pre-commit", "content": ""}, ".git"),
        ("write_file", {"path": "home/deputize.yaml", "content": ""}, "holds its keys"),
    ]:
        found = await lab.one(name, **arguments)
        assert found["failed"] and why in found["result"]


async def test_a_command_gives_its_output_and_status(lab, space, sandbox):
    found = await lab.one("run_command", command="python -c 'print(6*7)' > out; cat out; exit 3")
    assert (found["failed"], found["result"]) == (True, "Exit status 3.\n42")
    assert (space / "out").read_text() == "42\n"


async def test_a_command_sees_only_the_workspace(lab, space, site, sandbox):
    (lab.folder / "beside.txt").write_text("not yours")
    (space / ".git").mkdir(exist_ok=True)
    fetch = f"import urllib.request as r; r.urlopen('{site.url}/from-sandbox')"
    for command in ("cat ../beside.txt", "touch .git/x", "ls home/lab.db", f'python -c "{fetch}"'):
        assert (await lab.one("run_command", command=command))["failed"]
    assert not any("from-sandbox" in each.path for each in site.requests)
    variables = (await lab.one("run_command", command="env"))["result"]
    assert "PATH=" in variables and "hunter2" not in variables


async def test_an_endless_output_is_cut_and_stopped(lab, sandbox):
    result = (await lab.one("run_hastily", command="yes"))["result"]
    assert "Stopped after 1 s." in result and len(result) < 8000


async def test_cancelling_a_task_kills_its_command(lab, space, sandbox):
    task_id = await lab.start(order(("run_command", {"command": "sleep 777 & sleep 777"})))
    service = psutil.Process(lab.served.process.pid)
    await eventually(lambda: len(service.children(recursive=True)) >= 4)
    started = service.children(recursive=True)
    await lab.call("CancelTask", id=task_id)
    _, alive = psutil.wait_procs(started, timeout=10)
    assert [each for each in alive if each.status() != psutil.STATUS_ZOMBIE] == []


async def test_without_a_sandbox_every_command_needs_approval(tmp_path, monkeypatch):
    refusing = tmp_path / "bwrap"
    refusing.write_text(f"#!{sys.executable}\nraise SystemExit('no namespaces')")
    refusing.chmod(0o755)
    for path in (tmp_path, tmp_path / "nothing"):
        monkeypatch.setenv("PATH", str(path))
        run_command = Workspace(tmp_path).run_command
        assert run_command.needs_approval
        assert (
            await run_command.run(Invocation({"command": "pwd"}, None, ""))
            == f"Exit status 0.\n{tmp_path}"
        )


async def test_a_search_gives_paths_and_lines(lab, space, tmp_path):
    folder = space / "searched"
    (folder / "deep").mkdir(parents=True)
    (folder / "a.txt").write_text("one\nThe KŮŇ (x)\n")
    (folder / "deep/b.txt").write_bytes(("-" * 500 + "kůň (x)").encode("utf-16"))
    (folder / ".hidden").write_text("kůň (x)")
    (folder / "binary").write_bytes(bytes(range(256)))
    (tmp_path / "outside").write_text("kůň (x)")
    (folder / "link").symlink_to(tmp_path / "outside")
    (space / "home/note.txt").write_text("kůň (x)")
    (folder / "many.txt").write_text("again\n" * 100)

    search = Workspace(space).search_files
    task = SimpleNamespace(settings=SimpleNamespace(home=space / "home"))

    async def find(text, **more):
        arguments = search.checked({"text": text, **more})
        return (await search.run(Invocation(arguments, task, ""))).split("\n")

    *found, unread = await find("kůň (x)")
    assert found == [
        "searched/a.txt:2: The KŮŇ (x)",
        f"searched/deep/b.txt:1: ...{'-' * 80}kůň (x)",
    ]
    assert unread.startswith("[Files not searched")
    assert await find("kůň", path="searched/.hidden") == ["searched/.hidden:1: kůň (x)"]
    assert await find("osel", path="searched/deep") == ["No line holds that text."]
    *found, cut = await find("again", path="searched")
    assert len(found) == 40 and cut.startswith("[Cut at searched/many.txt:41.")
    for path, why in [("..", "outside"), ("home", "holds its keys"), ("nowhere", "No such")]:
        with pytest.raises(ValueError, match=why):
            await find("kůň", path=path)


PRIVATE = Rule(tool="read_file", arguments={"path": "private/*"})


@pytest.mark.parametrize(
    ("policy", "starts"),
    [
        (Policy(deny=[PRIVATE]), False),
        (Policy(ask=[PRIVATE]), False),
        (Policy(default="deny", allow=[PRIVATE, "search_files"]), False),
        (Policy(ask=[PRIVATE, "search_files"]), True),
        (Policy(default="deny", allow=["read_file", "search_files"]), True),
    ],
)
def test_a_search_cannot_get_round_a_rule_on_reading(tmp_path, policy, starts):
    space = Workspace(tmp_path)
    tools = [space.read_file, space.search_files]
    with nullcontext() if starts else pytest.raises(ConfigError, match="search_files would show"):
        Agent(name="a", instructions="Look.", tools=tools, policy=policy)
