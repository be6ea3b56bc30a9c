"""How much a service takes from its callers."""

from pydantic import BaseModel, Field

MIB = 1024 * 1024


class LimitSettings(BaseModel):
    max_body_bytes: int = Field(32 * MIB, gt=0, description="The largest request body.")
    max_card_bytes: int = Field(MIB, gt=0, description="The largest Agent Card.")
    max_plan_steps: int = Field(1000, gt=0, description="The most steps in a run.")
    max_streams: int = Field(2000, gt=0, description="Open streams per caller.")
    max_running_tasks: int = Field(2000, gt=0, description="Running tasks per caller.")
    max_json_depth: int = Field(
        32, ge=8, le=32, description="How deep a request's JSON nests. More cannot be stored."
    )
    max_json_values: int = Field(500_000, gt=0, description="The most values in a request's JSON.")
    body_idle_seconds: float = Field(60, gt=0, description="The longest pause in a request body.")
    rate_limit: float = Field(
        12_000, ge=0, description="Requests a minute per caller. 0 turns it off."
    )
