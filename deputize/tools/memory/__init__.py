"""Memory variables: a few named values that an agent keeps for each caller, across tasks."""

import asyncio
import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import sqlalchemy as sa

from deputize.runtime import Host, TaskContext, host_of
from deputize.tools.tool import Invocation, Tool, Toolset

_MAX_LENGTH = 500
_VALUES = sa.table("memory_variables", sa.column("owner"), sa.column("name"), sa.column("value"))
_STORE = sa.text(
    "INSERT INTO memory_variables (owner, name, value) VALUES (:owner, :name, :value) "
    "ON CONFLICT (owner, name) DO UPDATE SET value = excluded.value"
)


class Memory(Toolset):
    """`variables` says what each name is for. A model sees the values, and sets them with the
    tool `remember`."""

    names = ("remember",)

    def __init__(self, variables: Mapping[str, str]) -> None:
        self._variables = dict(variables)

    async def _migrate(self, host: Host) -> None:
        await asyncio.to_thread(host.database.migrate, Path(__file__).with_name("migrations"))

    async def _values(self, task: TaskContext) -> dict[str, str]:
        """What is remembered for this task's caller."""
        query = sa.select(_VALUES.c.name, _VALUES.c.value).where(
            _VALUES.c.owner == task.caller.owner, _VALUES.c.name.in_(self._variables)
        )

        async def read() -> dict[str, str]:
            rows = await host_of(task).database.read(lambda db: db.execute(query).all())
            return {row.name: row.value for row in rows}

        # As a step, so that a resumed task is given the prompt that it had before.
        return dict(await task.step("memory", read))

    async def briefing(self, task: TaskContext) -> str:
        known = await self._values(task)
        lines = ["What you remember of this caller. Use the tool remember when you learn more."]
        for name, purpose in self._variables.items():
            value = json.dumps(known[name], ensure_ascii=False) if name in known else "unknown"
            lines.append(f"- {name} ({purpose}): {value}")
        return "\n".join(lines)

    async def tools(self, task: TaskContext) -> Sequence[Tool]:
        fields = {
            "name": {"type": "string", "enum": list(self._variables)},
            "value": {"type": "string", "maxLength": _MAX_LENGTH},
        }
        remember = Tool(
            name="remember",
            description="Keep a value for this caller's later tasks. An empty value forgets it.",
            parameters={"type": "object", "properties": fields, "required": list(fields)},
            run=_remember,
            effect="idempotent",
        )
        return [remember]


async def _remember(call: Invocation) -> str:
    owner, name = call.task.caller.owner, call.arguments["name"]
    write = host_of(call.task).database.write
    if value := call.arguments["value"].replace("\0", "").strip():
        await write(lambda db: db.execute(_STORE, {"owner": owner, "name": name, "value": value}))
        return f"Remembered {name}."
    forget = sa.delete(_VALUES).where(_VALUES.c.owner == owner, _VALUES.c.name == name)
    await write(lambda db: db.execute(forget))
    return f"Forgot {name}."
