"""Ask the network about whole files: a PDF of your choice, and a workbook of 5,000 rows.

    python benchmarks/accuracy/files.py report.pdf "A follow-up question about the report?"

The network is found or started as by `deputize run`. The workbook's answers are compared with
the right values. Of the summary, code can only say which pages were read: judge the rest yourself.
"""

import asyncio
import io
import random
import re
import sys
import time
from decimal import Decimal
from pathlib import Path

from openpyxl import Workbook

from deputize import Client, File, Task
from deputize.agents.figures import figures

REGIONS = ("North", "South", "East", "West")


def workbook() -> tuple[File, list[tuple[str, Decimal]]]:
    """The file has a title above its header, and a total below its rows."""
    chance = random.Random(0)
    rows = [(chance.choice(REGIONS), Decimal(chance.randrange(10**5)) / 100) for _ in range(5000)]
    book, saved = Workbook(), io.BytesIO()
    for row in [["Sales in 2025"], [], ["Region", "Amount"], *rows]:
        book.active.append(row)
    book.active.append(["All", sum(amount for _, amount in rows)])
    book.save(saved)
    return File("sales.xlsx", saved.getvalue()), rows


async def ask(client: Client, goal: str, **options: object) -> Task:
    started = time.monotonic()
    task = await client.run(goal, **options)
    print(f"\n{goal} ({task.outcome or task.state}, {time.monotonic() - started:.0f} s)")
    print(task.answer or task.reason, flush=True)
    return task


async def main(pdf: File, follow_up: str) -> None:
    async with Client() as client:
        sales, rows = workbook()
        total = await ask(client, "What is the sum of the Amount column?", files=[sales])
        north = await ask(client, "And only for the North?", context=total.context_id)
        for task, regions in ((total, REGIONS), (north, ["North"])):
            right = sum(amount for region, amount in rows if region in regions)
            exact = any(right in each.readings for each in figures(task.answer))
            print(f"The right sum is {right}: {'exact' if exact else 'WRONG'}")
        summary = await ask(client, "Summarise this file.", files=[pdf])
        spans = re.findall(r"page (\d+)(?: \S page (\d+))?:", summary.answer)
        pages = {n for first, last in spans for n in range(int(first), int(last or first) + 1)}
        print(f"Its notes cover {len(pages)} pages.")
        await ask(client, follow_up, context=summary.context_id)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    path = Path(sys.argv[1])
    asyncio.run(main(File(path.name, path.read_bytes()), sys.argv[2]))
