"""Which of a file's questions to ask, and with which passages of their documents."""

import re
from collections.abc import Sequence

from deputize.errors import ConfigError
from deputize.evals.cases import Case, Document
from deputize.evals.scoring import contains

_BLANK_LINE = re.compile(r"\n\s*\n")
_SHORTEST_STEM = 4


def select(
    cases: Sequence[Case], *, skip: int, limit: int | None, remove_answers: bool
) -> list[Case]:
    """`skip` counts the file's questions, and `limit` those that are asked."""
    if skip >= len(cases):
        raise ConfigError(f"--skip {skip} leaves none of the {len(cases)} questions.")
    chosen = list(cases[skip:])
    if remove_answers:
        chosen = [each for each in map(_without_answer, chosen) if each]
        if not chosen:
            raise ConfigError(
                "No question has `documents` that contain its `answer`, "
                "so --remove-answers has nothing to remove."
            )
    return chosen[:limit]


def _without_answer(case: Case) -> Case | None:
    """The case without the paragraphs that contain its answer, or None if none does."""
    # A passage that has the word "no" does not hold the answer to a yes-or-no question.
    expected = [each for each in case.expected if each.strip().casefold() not in ("yes", "no")]
    documents, removed = [], False
    for document in case.documents:
        paragraphs = _BLANK_LINE.split(document.text)
        # A title is the file's name, which the model reads with every passage.
        named = _holds(document.title, expected)
        kept = [each for each in paragraphs if not (named or _holds(each, expected))]
        removed |= kept != paragraphs
        if any(map(str.strip, kept)):
            documents.append(Document(title=document.title, text="\n\n".join(kept)))
    return case.model_copy(update={"documents": documents}) if removed else None


def _holds(text: str, answers: Sequence[str]) -> bool:
    """An answer may also be inside a word, which has an ending or is written without spaces."""
    stems = (each.strip().casefold() for each in answers)
    return any(contains(text, each) for each in answers) or any(
        len(stem) >= _SHORTEST_STEM and stem in text.casefold() for stem in stems
    )
