"""A TARGET that cannot be served gets one line that says why."""

import sys

import pytest

from deputize.cli.targets import load_service
from deputize.errors import ConfigError
from support.commands import Home

EXECUTOR = "class Made:\n    execute = cancel = None\n"


@pytest.mark.parametrize(
    ("target", "source", "said"),
    [
        ("planer", "", "planner"),
        ("served:", "", "module:attr"),
        ("served.py", "", "file.py:attr"),
        ("http://localhost:8000", "", "module:attr"),
        ("absent:it", "", "no module 'absent'"),
        ("served:agnt", "agent = 1", "'agent'"),
        ("served:it", "it = 1", "is a int"),
        ("served:it", "import not_installed", "needs 'not_installed'"),
        ("served:it", "raise SystemExit('Set API_KEY')", "Set API_KEY"),
        ("served:it", "raise ValueError('one\\ntwo')", "one two"),
        ("served:it", "from a2a.types import TextPart", "a2a-sdk 0.3"),
        ("served:it", "import a2a.server.apps", "a2a-sdk 0.3"),
        ("served:it", "async def it(): ...", "synchronous"),
        ("served:Made", EXECUTOR, "--card"),
        ("served.py:Made", EXECUTOR + "    def __init__(self, runner): ...", "argument: 'runner'"),
    ],
)
def test_a_bad_target_is_named(tmp_path, monkeypatch, target, source, said):
    (tmp_path / "served.py").write_text(source)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    try:
        with pytest.raises(ConfigError, match=said) as refused:
            load_service(target)
    finally:
        sys.modules.pop("served", None)
    assert "\n" not in str(refused.value)


def test_an_agent_cannot_join_under_the_networks_own_address(tmp_path):
    with Home(tmp_path, DEPUTIZE_PUBLIC_URL="http://127.0.0.1:1/") as home:
        done = home.run("serve", "absent:it", "--join", "127.0.0.1:1")
        assert done.status == 1
        assert "--public-url" in done.stderr
