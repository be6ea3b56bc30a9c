"""Choosing an agent for a piece of work, with a small model."""

import json
import re
from pathlib import Path

from deputize import Model
from deputize.schemas.planning import Candidate

from ..language.words import words

WORKER = "worker"
_PROMPT = Path(__file__).parent / "prompts" / "route.txt"
_GENERAL = "looks up facts in documents and does arithmetic"
_MAX_OTHERS = 3
_MAX_DESCRIPTION = 140


async def choose_agent(model: Model, work: str, shortlist: list[Candidate]) -> str:
    others = [each for each in shortlist if each.agent != WORKER]
    for each in others:
        if re.search(
            rf"(?i)\b(?:ask|use|using|have|with) (?:the )?{re.escape(each.agent)}\b", work
        ):
            return each.agent
    offered: dict[str, str] = {}
    if len(others) < len(shortlist):
        offered[WORKER] = _GENERAL
    for each in sorted(others, key=lambda each: -_overlap(work, each))[:_MAX_OTHERS]:
        offered.setdefault(each.agent, " ".join(each.description.split())[:_MAX_DESCRIPTION])
    if len(offered) == 1:
        return next(iter(offered))
    listed = "\n".join(f"{agent}: {description}" for agent, description in offered.items())
    choices = " | ".join(json.dumps(agent, ensure_ascii=False) for agent in offered)
    reply = await model.ask(_PROMPT, f"{listed}\nTask: {work[:400]}", grammar=f"root ::= {choices}")
    return reply if reply in offered else next(iter(offered))


def _overlap(work: str, candidate: Candidate) -> int:
    offered = words(f"{candidate.agent} {candidate.skill} {candidate.description[:1000]}")
    wanted = {word.key for word in words(work[:1000]) if word.meaningful}
    return len(wanted & {word.key for word in offered})
