"""Checks of what is on this machine: the home, the databases, the keys and the documents."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from rich.filesize import decimal

from deputize.auth.exposure import check_exposure
from deputize.auth.minting import Minter
from deputize.auth.store import Store
from deputize.checkup.finding import Finding
from deputize.errors import DeputizeError
from deputize.files import suggest
from deputize.settings import Settings
from deputize.supervisor.locate import check_docs

_LOW_BYTES = 200 * 10**6


def free_bytes(path: Path) -> int:
    return shutil.disk_usage(_nearest(path)).free


def check_settings(settings: Settings) -> Iterator[Finding]:
    known = list(Settings.model_fields)
    given = (name.removeprefix("DEPUTIZE_") for name in os.environ if name.startswith("DEPUTIZE_"))
    for name in sorted(name for name in given if name.lower() not in known):
        detail = f"DEPUTIZE_{name} is not a setting{suggest(name, known)}."
        yield Finding("settings", "warning", detail, "It has no effect. Correct it or unset it.")
    check_exposure(settings)
    check_docs(settings)
    yield Finding("settings", "ok", "They are valid.")


def check_home(settings: Settings) -> Iterator[Finding]:
    home, nearest = settings.home, _nearest(settings.home)
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        fix = "Set DEPUTIZE_HOME to a folder that you can write to."
        yield Finding("home", "failed", f"{nearest} is not a folder that you can write to.", fix)
    elif (free := free_bytes(home)) < _LOW_BYTES:
        fix = "Free some space, or set DEPUTIZE_RETENTION_DAYS to delete old tasks."
        yield Finding("home", "warning", f"The disk of {home} has {decimal(free)} left.", fix)
    else:
        yield Finding("home", "ok", f"{home}, with {decimal(free)} free.")


def check_database(settings: Settings) -> Iterator[Finding]:
    if settings.database_url:
        yield _check_postgres(settings)
        return
    paths = sorted(settings.home.glob("*.db"))
    damaged = [(path, fault) for path in paths if (fault := _sqlite_fault(path))]
    for path, fault in damaged:
        fix = "Restore it from a backup, or move it away to start without its tasks."
        yield Finding("database", "failed", f"{path} cannot be used: {fault}.", fix)
    if not damaged:
        size = decimal(sum(path.stat().st_size for path in settings.home.glob("*.db*")))
        state = f"{len(paths)} sound, {size} in all" if paths else "made on first use"
        yield Finding("database", "ok", f"SQLite files: {state}.")


def check_keys(settings: Settings) -> Iterator[Finding]:
    store = Store(settings)
    if (records := store.find()) is None:
        yield Finding("issuer", "ok", "This home's keys are made on first use.")
    else:
        Minter(store.vault).signing_key(records)
        yield Finding("issuer", "ok", "This home's signing key can be read.")


def _check_postgres(settings: Settings) -> Finding:
    from deputize.storage import Database, storage_errors

    with closing(Database(settings, "orchestrator")) as database:
        try:
            with storage_errors(), database.engine.connect() as connection:
                version = connection.exec_driver_sql("SHOW server_version").scalar_one()
        except DeputizeError as error:
            fix = "Check DEPUTIZE_DATABASE_URL, and that the server is running."
            return Finding("database", "failed", str(error), fix)
    return Finding("database", "ok", f"PostgreSQL {version} answers.")


def _sqlite_fault(path: Path) -> str | None:
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=rw", uri=True)) as connection:
            [verdict] = connection.execute("PRAGMA quick_check(1)").fetchone()
    except sqlite3.Error as error:
        return str(error)
    return None if verdict == "ok" else str(verdict)


def _nearest(path: Path) -> Path:
    return next(each for each in (path, *path.parents) if os.path.lexists(each))
