"""Running a model's SQL over tables, and the text that the model is given about both."""

import asyncio
import json
import re
import signal
import sys
from collections.abc import Iterable, Mapping
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

from deputize.tools.tables.names import words_of
from deputize.tools.tables.records import Table
from deputize.tools.tables.values import Column

SECONDS = 20
_ROWS = 50
_LENGTH = 4000
_EVERY_COLUMN = re.compile(r"(select|distinct|[,.])\s*\*|columns\s*\(|^(?!.*select)", re.I | re.S)
_NOTE = "Note on "
_ON_COLUMN = re.compile(rf"\n{_NOTE}([^\s.:]+\.[^\s.:]+): ")


class Result(NamedTuple):
    table: str
    """A header, and then the rows."""
    notes: str
    """The doubts about the files, each after a line break."""
    doubted: list[str]
    """The columns among them, as `table.column`."""


async def run_query(sql: str, tables: Mapping[str, Table], seconds: int = SECONDS) -> str:
    """The result as text, with the doubts that bear on it. A ValueError says what to mend."""
    words = set(words_of(sql))
    used = {name: table for name, table in tables.items() if name in words}
    reply = await _run_engine(await asyncio.to_thread(_request, sql, used, seconds), seconds)
    every = _EVERY_COLUMN.search(sql)
    doubts = [
        doubt
        for name, table in used.items()
        for doubt in _doubts(name, table, (c for c in table.columns if every or c.name in words))
    ]
    if "error" in reply:
        known = [f"{name}({_columns(table)})" for name, table in used.items()] or list(tables)
        raise ValueError("\n".join([reply["error"], f"Tables: {', '.join(known)}"[:1500], *doubts]))
    return "\n".join([*_result(reply["header"], reply["rows"]), *doubts])


def split_result(result: str) -> Result:
    """Read what `run_query` wrote."""
    table = result.partition(f"\n{_NOTE}")[0]
    return Result(table, result.removeprefix(table), _ON_COLUMN.findall(result))


def describe(name: str, table: Table) -> str:
    source = f"{table.file}, sheet {table.sheet}" if table.sheet else table.file
    samples = [
        _line(_cut("NULL" if each is None else str(each), 30) for each in table.record(at).values())
        for at in range(min(2, len(table)))
    ]
    head = f"{name} ({source}, {len(table)} rows): {_columns(table)}"
    return "\n".join([head, *samples, *_doubts(name, table, table.columns)])


def _request(sql: str, tables: Mapping[str, Table], seconds: int) -> bytes:
    data = {
        name: [(each.name, _type(each), each.values) for each in table.columns]
        for name, table in tables.items()
    }
    limits = {"seconds": seconds, "rows": _ROWS + 1, "length": _LENGTH}
    return json.dumps({"sql": sql, "tables": data, **limits}, default=str).encode()


async def _run_engine(request: bytes, seconds: int) -> dict[str, Any]:
    pipe = asyncio.subprocess.PIPE
    program = Path(__file__).with_name("engine.py")
    # -P keeps this folder, whose modules could hide the standard library's, off the path.
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-P", program, stdin=pipe, stdout=pipe, stderr=pipe
    )
    try:
        output, errors = await process.communicate(request)
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    if process.returncode == -signal.SIGALRM:
        return {"error": f"The query ran for over {seconds} seconds. Filter or aggregate sooner."}
    if process.returncode:
        cause = errors.decode(errors="replace").strip().rpartition("\n")[2][:200]
        return {"error": f"The query was stopped: {cause or 'it may need too much memory'}."}
    return dict(json.loads(output))


def _result(header: list[str], rows: list[list[str]]) -> list[str]:
    lines, room = [_line(header)[:_LENGTH]], _LENGTH
    for line in map(_line, rows[:_ROWS]):
        if (room := room - len(line)) <= 0 and len(lines) > 1:
            break
        lines.append(line[:_LENGTH])
    shown = len(lines) - 1
    if shown == 1 and len(lines[1]) == _LENGTH:
        lines.append("[The row is cut. Select fewer columns, or use substr for the rest.]")
    if shown < len(rows):
        lines.append(
            f"[Cut after {shown} rows. Aggregate, or skip them with ORDER BY and OFFSET {shown}.]"
        )
    return lines if rows else [*lines, "[No rows.]"]


def _type(column: Column) -> str:
    if column.kind == "text":
        return "TEXT"
    if column.kind == "date":
        return "TIMESTAMP" if any(isinstance(each, datetime) for each in column.values) else "DATE"
    numbers = [each for each in column.values if isinstance(each, Decimal)]
    places = max(-int(each.as_tuple().exponent) for each in numbers)
    digits = max(each.adjusted() + 1 for each in numbers)
    if places > 12 or digits + max(places, 0) > 38:
        return "DOUBLE"  # Measurements and quotients, whose products would overflow a DECIMAL.
    return "BIGINT" if places <= 0 and digits <= 18 else f"DECIMAL(38,{max(places, 0)})"


def _columns(table: Table) -> str:
    return ", ".join(
        f"{each.name} {_type(each).partition('(')[0]}{f' in {each.unit}' * bool(each.unit)}"
        for each in table.columns
    )


def _doubts(name: str, table: Table, columns: Iterable[Column]) -> list[str]:
    return [
        *(f"{_NOTE}{name}: {doubt}" for doubt in table.doubts),
        *(f"{_NOTE}{name}.{each.name}: {' '.join(each.doubts)}" for each in columns if each.doubts),
    ]


def _line(cells: Iterable[str]) -> str:
    line = " | ".join(cell.replace("\n", " ") for cell in cells)
    return f" {line}" if line.startswith(_NOTE) else line  # Only a doubt may begin so.


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length] + "..."
