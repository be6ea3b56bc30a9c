"""Adding up runs, tokens and cost by caller, agent and day."""

from datetime import date
from typing import Annotated, Any, Literal, Self

import sqlalchemy as sa
from pydantic import BeforeValidator, Field, model_validator

from deputize.auth.caller import subject_of
from deputize.schemas.base import Schema

from .listing import Text, split_at_commas
from .tables import AMOUNTS, COST_UNITS, WHOLE_RUN, of_caller, usage

_SUMS = [sa.func.coalesce(sa.func.sum(usage.c[name]), 0).label(name) for name in AMOUNTS]
_WHOLE_RUNS = usage.c.agent == WHOLE_RUN


class UsageQuery(Schema):
    by: Annotated[
        tuple[Literal["caller", "agent", "day"], ...],
        BeforeValidator(split_at_commas),
        Field(min_length=1),
    ] = ("caller",)
    since: date | None = None
    until: date | None = None
    """The last day that counts."""
    caller: Text = ""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.since and self.until and self.since > self.until:
            raise ValueError("`since` is later than `until`")
        return self

    def report(self, connection: sa.Connection) -> dict[str, Any]:
        """Days come in order. Within one, and with none, whoever has spent the most is first."""
        where = [of_caller(usage, self.caller)] if self.caller else []
        where += [usage.c.day >= self.since.isoformat()] if self.since else []
        where += [usage.c.day <= self.until.isoformat()] if self.until else []
        keys = [usage.c.owner if each == "caller" else usage.c[each] for each in self.by]
        # A removed client's last tasks may have been counted when its name was no longer known.
        is_id = usage.c.owner.endswith(sa.literal("#") + usage.c.caller)
        name = sa.func.max(sa.case((~is_id, usage.c.caller))).label("name")
        query = sa.select(*keys, name, *_SUMS).group_by(*keys).order_by(*keys)
        query = query.where(*where, ~_WHOLE_RUNS if "agent" in self.by else _WHOLE_RUNS)
        rows = [self._names(row) | _amounts(row) for row in connection.execute(query)]
        rows.sort(key=lambda row: (row.get("day", ""), -row["cost"], -row["tokens"], -row["runs"]))
        total = _amounts(connection.execute(sa.select(*_SUMS).where(*where, _WHOLE_RUNS)).one())
        return self.model_dump(mode="json", exclude={"caller"}) | {"usage": rows, "total": total}

    def _names(self, row: sa.Row[*tuple[Any, ...]]) -> dict[str, Any]:
        names: dict[str, Any] = {}
        for each in self.by:
            if each == "caller":
                subject = subject_of(row.owner)
                names |= {"caller": row.name or subject, "caller_id": subject}
            else:
                names[each] = getattr(row, each)
        return names


def total_of(connection: sa.Connection, owner: str, since: date) -> dict[str, Any]:
    query = sa.select(*_SUMS).where(usage.c.owner == owner, usage.c.day >= since.isoformat())
    return _amounts(connection.execute(query.where(_WHOLE_RUNS)).one())


def _amounts(row: sa.Row[*tuple[Any, ...]]) -> dict[str, Any]:
    sums = {name: int(getattr(row, name)) for name in AMOUNTS}
    cost = sums.pop("cost") / COST_UNITS
    return sums | {"tokens": sums["input_tokens"] + sums["output_tokens"], "cost": cost}
