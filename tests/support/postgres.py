"""A private PostgreSQL server."""

import os
import shutil
import signal
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg

from support.commands import until
from support.programs import require
from support.services import reserve_port


def _program(name):
    # Debian keeps the server's programs off the PATH.
    installed = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    return installed[-1] if installed else require(name)


class Postgres:
    def __enter__(self):
        self._databases = {}
        initdb = _program("initdb")
        # PostgreSQL does not run as root, and another user cannot enter pytest's folders.
        self._user = "nobody" if os.geteuid() == 0 else None
        self._folder = tempfile.mkdtemp(prefix="deputize-postgres-")
        if self._user:
            shutil.chown(self._folder, self._user)
        options = ["--no-sync", "--auth=trust", "--username=test", "--encoding=UTF8", "--locale=C"]
        assert self._run(initdb, *options).wait() == 0
        self._holder = reserve_port()
        self._port = self._holder.getsockname()[1]
        self.url = f"postgresql://test@127.0.0.1:{self._port}/postgres"
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        self._holder.close()
        shutil.rmtree(self._folder)

    def start(self):
        options = ["-h", "127.0.0.1", "-p", str(self._port), "-k", "", "-F", "-N", "200"]
        self._server = self._run(_program("postgres"), *options)
        until(self._answers, "PostgreSQL")

    def stop(self):
        self._server.send_signal(signal.SIGINT)
        self._server.wait()

    def crash(self):
        """Stop without a checkpoint or a word to its clients, so that it starts by recovering."""
        self._server.send_signal(signal.SIGQUIT)
        self._server.wait()

    def settings(self, home):
        """The variables that put a home's services and commands on a database of their own."""
        if str(home) not in self._databases:
            name = f"home_{uuid.uuid4().hex}"
            with psycopg.connect(self.url, autocommit=True) as connection:
                connection.execute(f"CREATE DATABASE {name}")
            self._databases[str(home)] = f"{self.url.removesuffix('postgres')}{name}"
        url = self._databases[str(home)]
        return {"DEPUTIZE_DATABASE_URL": url, "DEPUTIZE_SECRET_KEY": "the replicas' shared secret"}

    def dump(self, url):
        """A database as plain SQL statements, which any version of the server can run."""
        command = [_program("pg_dump"), "--inserts", "--no-owner", "--dbname", url]
        lines = subprocess.check_output(command, text=True).splitlines()
        dropped = ("--", "\\", "SET ")
        return "\n".join(line for line in lines if line and not line.startswith(dropped))

    def _run(self, program, *options):
        command = [program, "-D", self._folder, *options]
        return subprocess.Popen(command, user=self._user, cwd=self._folder)

    def _answers(self):
        assert self._server.poll() is None, "PostgreSQL did not start"
        try:
            psycopg.connect(self.url).close()
        except psycopg.OperationalError:
            return False
        return True
