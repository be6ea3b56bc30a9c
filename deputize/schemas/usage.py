"""What a task has spent, and what it may spend."""

import csv
import io
import operator
import re
from collections.abc import Callable, Mapping
from typing import Any, Self

from pydantic import Field

from deputize.schemas.base import Schema, Written

_FORMULA_AFTER_SEPARATOR = re.compile(r'[,;](?=[\s"]*[-=+@])')


class Usage(Schema):
    model_calls: int = Field(0, ge=0)
    input_tokens: int = Field(0, ge=0)
    cached_tokens: int = Field(0, ge=0)
    """Those of the input tokens that the model had cached, and did not read again."""
    output_tokens: int = Field(0, ge=0)
    cost: float = Field(0, ge=0)
    """In US dollars, where the model's price is known."""

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: Self) -> Self:
        if not other.model_fields_set:
            return self
        return type(self)(**{name: value + getattr(other, name) for name, value in self})

    def beyond(self, other: Self) -> Self:
        """By how much each figure is greater than the other's."""
        return type(self)(**{name: max(value - getattr(other, name), 0) for name, value in self})


class Budget(Written):
    """Limits for one task, summed over every agent that works on it. Unset means no limit."""

    seconds: float | None = Field(None, ge=0)
    steps: int | None = Field(None, ge=0)
    model_calls: int | None = Field(None, ge=0)
    tokens: int | None = Field(None, ge=0)
    cost: float | None = Field(None, ge=0)

    def reached(self, usage: Usage) -> str | None:
        """Name the limit that leaves no room for another model call, if there is one."""
        return self._first(usage, operator.ge)

    def passed(self, usage: Usage) -> str | None:
        return self._first(usage, operator.gt)

    def _first(self, usage: Usage, beyond: Callable[[float, float], bool]) -> str | None:
        for name, unit in _UNITS.items():
            limit = getattr(self, name)
            if limit is not None and beyond(getattr(usage, name), limit):
                return f"{limit:g} {unit}"
        return None

    def left_after(self, usage: Usage) -> "Budget":
        """The part of this budget to hand on to another agent."""
        limits = {name: getattr(self, name) for name in _UNITS}
        return Budget.model_validate(
            {k: max(v - getattr(usage, k), 0) for k, v in limits.items() if v is not None}
        )


_UNITS = {"model_calls": "model calls", "tokens": "tokens", "cost": "US dollars"}


def usage_csv(report: Mapping[str, Any]) -> bytes:
    """The rows of a reply of `/api/usage`, for a spreadsheet."""
    keys = [key for by in report["by"] for key in ([by, "caller_id"] if by == "caller" else [by])]
    columns = [*keys, *report["total"]]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(columns)
    writer.writerows([_cell(row[name]) for name in columns] for row in report["usage"])
    # Without the byte order mark, Excel reads UTF-8 as the system's code page.
    return text.getvalue().encode("utf-8-sig", errors="replace")


def _cell(value: str | float) -> object:
    """A spreadsheet would run a name that starts like a formula, so it is marked as text.

    One that is set to another separator splits a cell, so each piece is marked.
    """
    if not isinstance(value, str):
        return value
    text = "".join(each if each.isprintable() else " " for each in value)
    text = text if text.lstrip()[:1].isalnum() else f"'{text}"
    return _FORMULA_AFTER_SEPARATOR.sub(r"\g<0>'", text)
