"""Choosing an agent for a piece of work, with a small model."""

import json
import re
from pathlib import Path

from deputize import Model
from deputize.schemas.planning import Candidate

from ..language.words import asked_names, words

WORKER = "worker"
_PROMPT = Path(__file__).parent / "prompts" / "route.txt"
_GENERAL = "looks up facts in documents and does arithmetic"
_ASKS_FACT = re.compile(r"(?i)\b(?:wh(?:o|at|en|ere|ich)|how|add|subtract|multiply|divide)\b")
_MAX_OTHERS = 3
_MAX_WORK = 400
_MAX_DESCRIPTION = 140


async def choose_agent(model: Model, work: str, shortlist: list[Candidate]) -> str:
    others = [each for each in shortlist if each.agent != WORKER]
    work = work[:_MAX_WORK]
    wanted = _wanted(work)
    others.sort(key=lambda each: -len(wanted & _offered(each)))
    for each in others:
        called = rf"(?i)\b(?:ask|use|using|have|with) (?:the )?{re.escape(each.agent)}\b"
        if re.search(called, work) or (_keys(each.agent) & wanted) - _keys("agent bot service"):
            return each.agent
    offered = {WORKER: _GENERAL} if len(others) < len(shortlist) else {}
    if offered and _ASKS_FACT.search(work) and asked_names(work):
        # The model sends such questions to specialists at random, and their word is not checked.
        others = [each for each in others if wanted & _offered(each)]
    for each in others[:_MAX_OTHERS]:
        offered.setdefault(each.agent, " ".join(each.description.split())[:_MAX_DESCRIPTION])
    first = next(iter(offered))
    if len(offered) == 1:
        return first
    chosen = await _ask(model, work, list(offered.items()))
    if chosen == first or any(e.agent == chosen and wanted & _offered(e) for e in others):
        return chosen
    # With no word in common, the choice may be only the model's liking for a place in the list.
    pair = [(chosen, offered[chosen]), (first, offered[first])]
    return await _ask(model, work, pair)


async def _ask(model: Model, work: str, offered: list[tuple[str, str]]) -> str:
    listed = "\n".join(f"{agent}: {description}" for agent, description in offered)
    choices = " | ".join(json.dumps(agent, ensure_ascii=False) for agent, _ in offered)
    asked = f"{listed}\nTask: {work}"
    reply = await model.ask(_PROMPT, asked, grammar=f"root ::= {choices}")
    return reply if reply in dict(offered) else offered[0][0]


def _wanted(work: str) -> set[str]:
    """The words that say what is to be done. A name of several words says only to what."""
    titles = (name for name in asked_names(work) if len(name.keys) > 1 and name.start)
    return _keys(work) - {key for name in titles for key in name.keys}


def _offered(candidate: Candidate) -> set[str]:
    return _keys(f"{candidate.agent} {candidate.skill} {candidate.description[:1000]}")


def _keys(text: str) -> set[str]:
    return {word.key for word in words(text) if word.meaningful}
