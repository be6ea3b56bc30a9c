"""What `--file` sends."""

import pytest

from deputize.cli.uploads import read_files
from deputize.errors import ConfigError


@pytest.fixture
def folder(tmp_path):
    for name in ("a.txt", "deep/b.csv", ".env", ".git/config", "node_modules/x.js", "../outside"):
        (path := tmp_path / "notes" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(name)
    for name, target in [("out", "../outside"), ("up", ".."), ("loop", "loop"), ("c", "a.txt")]:
        (tmp_path / "notes" / name).symlink_to(target)
    return tmp_path / "notes"


def test_a_folder_is_sent_as_its_files(folder):
    sent = {file.name: file.content for file in read_files([folder], 10_000)}
    assert sent == {"a.txt": b"a.txt", "c": b"a.txt", "deep/b.csv": b"deep/b.csv"}


def test_a_folder_among_others_keeps_its_name(folder):
    sent = read_files([folder / "deep", folder / "a.txt"], 10_000)
    assert [file.name for file in sent] == ["deep/b.csv", "a.txt"]


def test_a_folder_that_is_empty_or_too_large_is_refused(folder):
    (folder / "empty").mkdir()
    with pytest.raises(ConfigError, match="has no file that can be sent"):
        read_files([folder / "empty"], 10_000)
    with (folder / "film").open("wb") as file:
        file.truncate(10**11)
    with pytest.raises(ConfigError, match="notes is too large: a goal's files may take 7,500 b"):
        read_files([folder], 10_000)
