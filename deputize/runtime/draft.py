"""Showing the caller an artifact's text while it is being written."""

import asyncio
from types import TracebackType
from typing import Self

from deputize.runtime.turn import Turn
from deputize.tasks.record import DRAFT

_SECONDS_APART = 0.05
# Nobody reads more than this as it is written, and the artifact itself brings all of it.
_MAX_CHARACTERS = 200_000


class DraftWriter:
    """Text that stands in an artifact's place until the artifact is attached, or the task settles.

    The first words go out at once, and later ones are joined into twenty events a second at most.
    Where those may be the whole text, `at_once` is off, and they wait like the later ones.
    An error that leaves the `with` block takes the text back.
    """

    def __init__(self, turn: Turn, name: str, *, at_once: bool = True) -> None:
        self._at_once = at_once
        self.firm = False
        """Its writer does not mean to take the text back, as it would before a tool call."""
        self._turn, self._name = turn, name
        self._unsent: list[str] = []
        self._replaces = True
        self._length = 0
        self._whole = ""
        # A try that a crash cut off may have left text.
        self._visible = turn.writer.wrote(DRAFT)
        self._pause: asyncio.TimerHandle | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, _: object, __: TracebackType | None
    ) -> None:
        if kind is not None:
            self.write("", append=False)
        if self._pause:
            self._pause.cancel()
        if self._visible:
            self._send()

    def show(self, text: str) -> None:
        """Make this the whole text."""
        before, self._whole = self._whole, text
        if before and text.startswith(before):
            self.write(text[len(before) :], append=True)
        else:
            self.write(text, append=False)

    def write(self, text: str, *, append: bool) -> None:
        """Add to the text, or replace it."""
        if not append:
            self._unsent, self._replaces, self._length = [], True, 0
        text = text[: _MAX_CHARACTERS - self._length]
        if text or (not append and self._visible):
            self._unsent.append(text)
            self._length += len(text)
            if self._pause is None and (self._at_once or self._visible):
                self._send_and_pause()
            elif self._pause is None:
                self._start_pause()

    def _send_and_pause(self) -> None:
        self._pause = None
        if self._unsent:
            self._send()
            self._start_pause()

    def _start_pause(self) -> None:
        self._pause = asyncio.get_running_loop().call_later(_SECONDS_APART, self._send_and_pause)

    def _send(self) -> None:
        if self._unsent:
            text, append = "".join(self._unsent), not self._replaces
            draft = self._turn.events.draft(self._name, text, append=append, firm=self.firm)
            self._turn.writer.add(draft)
            self._unsent, self._replaces, self._visible = [], False, self._length > 0
