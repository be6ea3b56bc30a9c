"""Put a folder's questions to the whole network, each with its own `deputize run`.

    python benchmarks/accuracy/run.py benchmarks/accuracy/held-out

The model is the configured one: the embedded model unless DEPUTIZE_MODEL is set. A question's
time includes starting the four services and loading the model.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path


def is_right(answer: str, expected: str) -> bool:
    """A figure must be the answer's only one. A name must be in it."""
    if not re.fullmatch(r"[\d.]+", expected):
        return bool(re.search(rf"(?i)\b{re.escape(expected)}\b", answer))
    from deputize.agents.language.quantities import quantities

    values = [float(each.value) for each in quantities(answer)]
    return len(values) == 1 and abs(values[0] - float(expected)) < 0.01


def ask(question: str, docs: Path, home: str) -> tuple[bool, str]:
    """Whether the task completed, and its answer or the reason that it did not."""
    done = subprocess.run(
        [sys.executable, "-m", "deputize", "run", question, "--docs", str(docs), "--json"],
        env=os.environ | {"DEPUTIZE_HOME": home},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if not done.stdout.strip():
        sys.exit(f"deputize run gave no task: {done.stderr}")
    task = json.loads(done.stdout)
    holder = task["status"].get("message", {})
    if done.returncode == 0:
        holder = next(each for each in task["artifacts"] if each["name"] == "answer")
    return done.returncode == 0, "".join(part.get("text", "") for part in holder.get("parts", ()))


def grade(completed: bool, said: str, expected: str | None) -> str:
    # A missing fact must be reported as missing: failing for another reason is not right.
    if "not found in the documents" in said.lower():
        return "right" if expected is None else "no answer"
    if not completed:
        return "no answer"
    return "right" if expected is not None and is_right(said, expected) else "WRONG"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="holds docs/ and questions.jsonl")
    parser.add_argument("--only", default="", help="a pattern that picks questions or kinds")
    options = parser.parse_args()
    lines = (options.folder / "questions.jsonl").read_text("utf-8").splitlines()
    cases = [json.loads(line) for line in lines if re.search(options.only, line)]
    if not cases:
        sys.exit("No question matches.")
    results: dict[str, Counter[str]] = {}
    seconds = []
    with tempfile.TemporaryDirectory() as home:
        for case in cases:
            started = time.monotonic()
            completed, said = ask(case["question"], options.folder / "docs", home)
            seconds.append(time.monotonic() - started)
            outcome = grade(completed, said, case["answer"])
            results.setdefault(case["kind"], Counter())[outcome] += 1
            print(f"{outcome:9} {seconds[-1]:4.0f} s  {case['question']} -> {said}", flush=True)
    print("\n| Kind | Questions | Right | No answer | Wrong, and approved |\n|---|---|---|---|---|")
    for kind, count in (results | {"all": sum(results.values(), Counter())}).items():
        cells = kind, count.total(), count["right"], count["no answer"], count["WRONG"]
        print("|", " | ".join(map(str, cells)), "|")
    print(f"\nSeconds a question: median {statistics.median(seconds):.0f}, most {max(seconds):.0f}")


if __name__ == "__main__":
    main()
