"""Choosing one agent for a whole goal, which is all the planning that most goals need."""

import json
from pathlib import Path

from deputize import Model
from deputize.schemas.planning import PlanRequest

WORKER = "worker"
_PROMPT = Path(__file__).parent / "prompts" / "route.txt"
_GENERAL = "answers questions from documents and files, calculates, summarises and writes"
_SEVERAL = "several"
_MAX_SPECIALISTS = 4
_MAX_GOAL = 400
_MAX_DESCRIPTION = 160


async def choose_agent(model: Model, request: PlanRequest) -> str | None:
    """The agent that can do the whole goal, or None if it takes several."""
    offered: dict[str, str] = {}
    for each in request.shortlist:
        if each.agent != WORKER and len(offered) < _MAX_SPECIALISTS:
            offered.setdefault(each.agent, each.description[:_MAX_DESCRIPTION])
    if any(each.agent == WORKER for each in request.shortlist):
        offered = {WORKER: _GENERAL, **offered}
    if len(offered) == 1:
        return next(iter(offered))
    listed = "\n".join(f"{agent}: {description}" for agent, description in offered.items())
    choices = " | ".join(json.dumps(name, ensure_ascii=False) for name in [*offered, _SEVERAL])
    asked = f"{listed}\nTask: {request.goal[:_MAX_GOAL]}"
    reply = await model.ask(_PROMPT, asked, grammar=f"root ::= {choices}")
    return reply if reply in offered else None
