"""Printing. What an agent, a card or a user wrote is shown as text, and never acts on a terminal.

Results go to standard output, and everything else to standard error.
"""

import json
import os
import re
import sys
from collections.abc import Iterable, Sequence
from typing import Annotated, Any

import typer

JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON.")]

# C0 and C1 controls but for tab and newline; the marks that reorder text; lone surrogates.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def safe(text: str) -> str:
    """Spell out control characters, such as the escape that starts a terminal command."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str, limit: int | None = None) -> str:
    """Make safe text that cannot pass for a further line of output."""
    line = safe(" ".join(text.split()))
    return line if limit is None or len(line) <= limit else line[: limit - 1] + "…"


def say(text: str = "") -> None:
    """Print a result."""
    print(safe(text), flush=True)


def note(text: str = "", *, dim: bool = False, end_line: bool = True) -> None:
    """Print progress, a warning or a hint."""
    dim = dim and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    typer.secho(safe(text), err=True, dim=dim or None, nl=end_line)


def print_json(data: Any) -> None:
    text = json.dumps(data, indent=2, ensure_ascii=not _is_utf8(), default=str)
    print(_UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text), flush=True)


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a row a line. On a terminal the last column is cut to fit; in a pipe it is whole."""
    from rich.cells import cell_len, set_cell_size
    from rich.console import Console

    lines = [[header.upper() for header in headers]]
    lines += [["" if cell is None else one_line(str(cell)) for cell in row] for row in rows]
    widths = [max(cell_len(cell) for cell in column) for column in zip(*lines, strict=True)]
    console = Console()
    room = max(console.width - sum(widths[:-1]) - 2 * len(widths[:-1]), 20)
    for *cells, last in lines:
        if console.is_terminal and cell_len(last) > room:
            last = set_cell_size(last, room - 1) + "…"
        padded = (set_cell_size(cell, width) for cell, width in zip(cells, widths, strict=False))
        print("  ".join([*padded, last]).rstrip())


def _is_utf8() -> bool:
    return (sys.stdout.encoding or "").lower().replace("-", "") == "utf8"
