"""Put a folder's questions to one running network, one after another.

    python benchmarks/accuracy/run.py benchmarks/accuracy/held-out

The model is the configured one: the embedded model unless DEPUTIZE_MODEL is set. The first
question's time includes loading the model.
"""

import argparse
import asyncio
import json
import re
import statistics
import sys
import tempfile
import time
from collections import Counter
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

from deputize import Client
from deputize.agents.figures import figures
from deputize.settings import Settings

GRADES = ("right", "no answer", "wrong")
OUTCOMES = ("checked", "not-verified", "not-found", "failed")


class Result(NamedTuple):
    kind: str
    grade: str
    outcome: str
    seconds: float


def is_right(question: str, answer: str, expected: str) -> bool:
    """A figure must be the answer's last, or its only new one. A name must be in it."""
    if not re.fullmatch(r"\d+(\.\d+)?", expected):
        return bool(re.search(rf"(?i)\b{re.escape(expected)}\b", answer))
    stated = [each.value for each in figures(answer)]
    new = set(stated) - {each.value for each in figures(question)}
    meant = [*stated[-1:], *(new if len(new) == 1 else ())]
    return any(abs(each - Decimal(expected)) < Decimal("0.01") for each in meant)


def grade(case: dict[str, Any], outcome: str, answer: str) -> str:
    # A missing fact must be reported as missing: failing for another reason is not right.
    if outcome == "not-found" and case["answer"] is None:
        return "right"
    if outcome in ("not-found", "failed"):
        return "no answer"
    right = case["answer"] is not None and is_right(case["question"], answer, case["answer"])
    return "right" if right else "wrong"


async def ask(client: Client, case: dict[str, Any]) -> Result:
    started = time.monotonic()
    task = await client.run(case["question"])
    seconds = time.monotonic() - started
    ended_well = task.state == "completed" or task.outcome == "not-found"
    outcome = (task.outcome or "not-verified") if ended_well else "failed"
    said = task.answer if task.state == "completed" else task.reason
    graded = grade(case, outcome, said)
    print(f"{graded:9} {outcome:12} {seconds:4.0f} s  {case['question']} -> {said}", flush=True)
    return Result(case["kind"], graded, outcome, seconds)


async def measure(cases: list[dict[str, Any]], docs: Path) -> list[Result]:
    with tempfile.TemporaryDirectory() as home:
        async with Client(settings=Settings.load(home=home, docs=docs)) as client:
            return [await ask(client, case) for case in cases]


def report(results: list[Result]) -> None:
    columns = ["kind", "questions", *GRADES, *OUTCOMES, "wrong, and checked"]
    print("\n|", " | ".join(map(str.capitalize, columns)), "|\n|" + "---|" * len(columns))
    for kind in (*dict.fromkeys(each.kind for each in results), "all"):
        some = [each for each in results if kind in (each.kind, "all")]
        counts = Counter(word for each in some for word in (each.grade, each.outcome))
        misled = sum((each.grade, each.outcome) == ("wrong", "checked") for each in some)
        cells = kind, len(some), *(counts[word] for word in (*GRADES, *OUTCOMES)), misled
        print("|", " | ".join(map(str, cells)), "|")
    seconds = [each.seconds for each in results]
    print(f"\nSeconds a question: median {statistics.median(seconds):.0f}, most {max(seconds):.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="holds docs/ and questions.jsonl")
    parser.add_argument("--only", default="", help="a pattern that picks questions or kinds")
    options = parser.parse_args()
    lines = (options.folder / "questions.jsonl").read_text("utf-8").splitlines()
    cases = [json.loads(line) for line in lines if re.search(options.only, line)]
    if not cases:
        sys.exit("No question matches.")
    report(asyncio.run(measure(cases, options.folder.resolve() / "docs")))


if __name__ == "__main__":
    main()
