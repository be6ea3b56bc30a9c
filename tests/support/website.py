"""A small web site on loopback, whose pages a test sets."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import urlsplit


@contextmanager
def website():
    """`pages` maps a path to (status, headers, body); `requests` holds what was asked."""
    site = SimpleNamespace(pages={}, requests=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            site.requests.append(SimpleNamespace(path=self.path, headers=self.headers, body=body))
            status, headers, content = site.pages.get(urlsplit(self.path).path, (404, {}, b""))
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(content)}).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        site.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield site
        finally:
            server.shutdown()


def serve_agent(site, words, result):
    """An agent whose `/card.json` is made of `words`, and whose every answer is `result`."""
    interface = {"url": site.url, "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}
    card = {
        "name": words,
        "description": f"{words}!",
        "version": "1",
        "supportedInterfaces": [interface],
        "skills": [{"id": "s", "name": words, "description": words, "tags": []}],
    }
    for path, body in {"/card.json": card, "/": {"jsonrpc": "2.0", "result": result}}.items():
        site.pages[path] = (200, {"Content-Type": "application/json"}, json.dumps(body).encode())
