"""A relay to PostgreSQL that lets a commit through and cuts the connection before its answer."""

import socket
import threading
from contextlib import suppress
from urllib.parse import urlsplit


class CuttingRelay:
    def __init__(self, url):
        self._port = urlsplit(url).port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = url.replace(f":{self._port}/", f":{self._listener.getsockname()[1]}/")
        self._marks = []
        self.cuts = 0

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def cut_commit_of(self, *marks):
        """Cut the first transaction that writes each of these."""
        self._marks = list(marks)

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                server = socket.create_connection(("127.0.0.1", self._port))
                doomed = threading.Event()
                for pump in (self._up, self._down):
                    threading.Thread(
                        target=pump, args=(client, server, doomed), daemon=True
                    ).start()

    def _up(self, client, server, doomed):
        with suppress(OSError), server:
            while data := client.recv(65536):
                for mark in [mark for mark in self._marks if mark in data]:
                    self._marks.remove(mark)
                    self.cuts += 1
                    doomed.set()
                server.sendall(data)
            server.shutdown(socket.SHUT_RDWR)

    def _down(self, client, server, doomed):
        with suppress(OSError), client:
            while (data := server.recv(65536)) and not (doomed.is_set() and b"COMMIT\0" in data):
                client.sendall(data)
            client.shutdown(socket.SHUT_RDWR)
