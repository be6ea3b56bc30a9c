"""The chaos test's worker. It adds up numbers, and has two side effects on the way.

The outside world is a SQLite file. It ignores a second effect under one idempotency key, and
notes every call, so that a repeat under another key, or of a finished step, is there to be seen.
"""

import asyncio
import os
import sqlite3
from contextlib import closing

from deputize import Agent

SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS effects (key TEXT PRIMARY KEY, name TEXT, task TEXT);
CREATE TABLE IF NOT EXISTS calls (name TEXT, after_finish INTEGER);
CREATE TABLE IF NOT EXISTS finished (name TEXT PRIMARY KEY);
CREATE TABLE IF NOT EXISTS counted (name TEXT);
CREATE INDEX IF NOT EXISTS counted_by_name ON counted (name);
"""


def write(*statements):
    """Returns the first row that the first statement gives."""
    with closing(sqlite3.connect(os.environ["WORLD"], timeout=60)) as world, world:
        world.execute("PRAGMA synchronous = OFF")
        return [world.execute(each, values).fetchone() for each, *values in statements][0]  # noqa: RUF015


async def effect(task, name, seconds):
    await asyncio.sleep(seconds)
    write(
        ("INSERT INTO calls SELECT ?, count(*) FROM finished WHERE name = ?", name, name),
        ("INSERT OR IGNORE INTO effects VALUES (?, ?, ?)", task.step_key, name, task.id),
    )
    await asyncio.sleep(seconds)


async def add(task):
    name, seconds, *numbers = task.parts[0].content.split()
    for half in ("first", "second"):
        await task.step(half, effect, task, f"{name}.{half}", float(seconds) / 4)
        write(("INSERT OR IGNORE INTO finished VALUES (?)", f"{name}.{half}"))
    if name.endswith(".asks"):
        numbers.append((await task.ask("How many more?")).text)
    return str(sum(map(int, numbers)))


with closing(sqlite3.connect(os.environ["WORLD"], timeout=60)) as connection:
    connection.executescript(SCHEMA)
agent = Agent(add, name=os.environ.get("WORKER_NAME", "adder"), description="Adds numbers.")
