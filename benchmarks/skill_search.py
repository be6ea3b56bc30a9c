"""How often skill search finds the right skill, and how fast it is in a large registry.

    python benchmarks/skill_search.py SKILLS.jsonl QUERIES.jsonl [--embeddings MODEL]

A line of SKILLS is {"id": ID, "description": ...}.
A line of QUERIES is {"question": ..., "skill": ID}.
"""

import argparse
import json
import statistics
import time
from itertools import islice
from pathlib import Path
from typing import Any

from google.protobuf.json_format import MessageToDict

from deputize.files import read_text
from deputize.orchestrator.registry.routing import shortlist
from deputize.orchestrator.registry.skills import SkillIndex
from deputize.orchestrator.registry.store import Entry, Record
from deputize.remote.cards.reading import read_card


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("skills", type=Path)
    parser.add_argument("queries", type=Path)
    parser.add_argument("--embeddings", metavar="MODEL", help="as DEPUTIZE_SKILL_EMBEDDINGS")
    parser.add_argument("--size", type=int, default=10_000, help="skills in the timed registry")
    options = parser.parse_args()
    skills, queries = read_lines(options.skills), read_lines(options.queries)
    embedder = None
    if options.embeddings:
        from deputize.orchestrator.registry.embeddings import Embedder

        embedder = Embedder(options.embeddings)

    for per_agent in (1, 10):
        index = SkillIndex(registry(skills, per_agent).values(), embedder)
        found = [best_five(index, query["question"]) for query in queries]
        pairs = list(zip(queries, found, strict=True))
        first = sum(ids[:1] == [query["skill"]] for query, ids in pairs)
        five = sum(query["skill"] in ids for query, ids in pairs)
        print(
            f"{len(skills)} skills, {per_agent} an agent: "
            f"first for {first}, in the top five for {five}, of {len(queries)}"
        )

    # Copies match the same queries as their originals, which makes more work, not less.
    copies = [skills[number % len(skills)] for number in range(options.size)]
    many = [skill | {"id": f"{skill['id']}.{number}"} for number, skill in enumerate(copies)]
    entries = registry(many, 10)
    builds = []
    for _ in range(2):
        began = time.process_time()
        index = SkillIndex(entries.values(), embedder)
        builds.append(time.process_time() - began)
    times = []
    for query in queries * 5:
        began = time.process_time()
        matches = index.search(query["question"])
        shortlist(matches, entries, offered=lambda _: True, fallback=None, limit=8)
        times.append((time.process_time() - began) * 1000)
    print(
        f"{len(many)} skills, CPU time: a search and its shortlist "
        f"{statistics.median(times):.1f} ms (p99 {statistics.quantiles(times, n=100)[-1]:.1f}), "
        f"the first index {builds[0]:.2f} s, a later one {builds[1]:.2f} s"
    )


def read_lines(path: Path) -> list[Any]:
    return [json.loads(line) for line in read_text(path).splitlines() if line.strip()]


def registry(skills: list[Any], per_agent: int) -> dict[str, Entry]:
    entries = {}
    for start in range(0, len(skills), per_agent):
        name, url = f"agent{start}", f"https://agent{start}.example"
        card = read_card({"name": name, "url": url, "skills": skills[start : start + per_agent]})
        entries[name] = Entry(Record(name=name, url=url, card=MessageToDict(card.card)), b"")
    return entries


def best_five(index: SkillIndex, question: str) -> list[str]:
    return list(islice((each.skill["id"] for each in index.search(question) if each.skill), 5))


if __name__ == "__main__":
    main()
