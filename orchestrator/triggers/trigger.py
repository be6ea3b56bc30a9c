"""A trigger: what it runs, what sets it off, and whose it is."""

import re
import uuid
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, Literal, Self

from pydantic import Field, JsonValue, field_validator, model_validator

from deputize.auth.caller import Caller
from deputize.schemas.base import Schema, Written

from .cron import Cron, check_cron
from .signatures import SCHEMES, SchemeName

NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")
_OPTIONS = {"agent", "plan", "inputs", "budget", "review", "acceptance", "approve_plan"}


class Definition(Schema):
    """The options are kept as they were written, and are read like any message's at each run."""

    name: str
    goal: str | None = None
    agent: str | None = None
    plan: dict[str, JsonValue] | None = None
    inputs: dict[str, JsonValue] | None = None
    budget: dict[str, JsonValue] | None = None
    review: bool | None = None
    acceptance: list[JsonValue] | None = None
    approve_plan: bool | None = None

    cron: str | None = Field(None, max_length=500)
    timezone: str | None = Field(None, max_length=100)
    overlap: Literal["allow", "skip"] | None = None
    """Whether a tick starts a run while the last one has not ended. By default it does."""
    webhook: SchemeName | None = None

    @property
    def options(self) -> dict[str, Any]:
        return {name: value for name, value in self if name in _OPTIONS and value is not None}


class NewTrigger(Definition, Written):
    secret: str | None = Field(None, max_length=500, repr=False, exclude=True)
    """For a sender that chooses the secret itself."""

    @field_validator("name")
    @classmethod
    def _check_name(cls, name: str) -> str:
        if not NAME.fullmatch(name):
            raise ValueError("expected up to 64 of A-Z, a-z, 0-9, and after the first also . _ -")
        return name

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.cron is None) == (self.webhook is None):
            raise ValueError("give either cron or webhook")
        if self.cron is not None:
            if self.secret is not None:
                raise ValueError("secret is for a webhook, and this is a schedule")
            check_cron(self.cron, "UTC" if self.timezone is None else self.timezone)
        elif self.timezone or self.overlap:
            raise ValueError("timezone and overlap are for a schedule, and this is a webhook")
        if self.webhook and self.secret is not None:
            SCHEMES[self.webhook].key(self.secret)
        return self

    def definition(self) -> Definition:
        defaults = {"timezone": "UTC", "overlap": "allow"} if self.cron else {}
        return Definition.model_validate(defaults | self.model_dump(exclude_none=True))


@dataclass(frozen=True)
class Trigger:
    """Its times are in milliseconds since 1970."""

    id: str
    """Is new when a name is used again."""
    definition: Definition
    secret: bytes | None = field(repr=False)
    """A webhook's key, encrypted."""
    caller: Caller
    """Its owner, as they were at `seen_at`."""
    seen_at: int
    created_at: int
    active_since: int | None
    """When it was added or last resumed. None while it is paused."""

    @property
    def name(self) -> str:
        return self.definition.name

    @cached_property
    def cron(self) -> Cron | None:
        """None for a webhook."""
        cron, timezone = self.definition.cron, self.definition.timezone
        return Cron(cron, timezone) if cron and timezone else None

    def task_id(self, key: str) -> str:
        """Every process gives one tick or delivery the same task, so only one can be made."""
        return str(uuid.uuid5(uuid.UUID(self.id), key))


@dataclass(frozen=True)
class Firing:
    """What came of one tick or one delivery."""

    key: str
    at: int
    outcome: Literal["started", "refused", "skipped", "missed"]
    task_id: str | None = None
    reason: str | None = None


def moment(milliseconds: int) -> datetime:
    return datetime.fromtimestamp(milliseconds / 1000, UTC)
