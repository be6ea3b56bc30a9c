"""Where progress goes: a live tree on a terminal, and plain lines anywhere else."""

import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from deputize.cli.terminal import note, one_line
from deputize.cli.view.state import RunView
from deputize.cli.view.tree import draw, duration
from deputize.client import Draft
from deputize.schemas.progress import Loading, Progress


class Lines:
    """Prints a line an event. `quiet` keeps only a model's download, which needs explaining."""

    def __init__(self, *, quiet: bool = False) -> None:
        self.run = RunView()
        self.status = ""
        """What is going on while no event says so."""
        self._quiet = quiet
        self._last_loading: tuple[str, int] | None = None
        self._held: list[str] | None = None
        self._writing: str | None = None
        """The step whose text is on the last line, which has not been ended."""

    def show(self, event: Progress) -> None:
        self.run.apply(event)
        if isinstance(event, Loading):
            stage = event.text, 10 * event.done // event.total if event.total else 0
            if stage == self._last_loading:
                return
            self._last_loading = stage
        elif self._quiet:
            return
        if self._held is None:
            self._end_line()
            note(one_line(str(event)))
        else:
            self._held.append(one_line(str(event)))

    def write(self, draft: Draft) -> None:
        """Print one step's text at a time. What is printed stays, so a new try starts a line."""
        step = draft.step or ""
        if self._quiet or self._held is not None or self._writing not in (None, step):
            return
        if not draft.append:
            self._end_line()
        if draft.text:
            if self._writing is None:
                lead = f"[{one_line(step)}] writes: " if step else "Writing: "
                note(lead + "… " * draft.append, end_line=False)
            self._writing = step
            # Indented, so that an agent's words cannot pass for this program's.
            note(draft.text.replace("\n", "\n    "), end_line=False)

    def _end_line(self) -> None:
        if self._writing is not None:
            self._writing = None
            note()

    @contextmanager
    def running(self) -> Iterator[None]:
        try:
            yield
        finally:
            self._end_line()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Leave the terminal to a prompt."""
        self._end_line()
        self._held = []
        try:
            yield
        finally:
            held, self._held = self._held, None
            for line in held:
                note(line)


class LiveTree(Lines):
    """Redraws the tree in place, and leaves it whole at the end."""

    def __init__(self, console: Console) -> None:
        super().__init__()
        self._console = console
        self._began = time.monotonic()
        self._live: Live | None = None
        self._lock = threading.Lock()

    def show(self, event: Progress) -> None:
        # The lock keeps rich's refresh thread from drawing a half-applied event.
        with self._lock:
            self.run.apply(event)

    def write(self, draft: Draft) -> None:
        with self._lock:
            self.run.write(draft)

    @contextmanager
    def running(self) -> Iterator[None]:
        before = signal.signal(signal.SIGTERM, self._terminate)
        self._start()
        try:
            yield
        finally:
            signal.signal(signal.SIGTERM, before)
            self._stop()
            print_tree(self._console, self.run)

    @contextmanager
    def paused(self) -> Iterator[None]:
        self._stop()
        print_tree(self._console, self.run, height=max(self._console.height - 8, 4))
        try:
            yield
        finally:
            self._start()

    def _terminate(self, number: int, _frame: object) -> None:
        """Give the terminal its cursor back, and then end as the signal asks."""
        os.write(sys.stderr.fileno(), b"\x1b[?25h\n")
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    def _start(self) -> None:
        self._live = Live(
            console=self._console,
            get_renderable=self._draw,
            refresh_per_second=8,
            transient=True,
            redirect_stdout=False,
        )
        self._live.start(refresh=True)

    def _stop(self) -> None:
        if self._live:
            self._live.stop()

    def _draw(self) -> Group:
        status = f"{self.status} · {duration(time.monotonic() - self._began)}"
        with self._lock:
            height, width = max(self._console.height - 2, 3), self._console.width
            lines = draw(self.run, now=time.time(), height=height, width=width, status=status)
            return _cropped(lines)


def open_display(*, as_json: bool) -> Lines:
    console = Console(stderr=True)
    if not as_json and can_draw(console):
        return LiveTree(console)
    return Lines(quiet=as_json)


def can_draw(console: Console) -> bool:
    on_terminal = sys.stdout.isatty() and sys.stderr.isatty() and not console.is_dumb_terminal
    return on_terminal and not console.options.ascii_only


def print_tree(console: Console, run: RunView, height: int | None = None) -> None:
    if lines := draw(run, height=height):
        console.print(_cropped([*lines, Text()]))


def _cropped(lines: list[Text]) -> Group:
    for line in lines:
        line.no_wrap, line.overflow = True, "ellipsis"
    return Group(*lines)
