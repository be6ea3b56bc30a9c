"""Saving the files that a task produced."""

import itertools
import mimetypes
import re
from pathlib import Path

from deputize.cli.terminal import note, one_line
from deputize.cli.view.outcome import describe_file
from deputize.client import Task
from deputize.errors import ConfigError
from deputize.protocol import File


def files_in(task: Task) -> list[File]:
    """Each file once: the answer is usually some step's output too."""
    contents = itertools.chain(task.artifacts.get("answer", []), *task.artifacts.values())
    return list(dict.fromkeys(each for each in contents if isinstance(each, File)))


def report_files(task: Task, folder: Path | None) -> None:
    """Save the task's files in `folder`, or say how to. One at an address is never fetched."""
    files = files_in(task)
    for file in files:
        if folder and file.content is not None:
            note(f"Saved {one_line(str(save(file, folder)))}")
        else:
            note(f"File: {describe_file(file)}")
    if not folder and any(file.content is not None for file in files):
        note(f"  Save with: deputize tasks show {one_line(task.id)} --output FOLDER")


def save(file: File, folder: Path) -> Path:
    """Write a file into `folder` and nowhere else, and over nothing."""
    name, content = Path(file_name(file)), file.content or b""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        path, copies = folder / name, itertools.count(2)
        while path.is_symlink() or path.exists():
            if path.is_file() and path.read_bytes() == content:
                return path
            path = folder / f"{name.stem}-{next(copies)}{name.suffix}"
        with path.open("xb") as output:
            output.write(content)
    except OSError as error:
        raise ConfigError(f"Cannot save {name} in {folder}: {error.strerror}.") from error
    return path


def file_name(file: File) -> str:
    """An agent chose the name, so it may hold a path or hide itself as `.bashrc` does."""
    last = re.split(r"[/\\]", file.name)[-1]
    name = "".join(each if each.isprintable() else "_" for each in last).lstrip(".- ")
    name = name.encode()[-200:].decode(errors="ignore")
    return name or "file" + (mimetypes.guess_extension(file.media_type) or "")
