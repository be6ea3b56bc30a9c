"""Keeping a path that a model chose inside one folder."""

import os
from pathlib import Path


def inside(root: Path, path: str) -> Path:
    """Where a path really leads, links followed. `root` must be resolved already."""
    if "\0" in path:
        raise ValueError("a path cannot hold a NUL character")
    real = Path(os.path.realpath(root / path))
    if not real.is_relative_to(root):
        raise ValueError(f"{path} is outside the folder that may be used")
    return real
