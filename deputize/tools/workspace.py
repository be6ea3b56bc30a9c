"""Tools that read, write and run things in one folder, and nowhere else."""

import codecs
import os
import re
import stat
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from deputize.errors import ConfigError
from deputize.files import decode, encoding_of, files_in
from deputize.models.pictures import viewable
from deputize.protocol import File
from deputize.runtime import TaskContext
from deputize.tools.command import command_tool
from deputize.tools.paths import inside
from deputize.tools.policy import FileSearch
from deputize.tools.tool import Arguments, Effect, Tool, tool

_MAX_BYTES = 8 * 1024 * 1024
_PAGE = 6000
_LISTED = 200
_MATCHES = 40
_SEARCH_SECONDS = 20


class Workspace:
    """A folder. An agent gets only those of its tools that are listed in the agent's `tools`.

    Commands run for up to `command_timeout` seconds, and reach the network only with `network`.
    """

    def __init__(
        self, folder: str | os.PathLike[str], *, command_timeout: float = 120, network: bool = False
    ) -> None:
        self._root = Path(folder).expanduser().resolve()
        if not self._root.is_dir():
            raise ConfigError(f"The workspace {self._root} is not a folder.")
        self._command_timeout = command_timeout
        self._network = network
        # Two edits of one file, made in one turn, must not undo each other.
        self._writing = threading.Lock()
        self.list_files = self._tool(self._list_files, "read-only")
        self.read_file = self._tool(self._read_file, "read-only")
        self.search_files: Tool = FileSearch(**vars(self._tool(self._search_files, "read-only")))
        self.write_file = self._tool(self._write_file, "idempotent")
        self.edit_file = self._tool(self._edit_file, "neither")

    @cached_property
    def run_command(self) -> Tool:
        return command_tool(self._root, timeout=self._command_timeout, network=self._network)

    def _tool(self, function: Callable[..., Any], effect: Effect) -> Tool:
        made = tool(function, name=function.__name__.removeprefix("_"), effect=effect)

        def check(arguments: Arguments) -> Arguments:
            # A rule or an approval must see the real file, however the model spelled its path.
            checked = made.checked(arguments)
            real = inside(self._root, checked.get("path", "."))
            return checked | {"path": real.relative_to(self._root).as_posix()}

        return replace(made, check=check)

    def _list_files(self, task: TaskContext, path: str = ".") -> str:
        """List a folder of the workspace."""
        with self._folder(task, Path(path)) as folder, os.scandir(folder) as entries:
            names = sorted(each.name + "/" * each.is_dir(follow_symlinks=False) for each in entries)
        more = [f"... and {len(names) - _LISTED} more"] if len(names) > _LISTED else []
        return "\n".join(names[:_LISTED] + more) or "The folder is empty."

    def _read_file(self, task: TaskContext, path: str, line: int = 1) -> str | File:
        """Read a text file of the workspace, from a line onwards."""
        with self._folder(task, Path(path).parent, about=path) as folder:
            content = _read(folder, Path(path).name)
            if picture := viewable(File(path, content)):
                return picture
            lines = decode(content, strict=True).split("\n")
        if not 1 <= line <= len(lines):
            raise ValueError(f"{path} has lines 1 to {len(lines)}.")
        end, size = line, len(lines[line - 1])
        while end < len(lines) and (size := size + len(lines[end]) + 1) <= _PAGE:
            end += 1
        rest = f"\n[The file goes on at line {end + 1}.]" if any(lines[end:]) else ""
        return "\n".join(lines[line - 1 : end]) + rest or "The file is empty."

    def _search_files(self, task: TaskContext, text: str, path: str = ".") -> str:
        """Find the lines that hold a text, in any case, in a folder or a file of the workspace."""
        if not text.strip():
            raise ValueError("Give a text to search for.")
        start, wanted = self._root / path, re.compile(re.escape(text), re.IGNORECASE)
        with self._folder(task, Path(path).parent if start.is_file() else Path(path), about=path):
            pass  # It raises the error for a path that cannot be used.
        found: list[str] = []
        skipped, deadline = 0, time.monotonic() + _SEARCH_SECONDS
        for name, _ in files_in(start):
            file = Path(path) if start.is_file() else Path(path, name)
            if time.monotonic() > deadline:
                return "\n".join([*found, f"[Out of time at {file}. Search a smaller folder.]"])
            try:
                with self._folder(task, file.parent) as folder:
                    lines = decode(_read(folder, file.name), strict=True).split("\n")
            except ValueError:
                skipped += 1
                continue
            for number, line in enumerate(lines, 1):
                if match := wanted.search(line):
                    found.append(f"{file}:{number}: {_around(line, match.start())}")
                    if len(found) > _MATCHES or sum(map(len, found)) > _PAGE:
                        cut = f"[Cut at {file}:{number}. Search for more words, or in a subfolder.]"
                        return "\n".join([*found[:-1], cut])
        unread = [f"[Files not searched, as binary, too large or out of reach: {skipped}.]"]
        return "\n".join((found or ["No line holds that text."]) + unread * bool(skipped))

    def _write_file(self, task: TaskContext, path: str, content: str) -> str:
        """Create a file in the workspace, or replace all of it."""
        file = _writable(path)
        with self._writing, self._folder(task, file.parent, about=path, create=True) as folder:
            _write(folder, file.name, content.encode())
        return f"Wrote {path}."

    def _edit_file(self, task: TaskContext, path: str, old: str, new: str) -> str:
        """Replace text in a file. `old` must be in it exactly once."""
        file = _writable(path)
        with self._writing, self._folder(task, file.parent, about=path) as folder:
            _write(folder, file.name, _edited(_read(folder, file.name), old, new))
        return f"Edited {path}."

    @contextmanager
    def _folder(
        self, task: TaskContext, path: Path, *, about: str = "", create: bool = False
    ) -> Iterator[int]:
        """Open a folder a level at a time: a command may have planted a link since the check."""
        if (self._root / path).is_relative_to(task.settings.home.resolve()):
            raise ValueError("That is Deputize's home folder, which holds its keys.")
        opened = []
        try:
            opened.append(os.open(self._root, os.O_DIRECTORY))
            for name in path.parts:
                if create:
                    with suppress(FileExistsError):
                        os.mkdir(name, dir_fd=opened[-1])
                opened.append(os.open(name, os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=opened[-1]))
            yield opened[-1]
        except (OSError, ValueError) as error:
            reason = error.strerror if isinstance(error, OSError) else str(error)
            raise ValueError(f"{about or path}: {reason}.") from error
        finally:
            for each in opened:
                os.close(each)


def _around(line: str, at: int) -> str:
    start, end = max(0, at - 80), at + 120
    return "..." * (start > 0) + line[start:end].strip() + "..." * (end < len(line))


def _writable(path: str) -> Path:
    # Git runs its hooks, and programs named in its settings, outside any sandbox.
    if ".git" in Path(path.lower()).parts:
        raise ValueError("Nothing in .git may be changed.")
    return Path(path)


def _read(folder: int, name: str) -> bytes:
    descriptor = os.open(name or ".", os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise ValueError("it is not a file")
        if status.st_size > _MAX_BYTES:
            raise ValueError(f"it is larger than {_MAX_BYTES >> 20} MiB")
        return os.read(descriptor, _MAX_BYTES)
    finally:
        os.close(descriptor)


def _write(folder: int, name: str, content: bytes) -> None:
    """Replace a file in one move, so that a crash or a full disk leaves the old one whole."""
    draft = f".{uuid.uuid4().hex}.tmp"
    try:
        created = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666, dir_fd=folder)
        with os.fdopen(created, "wb") as file:
            file.write(content)
            with suppress(FileNotFoundError):
                os.fchmod(created, os.stat(name, dir_fd=folder).st_mode & 0o777)
            file.flush()
            os.fsync(created)
        os.replace(draft, name, src_dir_fd=folder, dst_dir_fd=folder)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft, dir_fd=folder)


def _edited(raw: bytes, old: str, new: str) -> bytes:
    """The file keeps its encoding and its line ends, neither of which the model is shown."""
    decode(raw, strict=True)
    encoding = (encoding_of(raw) or "ascii").replace("ascii", "utf-8")
    if encoding in ("utf-16", "utf-32"):  # These would write the machine's own byte order.
        encoding += "-le" if raw.startswith(codecs.BOM_LE) else "-be"
    text = raw.decode(encoding)
    if "\r\n" in text and (old not in text or "\n" not in old):
        old, new = (each.replace("\r\n", "\n").replace("\n", "\r\n") for each in (old, new))
    if not old or old not in text:
        raise ValueError("`old` is not in it. Read the file and copy the text exactly")
    if text.find(old) != text.rfind(old):
        raise ValueError("`old` is in it more than once. Give more of the text around it")
    try:
        return text.replace(old, new).encode(encoding)
    except UnicodeEncodeError as error:
        lacking = error.object[error.start]
        raise ValueError(f"its encoding, {encoding}, has no {lacking!r}") from None
