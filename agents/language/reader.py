"""Answering a question from passages. Code narrows the answers; the model chooses and confirms."""

import json
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path

from deputize import Model

from .extremes import find_extreme, ranked_by
from .facts import Passage, read_facts
from .questions import Question, find_hop, read_question, tidy
from .support import Support, find_support
from .words import FUNCTION_WORDS, asked_names

NOT_FOUND = "Not found in the documents"
PASSAGES = 10
"""How many passages a search returns at most."""
_PROMPTS = Path(__file__).parent / "prompts"
_MAX_HOPS = 3
_MAX_FACTS = 3
# The least chance of a Yes from the model, where the code is sure and where it is not.
_CONFIRMS, _CONVINCES = 0.1, 0.36


@dataclass
class Reader:
    model: Model
    search: Callable[[str], Awaitable[list[Passage]]]
    afresh: bool = False
    """Let the model choose among all that is not ruled out, as a check on the code's ranking."""

    async def answer(self, text: str) -> Support | None:
        text = tidy(text)
        passages = await self.search(text)
        question = read_question(_recased(text, passages))
        return await self._rank(question) or await self._resolve(question, passages, _MAX_HOPS)

    async def _rank(self, question: Question) -> Support | None:
        if not (column := ranked_by(question)) or not question.sort:
            return None
        spellings = [each for word in column for each in (word.text, *word.synonyms())]
        passages = await self.search(" ".join([question.sort.text, *spellings]))
        found = find_extreme(question, read_facts(passages))
        # A full page of results that ends inside the table may have left out the row that wins.
        cut_short = found and len(passages) == PASSAGES and passages[-1][0] == found.fact.label
        return None if cut_short and not self.afresh else found

    async def _resolve(
        self, question: Question, passages: list[Passage], hops: int
    ) -> Support | None:
        hop = find_hop(question) if hops else None
        if hop is None:
            return await self._read(question, passages, strict=False)
        bridge = await self._read(hop.inner, passages, strict=False)
        if bridge and not bridge.quoted:
            outer = read_question(f"{hop.before}{bridge.answer}{hop.after}")
            more = [*await self.search(outer.text), *passages]
            if found := await self._resolve(outer, more, hops - 1):
                return found
        # "The hull of the Ida" may have no name, and one sentence may hold the whole answer.
        return await self._read(question, passages, strict=True)

    async def _read(
        self, question: Question, passages: list[Passage], *, strict: bool
    ) -> Support | None:
        found = find_support(question, read_facts(passages, question.text))
        if not (found and found[0].sure) and (
            synonyms := [s for t in question.terms for s in t.synonyms()]
        ):
            wider = " ".join([*(name.text for name in question.names), *synonyms])
            passages = [*passages, *await self.search(wider)]
            found = find_support(question, read_facts(passages, question.text))
        if not found or (strict and not found[0].sure):
            return None
        best = [e for e in found if (e.sure, e.score) == (found[0].sure, found[0].score)]
        if not best[0].sure:
            return await self._convince(question, best)
        if len({each.answer for each in best}) > 1 and not (question.names or best[0].quoted):
            return None  # Nothing in the question says which of them it means.
        if best[0].quoted:
            quoted = " ".join(list(dict.fromkeys(each.answer for each in best))[:_MAX_FACTS])
            return Support(quoted, best[0].fact, best[0].score, sure=True, quoted=True)
        chosen = await self._choose(question, best, found)
        if chosen and not self.afresh and await self._chance(question, chosen) < _CONFIRMS:
            return None
        return chosen

    async def _convince(self, question: Question, best: list[Support]) -> Support | None:
        for fact in list(dict.fromkeys(each.fact for each in best))[:_MAX_FACTS]:
            own = [each for each in best if each.fact == fact]
            if await self._chance(question, own[0]) >= _CONVINCES:
                return own[0] if own[0].quoted else await self._choose(question, own, own)
        return None

    async def _choose(
        self, question: Question, best: list[Support], possible: list[Support]
    ) -> Support | None:
        facts = list(dict.fromkeys(each.fact for each in best))[:_MAX_FACTS]
        options = [each.answer for each in best if each.fact in facts]
        if self.afresh:
            options += [each.answer for each in possible if each.fact in facts and not each.quoted]
        elif len(set(options)) == 1:
            return best[0]
        choices = " | ".join(json.dumps(each, ensure_ascii=False) for each in sorted(set(options)))
        reply = await self.model.ask(
            _PROMPTS / "read.txt",
            _posed(question, " ".join(fact.shown(question.names) for fact in facts)),
            grammar=f"root ::= {choices}",
        )
        return next((each for each in best if each.answer == reply), None)

    async def _chance(self, question: Question, support: Support) -> float:
        posed = _posed(question, support.fact.shown(question.names))
        odds = await self.model.odds(_PROMPTS / "stated.txt", posed, choices=["Yes", "No"])
        return odds["Yes"]


def _posed(question: Question, text: str) -> str:
    return f"Text: {text}\nQuestion: {question.text}"


def _recased(question: str, passages: list[Passage]) -> str:
    """Give a question that was typed in lower case the capitals that the documents use."""
    if asked_names(question):
        return question
    facts = read_facts(passages)
    written = {
        name.text for fact in facts for name in fact.names if name.text + ":" not in fact.text
    }
    written |= {
        name.text
        for label, _ in passages
        for name in asked_names(label.partition("\u203a")[2].replace("\u203a", ","))
        if " " in name.text
    }
    for name in sorted(written, key=lambda each: (len(each), each)):
        if name.lower() not in FUNCTION_WORDS and not any(name.lower() in f.text for f in facts):
            question = re.sub(rf"(?i)\b{re.escape(name)}\b", name.replace("\\", r"\\"), question)
    return question
