"""Reading the files that people write, however their editor saved them, and errors about files."""

import difflib
import errno
import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from deputize.errors import ConfigError, DeputizeError, StorageError

MAX_BYTES = 32 * 1024 * 1024
"""The size of the largest document or table that is read."""
DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EIO)
"""The errors that come of the disk's state, and of nothing that a user asked for."""
# Among all the encodings that chardet knows, a short file is too often given a rare one.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig"),
    *(f"utf-{bits}{order}" for bits in (16, 32) for order in ("", "-le", "-be")),
    *(f"cp{page}" for page in (866, 874, 932, 949, *range(1250, 1259))),
    *("iso8859-2", "iso8859-5", "koi8-r", "koi8-u", "gb18030", "big5hkscs", "euc_jis_2004"),
)
_CLUTTER = (".", "~$", "__pycache__", "__MACOSX", "node_modules")
_STRING = r'("(?:[^"\\\n]|\\.)*")'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?\*/", re.DOTALL)
_LAST_COMMA = re.compile(rf"{_STRING}|,(?=\s*[\]}}])")
_FENCED = re.compile(r"(\s*)```\w* *(\n.*\n)```\s*", re.DOTALL)


def encoding_of(raw: bytes) -> str | None:
    """The name of the codec that reads these bytes, or None if they do not look like text."""
    import chardet

    # All of it is examined, since the first accent may come late.
    found = chardet.detect(
        raw, max_bytes=len(raw) + 1, include_encodings=_ENCODINGS, compat_names=False
    )
    return found["encoding"]


def decode(raw: bytes, *, strict: bool = False) -> str:
    """Text in whatever encoding it was saved, with lines that end in LF.

    With `strict`, binary data raises ValueError.
    """
    encoding = encoding_of(raw)
    text = raw.decode(encoding or "utf-8", errors="replace")
    # chardet also names no encoding for a log with colours, which is text all the same.
    if strict and not encoding and {"\0", "\ufffd"} & set(text.rstrip("\0\r\n")):
        raise ValueError("it is not text")
    return text.replace("\0", "").replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    try:
        return decode(path.read_bytes())
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}.") from error


def cannot_write(path: Path, error: OSError) -> DeputizeError:
    """A service answers a `StorageError` with 503, and a task waits it out."""
    kind = StorageError if error.errno in DISK_FAULTS else ConfigError
    return kind(f"Cannot write to {path}: {error.strerror}.")


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"it is larger than {MAX_BYTES >> 20} MiB")


def walk(path: Path) -> Iterator[Path]:
    """Every file and link at any depth, and every folder that cannot be entered.

    Hidden files, and what tools and editors leave, are skipped.
    """
    waiting = [path]
    while waiting:
        path = waiting.pop()
        try:
            children = None if path.is_symlink() else sorted(path.iterdir(), reverse=True)
        except OSError:
            children = None
        if children is None:
            yield path
        waiting += [each for each in children or () if not each.name.startswith(_CLUTTER)]


def files_in(folder: Path) -> Iterator[tuple[str, Path]]:
    """The files that `walk` finds, each with its relative name, but for links that lead out.

    A file stands for itself.
    """
    if folder.is_file():
        yield folder.name, folder
        return
    root = folder.resolve()
    for path in walk(root):
        if os.path.isfile(path) and path.resolve().is_relative_to(root):  # noqa: PTH113
            yield path.relative_to(root).as_posix(), path


def unfenced(text: str) -> str:
    """Without the Markdown fence that was copied with it, and with its lines in place."""
    fenced = _FENCED.fullmatch(text)
    return fenced[1] + fenced[2] if fenced else text


def strict_json(text: str) -> str:
    """Without the comments and last commas that editors allow, and with its lines in place."""
    for extra in (_COMMENT, _LAST_COMMA):
        text = extra.sub(lambda found: found[1] or "\n" * found[0].count("\n") or " ", text)
    return text


def listed(names: Sequence[str], most: int = 10) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def suggest(word: str, known: Iterable[str]) -> str:
    """Return ` (did you mean 'x'?)` for the known word nearest to a misspelt one, or nothing."""
    spelt = {each.lower(): each for each in known}
    nearest = difflib.get_close_matches(word.lower(), spelt, n=1)
    return f" (did you mean {spelt[nearest[0]]!r}?)" if nearest else ""


def refuse_near_misses(given: object, known: Collection[str]) -> None:
    """Where unknown keys are let through, raise ValueError for one that is a slip for another."""
    if not isinstance(given, dict):
        return
    absent = [name for name in known if name not in given]
    for key in (str(key) for key in given if key not in known):
        if meant := difflib.get_close_matches(key.strip().lower(), absent, n=1, cutoff=0.85):
            raise ValueError(f"unknown key {key!r} (did you mean {meant[0]!r}?)")
