"""Text that an agent is still writing, as a caller sees it."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Draft:
    """A piece of a step's output. It is not the answer: it may be replaced, or fail its review."""

    step: str | None
    """None is the answer of an agent that was called directly."""
    text: str
    append: bool
    """It follows the step's earlier text. Otherwise it replaces that, and may be empty."""
