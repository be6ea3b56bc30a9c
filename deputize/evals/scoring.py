"""How right an answer is, from 0 to 1."""

import importlib
import re
import runpy
import sys
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from decimal import Decimal
from pathlib import Path

from deputize.errors import ConfigError
from deputize.evals.cases import Case
from deputize.files import suggest

Scorer = Callable[[str, Case], float]

_HAN_OR_KANA = re.compile("([\u3040-\u30ff\u3400-\u9fff])")
_NUMBER = re.compile(
    r"(?:(?<![\w)])-)?[$€£¥]?(?<![A-Za-z\d.])(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+|(?=\.\d))"
    r"(?:\.\d+)?(?:/[1-9]\d*)?"
)
_CONCLUSION = re.compile(r"answer\W{0,3}(?:is|:)|####|\\boxed", re.IGNORECASE)


def _words(text: str) -> list[str]:
    """SQuAD's normalisation, for any script: no case, no punctuation and no articles."""
    plain = unicodedata.normalize("NFKC", text).casefold()
    # Dropping every mark would make 15 of 1.5, and 5 of -5.
    kept = {found.start() for found in re.finditer(r"(?<=\d)[./:](?=\d)|(?<!\w)-(?=\d)", plain)}
    bare = "".join(
        char for at, char in enumerate(plain) if at in kept or unicodedata.category(char)[0] != "P"
    )
    words = _HAN_OR_KANA.sub(r" \1 ", bare.replace("$", "")).split()
    return [word for word in words if word not in ("a", "an", "the")] or words or plain.split()


def exact(answer: str, expected: str) -> float:
    return float(_words(answer) == _words(expected))


def contains(answer: str, expected: str) -> float:
    return float(f" {' '.join(_words(expected))} " in f" {' '.join(_words(answer))} ")


def f1(answer: str, expected: str) -> float:
    given, wanted = Counter(_words(answer)), Counter(_words(expected))
    return 2 * (given & wanted).total() / (given.total() + wanted.total())


def number(answer: str, expected: str) -> float:
    given, wanted = _concluded(answer), _concluded(expected)
    if given is None or wanted is None:
        return 0
    return float(
        given == wanted or (wanted != int(wanted) and abs(given - wanted) <= abs(wanted) / 10**6)
    )


def auto(answer: str, expected: str) -> float:
    return (number if _NUMBER.fullmatch(expected.strip()) else exact)(answer, expected)


def _concluded(text: str) -> Decimal | None:
    """The last number; or after "the answer is", the first that is not part of a sum."""
    text = text.replace("\N{MINUS SIGN}", "-")
    *before, conclusion = _CONCLUSION.split(text)
    sentence = re.split(r"\.\s|\n", conclusion.strip(" :*\n"))[0]
    stated = _NUMBER.findall(sentence.rpartition("=")[2])[:1] if before else []
    if not (found := stated or _NUMBER.findall(text)):
        return None
    top, _, bottom = re.sub(r"[^\d./-]", "", found[-1]).partition("/")
    return Decimal(top) / Decimal(bottom) if bottom else Decimal(top)


_BUILT_IN = {each.__name__: each for each in (auto, exact, contains, f1, number)}


def scorer_for(name: str, cases: Sequence[Case]) -> Scorer:
    """A built-in by its name, or a checker as `module:function` or `file.py:function`."""
    if ":" in name:
        return _checker(name)
    if name not in _BUILT_IN:
        raise ConfigError(
            f"There is no score {name!r}{suggest(name, _BUILT_IN)}. "
            f"Use {', '.join(_BUILT_IN)}, or a checker as module:function."
        )
    for place, case in enumerate(cases, 1):
        if not case.expected:
            raise ConfigError(
                f"Question {place} has no `answer`. Add one, or give a checker with --score."
            )
        if name == "number" and any(_concluded(each) is None for each in case.expected):
            raise ConfigError(f"The answer to question {place} is not a number.")
    return lambda answer, case: max(_BUILT_IN[name](answer, each) for each in case.expected)


def _checker(name: str) -> Scorer:
    source, _, attribute = name.rpartition(":")
    sys.path.insert(0, str(Path(source).parent if source.endswith(".py") else Path.cwd()))
    try:
        if source.endswith(".py"):
            check = runpy.run_path(source)[attribute]
        else:
            check = getattr(importlib.import_module(source), attribute)
    except Exception as error:
        raise ConfigError(f"Cannot load the checker {name}: {error!r}.") from error

    def score(answer: str, case: Case) -> float:
        try:
            result = float(check(answer, case.model_dump()))
        except Exception as error:
            raise ConfigError(f"The checker {name} failed: {error!r}.") from error
        if not 0 <= result <= 1:
            raise ConfigError(f"The checker {name} gave {result}, not a score from 0 to 1.")
        return result

    return score
