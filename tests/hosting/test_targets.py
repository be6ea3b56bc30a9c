"""A TARGET that cannot be served gets one line that says why."""

import sys

import pytest

from deputize.errors import ConfigError
from deputize.hosting.targets import load_service

EXECUTOR = "class Made:\n    execute = cancel = None\n"


@pytest.mark.parametrize(
    ("target", "source", "said"),
    [
        ("planer", "", "planner"),
        ("served:", "", "module:attr"),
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
