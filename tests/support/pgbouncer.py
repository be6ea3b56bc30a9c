"""A private PgBouncer in front of a private PostgreSQL."""

import os
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from socket import socket
from urllib.parse import urlsplit

from support.commands import until
from support.programs import require
from support.services import reserve_port


@contextmanager
def pgbouncer(url, **settings):
    """Yield `url` as it is reached through the pooler."""
    program = "/usr/sbin/pgbouncer"
    program = program if Path(program).exists() else require("pgbouncer")
    server_port = urlsplit(url).port
    with reserve_port() as holder, tempfile.TemporaryDirectory() as folder:
        port = holder.getsockname()[1]
        given = {"listen_addr": "127.0.0.1", "listen_port": port, "unix_socket_dir": ""}
        given |= {"auth_type": "any", "log_connections": 0, "log_disconnections": 0} | settings
        lines = ["[databases]", f"* = host=127.0.0.1 port={server_port} user=test", "[pgbouncer]"]
        config = Path(folder, "pgbouncer.ini")
        config.write_text("\n".join([*lines, *(f"{k} = {v}" for k, v in given.items()), ""]))
        Path(folder).chmod(0o755)

        def listening():
            assert process.poll() is None, "PgBouncer did not start"
            with socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        # It does not run as root.
        user = "nobody" if os.geteuid() == 0 else None
        with subprocess.Popen([program, config], user=user) as process:
            try:
                until(listening, "PgBouncer")
                yield url.replace(f":{server_port}/", f":{port}/")
            finally:
                process.kill()
