"""`deputize eval`: score agents, strategies and the network on a file of questions."""

import asyncio
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from deputize.cli.options import DocsOption, ModelOption
from deputize.cli.terminal import JsonFlag, note, one_line, print_json, print_table

if TYPE_CHECKING:
    from deputize.client import Client
    from deputize.evals.cases import Case
    from deputize.evals.report import Summary
    from deputize.evals.results import Attempt, Results
    from deputize.evals.scoring import Scorer
    from deputize.evals.targets import Target
    from deputize.settings import Settings

app = typer.Typer()

_AGENT = "A YAML file, module:attr, an address or a registered name. Repeat to compare."
_STRATEGY = "A strategy, with the calculator and document search. Repeat to compare."
_SCORE = "auto, exact, contains, f1, number, or a checker as module:function."
_REMOVE = "Take the paragraphs that contain each answer out of its question's documents."


@app.command("eval")
def evaluate(
    data: Annotated[Path, typer.Argument(metavar="DATA.jsonl", help="The questions.")],
    agent: Annotated[list[str] | None, typer.Option(metavar="TARGET", help=_AGENT)] = None,
    strategy: Annotated[list[str] | None, typer.Option(metavar="NAME", help=_STRATEGY)] = None,
    network: Annotated[
        bool, typer.Option("--network", help="The whole network. The default, if alone.")
    ] = False,
    score: Annotated[str, typer.Option(metavar="HOW", help=_SCORE)] = "auto",
    limit: Annotated[int | None, typer.Option(min=1, help="Only the first N questions.")] = None,
    skip: Annotated[int, typer.Option(min=0, help="Start after the first N questions.")] = 0,
    remove_answers: Annotated[bool, typer.Option("--remove-answers", help=_REMOVE)] = False,
    concurrency: Annotated[int, typer.Option(min=1, help="Questions to ask at once.")] = 1,
    timeout: Annotated[float, typer.Option(min=0.001, help="Seconds for a question.")] = 600,
    results: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Keeps the answers. Default: ./DATA.results.jsonl."),
    ] = None,
    retry_failed: Annotated[
        bool, typer.Option("--retry-failed", help="Ask again where no answer came.")
    ] = False,
    docs: DocsOption = None,
    model: ModelOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Score agents, strategies or the network on a file of questions. Run it again to resume."""
    from deputize.evals.cases import read_cases
    from deputize.evals.results import Results
    from deputize.evals.scoring import scorer_for
    from deputize.evals.selection import select
    from deputize.evals.targets import NETWORK, Target
    from deputize.settings import Settings

    cases = select(read_cases(data), skip=skip, limit=limit, remove_answers=remove_answers)
    targets = [*map(Target.strategy, strategy or ()), *map(Target.agent, agent or ())]
    targets += [NETWORK] if network or not targets else []
    evaluation = _Evaluation(
        cases=cases,
        scorer=scorer_for(score, cases),
        settings=Settings.load(docs=docs, model=model),
        flags=[name for name, value in {"docs": docs, "model": model}.items() if value],
        results=Results(results or Path(f"{data.stem}.results.jsonl")),
        concurrency=concurrency,
        timeout=timeout,
        retry_failed=retry_failed,
    )
    summaries = asyncio.run(evaluation.run(targets))
    note(f"The answers are in {evaluation.results.path}.")
    if any(each.unanswered for each in summaries):
        note("Some questions got no answer. --retry-failed asks them again.")
    if as_json:
        print_json({"score": score, "targets": [each.model_dump() for each in summaries]})
    else:
        _print(summaries, "mean F1" if score == "f1" else "accuracy")


@dataclass(frozen=True, kw_only=True)
class _Evaluation:
    cases: Sequence["Case"]
    scorer: "Scorer"
    settings: "Settings"
    flags: Sequence[str]
    results: "Results"
    concurrency: int
    timeout: float
    retry_failed: bool

    async def run(self, targets: Sequence["Target"]) -> list["Summary"]:
        from deputize.evals.report import summarize

        summaries = []
        # One after another, or they would slow each other down and the times would say nothing.
        for target in dict.fromkeys(targets):
            setup = target.setup(self.settings)
            await self._complete(target, setup)
            pairs = ((self.results.get(setup, case.key), case) for case in self.cases)
            scored = [(each, self._score(each, case)) for each, case in pairs if each]
            summaries.append(summarize(target.label, scored))
        return summaries

    async def _complete(self, target: "Target", setup: str) -> None:
        from deputize.evals.running import Examiner

        distinct = {case.key: case for case in self.cases}
        left = [case for key, case in distinct.items() if self._due(self.results.get(setup, key))]
        count = len(distinct) - len(left)
        if count:
            note(f"{one_line(target.label)}: {count} of {len(distinct)} are already answered.")

        def done(case: "Case", attempt: "Attempt") -> None:
            nonlocal count
            count += 1
            self.results.add(attempt)
            score = self._score(attempt, case)
            verdict = "right" if score == 1 else f"{score:.2f}" if score else "wrong"
            if attempt.state != "completed":
                verdict = attempt.state
            said = one_line(attempt.answer if attempt.state == "completed" else attempt.reason, 120)
            if attempt.outcome:
                verdict += f"  {attempt.outcome}"
            place = f"{one_line(target.label, 40)} {count}/{len(distinct)}"
            note(f"{place}  {verdict}  {attempt.seconds:.1f} s  {said}")

        if left:
            async with self._open(target) as client:
                examiner = Examiner(client, target, setup, self.timeout, lambda e: note(str(e)))
                await examiner.ask_all(left, self.concurrency, done)

    def _due(self, attempt: "Attempt | None") -> bool:
        return attempt is None or (self.retry_failed and attempt.state != "completed")

    def _score(self, attempt: "Attempt", case: "Case") -> float:
        return self.scorer(attempt.answer, case) if attempt.state == "completed" else 0

    def _open(self, target: "Target") -> AbstractAsyncContextManager["Client"]:
        from deputize.cli.connect import connect
        from deputize.client import Client
        from deputize.errors import ConfigError
        from deputize.evals.targets import serve

        match target.kind:
            case "url" if self.flags:
                raise ConfigError(f"The agent at {target.value} would ignore --{self.flags[0]}.")
            case "url":
                return Client(target.value, settings=target.signing_in(self.settings))
            case "network" | "registered":
                return connect(self.settings, agents=True, flags=self.flags)
        return serve(target, self.settings, note)


def _print(summaries: Sequence["Summary"], measure: str) -> None:
    headers = ["target", "n", measure, "95% interval", "no answer", "wrong approved"]
    headers += ["calls", "tokens", "usd", "seconds", "checked", "not verified", "not found"]
    print_table(
        [*headers, "right/checked", "checked/right", "read", "written", "length"],
        (
            [
                one_line(each.target, 48),
                each.questions,
                f"{each.accuracy:.0%}",
                "{:.0%} to {:.0%}".format(*each.interval),
                each.unanswered,
                _cell(each.wrong_approved),
                f"{each.model_calls:.1f}",
                f"{each.tokens:.0f}",
                f"{each.cost:.4f}" if each.cost else "-",
                f"{each.seconds:.1f}",
                _cell(each.checked),
                _cell(each.not_verified),
                _cell(each.not_found),
                _cell(each.checked_that_are_right, ".0%"),
                _cell(each.right_that_are_checked, ".0%"),
                _cell(each.median_tokens_read),
                _cell(each.median_tokens_written),
                _cell(each.median_answer_characters),
            ]
            for each in summaries
        ),
    )
    note("Calls, tokens, cost and seconds are means per question.")
    note(
        "Right/checked is the share of checked answers that are right; checked/right, the reverse."
    )
    note("Read (uncached tokens), written (tokens) and length (characters) are medians.")


def _cell(value: float | None, form: str = ".0f") -> str:
    return "-" if value is None else format(value, form)
