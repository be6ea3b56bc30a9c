"""A log in the home, which takes a bounded part of the disk."""

import os
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

MAX_BYTES = 10 * 1024 * 1024


def open_log(path: Path, *, room: int = 0) -> BinaryIO:
    """Open a log for appending. Without `room` left in it, it first replaces the older one."""
    path.parent.mkdir(mode=0o700, exist_ok=True)
    if path.exists() and path.stat().st_size + room > MAX_BYTES:
        path.replace(path.with_suffix(".old.log"))
    return open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600))


def append(path: Path, output: bytes) -> None:
    """What a full disk refuses is dropped. The file is not kept open, so deleting it makes room."""
    with suppress(OSError), open_log(path, room=len(output)) as file:
        file.write(output)
