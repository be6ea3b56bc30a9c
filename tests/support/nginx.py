"""Real nginx on `deploy/nginx.conf`, with only its ports and its certificate replaced."""

import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

from support.commands import until
from support.manual import ROOT
from support.programs import require

HOST = "agents.example.com"

_MAIN = """
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
    access_log off;
    gzip on;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi;
    scgi_temp_path scgi;
    include site.conf;
}
"""


@contextmanager
def nginx(folder, port, upstream_port):
    """Yield the certificate that it serves for HOST."""
    program = "/usr/sbin/nginx" if Path("/usr/sbin/nginx").exists() else require("nginx")
    folder.mkdir()
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    names = ["-subj", f"/CN={HOST}", "-addext", f"subjectAltName=DNS:{HOST}"]
    files = ["-keyout", "privkey.pem", "-out", "fullchain.pem"]
    command = [require("openssl"), "req", "-x509", *key, *names, *files]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)

    site = (ROOT / "deploy" / "nginx.conf").read_text()
    for shipped, ours in {
        "listen 443": f"listen 127.0.0.1:{port}",
        "127.0.0.1:8400": f"127.0.0.1:{upstream_port}",
        "/etc/ssl/deputize": str(folder),
    }.items():
        assert shipped in site
        site = site.replace(shipped, ours)
    (folder / "site.conf").write_text(site)
    (folder / "nginx.conf").write_text(_MAIN)
    server = subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"])

    def listens():
        assert server.poll() is None, "nginx did not start"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        until(listens, "nginx")
        yield folder / "fullchain.pem"
    finally:
        server.kill()
        server.wait()
