"""The outcome of one check."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    check: str
    outcome: Literal["ok", "warning", "failed"]
    detail: str
    fix: str = ""
    """What to do, where the detail does not already say."""
