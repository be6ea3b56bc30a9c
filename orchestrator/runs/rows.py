"""Filling a plan's inputs with the rows of the CSV files and workbooks that came with its goal."""

import asyncio
from dataclasses import replace
from typing import Any

from deputize.protocol import File, from_part
from deputize.runtime import Ledger, Turn
from deputize.schemas.base import Schema
from deputize.schemas.plan import Plan
from deputize.schemas.progress import Note
from deputize.schemas.template import sole_reference

from .request import RunRequest
from .values import bind_inputs, filled_by_goal


class AttachedRows(Schema):
    """The ledger has it under this class's name, so that a resumed run has the same items."""

    inputs: dict[str, list[Any]] = {}
    attachments: list[int] = []
    """The positions of those that were read."""
    notes: list[str] = []

    def fill(self, request: RunRequest) -> RunRequest:
        """A file that has become an input is not also sent to each item's agent."""
        if not (self.inputs and (plan := request.options.plan)):
            return request
        given = request.options.inputs
        left = {name: spec for name, spec in plan.inputs.items() if name not in self.inputs}
        inputs = {**filled_by_goal(left, given, request.goal), **given, **self.inputs}
        return replace(
            request,
            options=request.options.model_copy(update={"inputs": inputs}),
            attachments=[
                p for at, p in enumerate(request.attachments) if at not in self.attachments
            ],
        )


async def check_inputs(plan: Plan, request: RunRequest, most_rows: int) -> None:
    """ValueError names an input that is missing or wrong, or says why its table cannot be used."""
    request = (await _read_rows(request, most_rows)).fill(request)
    bind_inputs(plan, request.options.inputs, request.goal)


async def _read_rows(request: RunRequest, most: int) -> AttachedRows:
    if not (request.attachments and (plan := request.options.plan) and _wanting(request, plan)):
        return AttachedRows()
    return await asyncio.to_thread(_read, request, plan, most)


async def with_rows(turn: Turn, request: RunRequest) -> RunRequest:
    ledger = Ledger(turn.journal)
    if (rows := ledger.get(AttachedRows, "inputs")) is None:
        rows = await _read_rows(request, turn.host.settings.max_plan_steps)
        if rows.inputs:
            ledger.put("inputs", rows)
    for at, text in enumerate(rows.notes):
        turn.report(Note(text=text), f"rows {at}")
    return rows.fill(request)


def _wanting(request: RunRequest, plan: Plan) -> list[str]:
    """An input of type `list` takes a table only where nothing else would fill it."""
    given = request.options.inputs
    by_goal = filled_by_goal(plan.inputs, given, request.goal)
    return [
        name
        for name, spec in plan.inputs.items()
        if name not in given
        if spec.type == "rows" or (spec.type == "list" and spec.default is None and not by_goal)
    ]


def _read(request: RunRequest, plan: Plan, most: int) -> AttachedRows:
    from deputize.tools.tables.items import is_named, read_items
    from deputize.tools.tables.records import format_of

    contents = enumerate(from_part(part).content for part in request.attachments)
    tables = {
        file: at
        for at, file in contents
        if isinstance(file, File) and format_of(file.name, file.media_type)
    }
    wanting, inputs, read, notes = _wanting(request, plan), {}, [], []
    for name in wanting:
        if files := [file for file in tables if len(wanting) == 1 or is_named(name, file)]:
            try:
                items = read_items(name, files, _fields_used(plan, name), most)
            except ValueError as error:
                raise ValueError(f"the input {name!r}: {error}") from None
            inputs[name] = items.records
            read.append(tables[items.file])
            notes += items.notes
    return AttachedRows(inputs=inputs, attachments=read, notes=notes)


def _fields_used(plan: Plan, name: str) -> list[str]:
    """The columns that the maps over an input refer to. Without one, every item would fail."""
    maps = [step for step in plan.steps if sole_reference(step.for_each or "") == ("inputs", name)]
    references = [reference for step in maps for _, reference in step.references]
    return [reference[1] for reference in references if reference[0] == "item" and reference[1:]]
