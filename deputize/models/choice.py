"""Which model an agent uses and how it is asked, from the agent and from the settings."""

from collections.abc import Mapping
from typing import Any

from pydantic import TypeAdapter, ValidationError

from deputize.errors import ConfigError, explain
from deputize.models.messages import Backend
from deputize.settings import Settings
from deputize.settings.models import ModelChoice, ModelSpec

ModelSource = str | Mapping[str, Any] | ModelChoice | Backend | None
"""`provider:name`, a mapping of `name` and options, or a scripted model. None means settings."""
ROLES = ("planner", "worker", "reviewer")
_SPEC: TypeAdapter[ModelChoice] = TypeAdapter(ModelSpec)


def read_choice(source: ModelSource) -> ModelChoice:
    if isinstance(source, Backend):
        return ModelChoice(name=source.name)
    try:
        return _SPEC.validate_python(source or {})
    except ValidationError as error:
        raise ConfigError(f"Bad model: {explain(error)}.") from error


def choose(source: ModelSource, settings: Settings, agent: str) -> ModelChoice:
    """What the agent gives comes first, then the setting for its role, then those for all."""
    chosen = ModelChoice(
        name=settings.model,
        thinking=settings.model_thinking,
        temperature=settings.model_temperature,
        max_tokens=settings.model_max_tokens,
        fallbacks=settings.model_fallbacks,
    )
    role = getattr(settings, f"{agent}_model") if agent in ROLES else None
    for given in (role or ModelChoice(), read_choice(source)):
        changes = given.model_dump(exclude_none=True)
        # An agent may name its model to keep its data in one place, so it inherits no fallbacks.
        chosen = chosen.model_copy(update={"fallbacks": (), **changes} if given.name else changes)
    return chosen
