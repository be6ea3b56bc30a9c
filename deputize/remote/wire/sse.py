"""Server-sent events, parsed in bounded memory and linear time."""

import codecs

_PINGS = (b"ping", b"heartbeat", b"keepalive", b"keep-alive")


class EventParser:
    """Fed a stream's bytes, returns the data of each event that they complete."""

    def __init__(self) -> None:
        self.pending = 0
        """The bytes that were fed since the last event."""
        self._line = bytearray()
        self._data = bytearray()
        self._after_cr = False
        self._ping = False

    def feed(self, chunk: bytes) -> list[bytes]:
        self.pending += len(chunk)
        if self._after_cr:
            chunk = chunk.removeprefix(b"\n")
        self._after_cr = chunk.endswith(b"\r")
        events = []
        for piece in chunk.splitlines(keepends=True):
            self._line += piece
            if not piece.endswith((b"\n", b"\r")):
                break
            line = self._line.rstrip(b"\r\n").removeprefix(codecs.BOM_UTF8)
            self._line.clear()
            if line.startswith(b"data:"):
                self._data += line[5:] + b"\n"
            elif line.startswith(b"event:"):
                self._ping = line[6:].strip().lower() in _PINGS
            elif not line:
                if (data := self._data.strip()) and not self._ping and data != b"[DONE]":
                    events.append(bytes(data))
                    self.pending = 0
                self._data.clear()
                self._ping = False
        return events
