"""How the orchestrator runs a goal."""

from pydantic import BaseModel, Field

from deputize.settings.fields import Words
from deputize.settings.limits import MIB


class RunSettings(BaseModel):
    agents: Words = Field((), description="Addresses of this network's own agents, to register.")
    planner: str = Field("planner", description="The registered agent that plans.")
    reviewer: str = Field("reviewer", description="The registered agent that reviews.")
    shortlist_size: int = Field(8, gt=0, description="How many skills the planner is shown.")
    max_rounds: int = Field(
        3, gt=0, description="How often a goal is tried: once, and again after a failure or review."
    )
    max_depth: int = Field(
        5, gt=0, description="How many runs may delegate to one another in a row."
    )
    max_parallel_per_run: int = Field(64, gt=0, description="Steps of one run that run at once.")
    max_parallel_bytes_per_run: int = Field(
        32 * MIB,
        gt=0,
        description="Bytes in the messages of one run's steps that run at once. "
        "A larger step runs alone, and one under 64 KiB is not counted.",
    )
    max_map_output_bytes: int = Field(
        128 * MIB, gt=0, description="Bytes in the outputs of all the items of one `for_each`."
    )
    max_parallel_per_agent: int = Field(1024, gt=0, description="Steps sent to one agent at once.")
    max_parallel_per_caller: int = Field(1024, gt=0, description="Steps of one caller at once.")
    patience_seconds: float = Field(
        30, ge=0, description="How long an attempt waits for an agent that is down or busy."
    )
