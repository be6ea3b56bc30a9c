"""How the orchestrator runs a goal."""

from pydantic import BaseModel, Field

from deputize.settings.fields import Words


class RunSettings(BaseModel):
    agents: Words = Field((), description="Addresses of this network's own agents, to register.")
    planner: str = Field("planner", description="The registered agent that plans.")
    reviewer: str = Field("reviewer", description="The registered agent that reviews.")
