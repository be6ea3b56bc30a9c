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
    """The names of the files that came with the goal. Steps that need no other step get them."""
    earlier: list[Result] = []
    """Earlier goals in this context with their answers, oldest first."""
    finished: list[Result] = []
    """On a replan, the steps that finished. A step with the same agent and input is not rerun."""
    feedback: str = ""
    """Why the last plan was invalid, failed or was rejected."""
