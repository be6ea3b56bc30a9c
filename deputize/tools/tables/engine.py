"""The program that runs one query in DuckDB. It reads a request and prints a reply, as JSON.

It has a process of its own, since DuckDB's limits do not reach inside a single function call.
"""

import json
import resource
import signal
import sys
from contextlib import suppress
from decimal import Decimal
from typing import Any

import duckdb

_MEMORY = 512 * 1024 * 1024
_CLOSED = {
    "autoinstall_known_extensions": "false",
    "autoload_known_extensions": "false",
    "python_enable_replacements": "false",
}


def answer(request: dict[str, Any]) -> dict[str, Any]:
    limits = {"memory_limit": f"{_MEMORY}B", "threads": "1", "temp_directory": ""}
    database = duckdb.connect(config={**limits, **_CLOSED})
    database.execute("SET enable_external_access = false")  # Last: it locks `temp_directory`.
    statements = database.extract_statements(request["sql"])
    if [each.type for each in statements] != [duckdb.StatementType.SELECT]:
        return {"error": "Send one SELECT statement. The tables cannot be changed."}
    for table, columns in request["tables"].items():
        fields = ", ".join(
            f"""unnest(from_json(?, '["VARCHAR"]'))::{kind} AS "{name}" """
            for name, kind, _ in columns
        )
        values = [json.dumps(values) for _, _, values in columns]
        database.execute(f'CREATE TABLE "{table}" AS SELECT {fields}', values)
    database.execute("SET enable_progress_bar = false; SET lock_configuration = true")
    result = database.execute(request["sql"])
    header = [each[0] for each in result.description]
    rows = [
        [_text(each)[: request["length"]] for each in row]
        for row in result.fetchmany(request["rows"])
    ]
    return {"header": header, "rows": rows}


def _text(value: object) -> str:
    if isinstance(value, float):
        value = Decimal(f"{value:.15g}")
    return "NULL" if value is None else f"{value:f}" if isinstance(value, Decimal) else str(value)


if __name__ == "__main__":
    request = json.load(sys.stdin)
    signal.alarm(request["seconds"])  # It holds even if the service is killed meanwhile.
    with suppress(ValueError, OSError):  # macOS refuses.
        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY * 3, _MEMORY * 3))
    try:
        reply = answer(request)
    except (MemoryError, duckdb.OutOfMemoryException):
        reply = {"error": "The query needs too much memory. Filter or aggregate sooner."}
    except duckdb.PermissionException:
        reply = {"error": "Files and the network are out of reach. Name a table in FROM."}
    except (duckdb.Error, ValueError, OverflowError) as error:
        reply = {"error": " ".join(str(error).partition("\n\nLINE")[0].split())[:400]}
    print(json.dumps(reply))
