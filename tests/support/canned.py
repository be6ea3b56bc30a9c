"""A local HTTP server whose replies a test writes."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


@contextmanager
def canned(reply, tls=None):
    """`reply(request)` gives `(status, headers, body)`. Yields the `url` and the `requests`."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            request = SimpleNamespace(
                method=self.command,
                path=self.path,
                headers=self.headers,
                json=json.loads(raw or "0"),
            )
            requests.append(request)
            status, headers, body = reply(request)
            body = body if isinstance(body, bytes) else json.dumps(body).encode()
            usual = {"Content-Type": "application/json", "Content-Length": len(body)}
            with suppress(ConnectionError):
                self.send_response(status)
                for name, value in (usual | headers).items():
                    self.send_header(name, str(value))
                self.end_headers()
                if self.command != "HEAD":
                    self.wfile.write(body)

        do_GET = do_HEAD = do_POST = answer

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    try:
        yield SimpleNamespace(url=url, requests=requests)
    finally:
        server.shutdown()
        server.server_close()
