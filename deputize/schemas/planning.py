"""What a planner is sent. It answers with a `Plan`, as a data part."""

from deputize.schemas.base import Schema


class Candidate(Schema):
    """A skill on the shortlist. Its text comes from a card, and is not to be trusted."""

    agent: str
    skill: str
    description: str


class Result(Schema):
    """Work that is already done."""

    id: str
    input: str
    output: str


class PlanRequest(Schema):
    goal: str
    shortlist: list[Candidate]
    files: list[str] = []
    """The names of the files of the goal and of its conversation. Every step gets them."""
    earlier: list[Result] = []
    """Earlier goals in this context with their answers, or why they have none, oldest first."""
    clarifications: list[str] = []
    """What the planner has asked the caller about this goal, each with the reply."""
    finished: list[Result] = []
    """The steps that have finished. A new plan may refer to them without listing them.

    A step with the same agent and input as one of them is not run again.
    """
    feedback: str = ""
    """Why the last plan was invalid, failed, was rejected, or was sent back by the caller."""
