"""Runs that start by themselves."""

from pydantic import BaseModel, Field

from deputize.settings.limits import MIB


class TriggerSettings(BaseModel):
    run_schedules: bool = Field(
        True, description="Start the runs of schedules. Give every replica the same value."
    )
    max_webhook_bytes: int = Field(MIB, gt=0, description="The largest body of a webhook.")
    trigger_owner_days: float = Field(
        30, gt=0, description="How long a person's triggers run after they last used the network."
    )
