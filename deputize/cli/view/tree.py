"""Drawing a run as a tree. Whatever came from an agent is appended as text, never as markup."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from rich.cells import cell_len
from rich.console import Console
from rich.filesize import decimal
from rich.text import Text

from deputize.cli.terminal import one_line, safe
from deputize.cli.view.state import RunView, StepView, ToolView
from deputize.schemas.progress import Loading
from deputize.schemas.review import Verdict

_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_MARKS = {
    "pending": ("○", "dim"),
    "running": ("●", "cyan"),
    "waiting": ("?", "yellow"),
    "completed": ("✓", "green"),
    "failed": ("✗", "red"),
    "skipped": ("-", "dim"),
    "canceled": ("■", "dim"),
}
_VERDICTS = {
    "approve": ("✓", "green", "approved"),
    "revise": ("↻", "yellow", "sent back"),
    "replan": ("↻", "yellow", "needs a new plan"),
}
_BAR_CELLS = 24
# rich wants a console to wrap text with, though nothing is printed on it.
_MEASURE = Console()


@dataclass
class _Node:
    label: Text
    children: list["_Node"] = field(default_factory=list)


def draw(
    run: RunView,
    *,
    now: float | None = None,
    height: int | None = None,
    width: int = 80,
    status: str = "",
) -> list[Text]:
    """Draw a line a `Text`. `now` animates what runs; detail is folded away to fit `height`."""
    footer = _footer(run, now, status)
    if now is not None:
        footer[:0] = _drafts(run, width, (height or 24) // 2)
    steps = list(run.steps.values())
    lines: list[Text] = []
    for unfolded in (None, ("running", "waiting", "failed"), ()):
        nodes = [_step(step, now, unfolded is None or step.state in unfolded) for step in steps]
        lines = [*_body(run, nodes, now), *footer]
        if height is None or len(lines) <= height:
            return lines
    assert height is not None
    room = max(height - len(lines) + len(steps) - 1, 0)
    order = {"waiting": 0, "failed": 1, "running": 2, "pending": 3}
    chosen = {step.id for step in sorted(steps, key=lambda step: order.get(step.state, 4))[:room]}
    nodes = [_step(step, now, False) for step in steps if step.id in chosen]
    if hidden := Counter(step.state for step in steps if step.id not in chosen):
        counts = ", ".join(f"{count} {state}" for state, count in hidden.items())
        nodes.append(_Node(Text(f"… and {counts}", "dim")))
    return [*_body(run, nodes, now), *footer][-height:]


def _body(run: RunView, steps: list[_Node], now: float | None) -> Iterator[Text]:
    nodes = [_call(call, now) for call in run.own.calls.values()]
    nodes += [*steps, *map(_verdict, run.verdicts)]
    if run.steps:
        title = "Plan" if run.plans < 2 else f"Plan {run.plans}"
        done = sum(step.state == "completed" for step in run.steps.values())
        yield Text.assemble(
            (title, "bold"), (f"  {done} of {count(len(run.steps), 'step')}", "dim")
        )
    yield from _branches(nodes, "")


def _branches(nodes: list[_Node], indent: str) -> Iterator[Text]:
    for node in nodes:
        last = node is nodes[-1]
        yield Text.assemble((indent + ("└─ " if last else "├─ "), "dim"), node.label)
        yield from _branches(node.children, indent + ("   " if last else "│  "))


def _step(step: StepView, now: float | None, unfolded: bool) -> _Node:
    facts = [step.agent]
    end = now if step.state == "running" else step.ended
    if step.began is not None and end is not None:
        facts.append(duration(end - step.began))
    if step.attempts > 1:
        facts.append(f"attempt {step.attempts}")
    if step.state == "pending" and step.needs:
        facts.append("after " + ", ".join(step.needs))
    label = Text.assemble(
        _mark("waiting" if step.question else step.state, now),
        (f" {_brief(step.id)}", "bold"),
        (f"  {_brief(' · '.join(filter(None, facts)))}", "dim"),
        (f"  {_brief(step.input)}", "dim" if step.state in ("pending", "skipped") else ""),
    )
    if not unfolded:
        return _Node(label)
    children = [_call(call, now) for call in step.calls.values()]
    if step.question:
        children.append(_Node(Text(_brief(step.question.text), "yellow")))
    elif step.detail:
        style = {"completed": "green", "failed": "red"}.get(step.state, "dim")
        children.append(_Node(Text(_brief(step.detail), style)))
    elif step.note:
        children.append(_Node(Text(_brief(step.note), "dim")))
    return _Node(label, children)


def _call(call: ToolView, now: float | None) -> _Node:
    arguments = call.asked.arguments
    shown = next(iter(arguments.values())) if len(arguments) == 1 else arguments or ""
    text = shown if isinstance(shown, str) else json.dumps(shown, ensure_ascii=False)
    label = Text.assemble((_brief(call.asked.tool), "cyan"), f" {_brief(text, 60)} ")
    if call.evidence:
        label.append(f"→ {_brief(call.evidence.result)}", "red" if call.evidence.failed else "dim")
    elif now is not None:
        label.append(*_mark("running", now))
    return _Node(label)


def _verdict(verdict: Verdict) -> _Node:
    mark, style, words = _VERDICTS[verdict.decision]
    outcomes = Counter(check.outcome for check in verdict.checks)
    facts = [f"{number} {outcome}" for outcome, number in sorted(outcomes.items())]
    label = Text.assemble((mark, style), (" Review", "bold"), (f"  {words}", style))
    if facts:
        label.append(f"  checks: {', '.join(facts)}", "dim")
    doubts = [check for check in verdict.checks if check.outcome != "passed"]
    children = [
        _Node(
            Text.assemble(
                (check.outcome, "red" if check.outcome == "failed" else "yellow"),
                f" {_brief(check.detail or check.name)}",
            )
        )
        for check in doubts
    ]
    if verdict.decision != "approve" and verdict.reason and "failed" not in outcomes:
        children.insert(0, _Node(Text(_brief(verdict.reason))))
    return _Node(label, children)


def _drafts(run: RunView, width: int, room: int) -> list[Text]:
    """The last lines of what each running step has written."""
    writing = [step for step in (run.own, *run.steps.values()) if step.draft.strip()][:room]
    lines = []
    for step in writing:
        margin = f"{_brief(step.id, 20)} │ " if len(writing) > 1 else "│ "
        text = Text(safe(step.draft.strip()))
        wrapped = text.wrap(_MEASURE, max(width - cell_len(margin), 10))
        shown = wrapped[-(room // len(writing)) :]
        lines += [Text.assemble((margin, "dim"), line) for line in shown]
    return lines


def _footer(run: RunView, now: float | None, status: str) -> list[Text]:
    if now is None:
        return []
    if run.loading:
        return [
            Text.assemble(_mark("running", now), f" {_brief(run.loading.text)}"),
            *_bar(run.loading),
        ]
    return [Text.assemble(_mark("running", now), (f" {_brief(run.own.note or status)}", "dim"))]


def _bar(loading: Loading) -> list[Text]:
    if loading.total <= 0:
        return []
    share = min(max(loading.done / loading.total, 0), 1)
    filled = round(share * _BAR_CELLS)
    sizes = f"{decimal(loading.done)} of {decimal(loading.total)}"
    bar = Text.assemble("  ", ("━" * filled, "cyan"), ("─" * (_BAR_CELLS - filled), "dim"))
    return [bar.append(f" {share:.0%}  {sizes}")]


def _mark(state: str, now: float | None) -> tuple[str, str]:
    if state == "running" and now is not None:
        return _SPINNER[int(now * 8) % len(_SPINNER)], "cyan"
    return _MARKS[state]


def _brief(text: str, limit: int = 300) -> str:
    return one_line(text[: 2 * limit], limit)


def duration(seconds: float) -> str:
    if seconds < 59.95:
        return f"{max(seconds, 0):.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"
