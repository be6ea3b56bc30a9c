"""Which row of a table has the most, or the least, of something."""

import re

from .comparison import wants_most
from .facts import Fact
from .quantities import Quantity
from .questions import Question
from .support import Support
from .words import Word, words

_SUPERLATIVE = re.compile(r"\w{3,}est|most|least|first|last")
_ATTRIBUTES = {
    "longest": "length",
    "shortest": "length height",
    "tallest": "height",
    "highest": "altitude",
    "heaviest": "weight",
    "lightest": "weight",
    "cheapest": "price",
    "fastest": "speed",
    "slowest": "speed",
    "deepest": "depth",
    "widest": "width",
}


def ranked_by(question: Question) -> list[Word]:
    """The column that `the longest bridge` or `the most seats` is about, in several words."""
    ranking = [term for term in question.terms if _SUPERLATIVE.fullmatch(term.lower)]
    rest = [term for term in question.terms if term not in ranking and term != question.sort]
    if len(ranking) != 1 or question.names or question.numbers or len(rest) > 1:
        return []
    if not question.text.lower().startswith("which") or not question.sort:
        return []
    return rest or words(_ATTRIBUTES.get(ranking[0].lower, ""))


def find_extreme(question: Question, facts: list[Fact]) -> Support | None:
    """`facts` must hold every row of the table."""
    column = ranked_by(question)
    rows: dict[Fact, Quantity] = {}
    for fact in facts:
        sorted_alike = any(
            question.sort and question.sort.means(w) for w in words(f"{fact.label} {fact.text}")
        )
        cells = [each for each in fact.quantities if _is_in(column, fact, each)]
        if sorted_alike and len(cells) == 1 and len(fact.clauses) > 1:
            rows[fact] = cells[0]
    if len(rows) < 2 or len({(fact.label, cell.unit) for fact, cell in rows.items()}) > 1:
        return None
    try:
        most = wants_most(question.text, list(rows.values()))
    except ValueError:
        return None
    best = (max if most else min)(cell.value for cell in rows.values())
    winners = [fact for fact, cell in rows.items() if cell.value == best]
    named = (fact.text.partition("; ")[0].rpartition(": ")[2] for fact in winners)
    return Support(" and ".join(named), winners[0], score=0, sure=True)


def _is_in(column: list[Word], fact: Fact, cell: Quantity) -> bool:
    label, colon, _ = fact.text[fact.clause_of(cell).start : cell.start].partition(": ")
    return bool(colon) and any(word.means(each) for word in words(label) for each in column)
