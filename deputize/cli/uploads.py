"""Reading the files that `--file` sends."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from deputize.errors import ConfigError
from deputize.files import files_in
from deputize.protocol import File, valid_text

_WRAPPING = 100  # About what a file's name and type take, which adds up over a folder.


def read_files(paths: list[Path], max_body_bytes: int) -> list[File]:
    """The files to send. A folder stands for those in it, each named by its path from there."""
    files, room = [], max_body_bytes * 3 // 4  # Files travel in base64.
    for given, name, path in _named(paths):
        try:
            with path.open("rb") as file:
                content = file.read(room + 1)
        except OSError as error:
            raise ConfigError(f"Cannot read {path}: {error.strerror}.") from error
        if (room := room - len(content) - _WRAPPING * (given != path)) < 0:
            raise ConfigError(
                f"{given} is too large: a goal's files may take {max_body_bytes * 3 // 4:,} bytes "
                "together. Use --docs, or raise DEPUTIZE_MAX_BODY_BYTES here and on the network."
            )
        files.append(File(valid_text(name), content))
    return files


def _named(paths: list[Path]) -> Iterator[tuple[Path, str, Path]]:
    for given in paths:
        found = files_in(given) if given.is_dir() else iter([(given.name, given)])
        if not (first := next(found, None)):
            raise ConfigError(f"The folder {given} has no file that can be sent.")
        # Two folders may each have a notes.txt.
        prefix = f"{given.resolve().name}/" * (given.is_dir() and len(paths) > 1)
        for name, path in chain([first], found):
            yield given, prefix + name, path
