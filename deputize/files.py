"""Reading the files that people write, however their editor saved them."""

import codecs
import difflib
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from deputize.errors import ConfigError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_STRING = r'("(?:[^"\\\n]|\\.)*")'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?\*/", re.DOTALL)
_LAST_COMMA = re.compile(rf"{_STRING}|,(?=\s*[\]}}])")
_FENCED = re.compile(r"(\s*)```\w* *(\n.*\n)```\s*", re.DOTALL)


def decode(raw: bytes) -> str:
    """Decode by the byte-order mark, else as UTF-8, else as Windows-1252; lines end in LF."""
    encoding = next((name for mark, name in _MARKS if raw.startswith(mark)), "utf-8-sig")
    try:
        text = raw.decode(encoding)
    except UnicodeDecodeError:
        text = raw.decode("cp1252", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    try:
        return decode(path.read_bytes())
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}.") from error


def unfenced(text: str) -> str:
    """Without the Markdown fence that was copied with it, and with its lines in place."""
    fenced = _FENCED.fullmatch(text)
    return fenced[1] + fenced[2] if fenced else text


def strict_json(text: str) -> str:
    """Without the comments and last commas that editors allow, and with its lines in place."""
    for extra in (_COMMENT, _LAST_COMMA):
        text = extra.sub(lambda found: found[1] or "\n" * found[0].count("\n") or " ", text)
    return text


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
