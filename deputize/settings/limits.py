"""How much a service takes from its callers."""

from pydantic import BaseModel, Field

MIB = 1024 * 1024


class LimitSettings(BaseModel):
    max_body_bytes: int = Field(32 * MIB, gt=0, description="The largest request body.")
    max_card_bytes: int = Field(MIB, gt=0, description="The largest Agent Card.")
    max_plan_steps: int = Field(1000, gt=0, description="The most steps in a run.")
    max_streams: int = Field(2000, gt=0, description="Open streams per caller.")
    max_running_tasks: int = Field(2000, gt=0, description="Running tasks per caller.")
