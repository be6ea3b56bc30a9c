"""What a step came to, and how the outcomes of a map's items add up. No I/O."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from deputize.protocol import files_of, to_part
from deputize.runtime import as_text
from deputize.schemas.usage import Usage

from .context import StepError
from .values import Output

_NAMED_ITEMS = 3
_MAX_REASON = 2000


@dataclass(frozen=True)
class StepResult:
    output: Output
    agent: str
    input: str
    usage: Usage

    @classmethod
    def spared(cls, step: str, error: StepError) -> Self:
        """What later steps see of one that failed, if the run goes on."""
        errors = [{"step": step, "error": str(error)[:_MAX_REASON]}]
        return cls(Output([], error.evidence or None, errors), "", "", Usage())


class _Failure(NamedTuple):
    label: str
    item: Any
    error: StepError


def total_usage(results: Iterable[StepResult]) -> Usage:
    return sum((result.usage for result in results), Usage())


def gather(
    items: Mapping[str, Any], outcomes: Mapping[str, StepResult | StepError], *, spare: bool
) -> StepResult:
    """The result of a map, from its items and their outcomes by label. A skipped one has none.

    StepError names the items that failed, unless they are to be spared.
    """
    ran = [(label, item, outcomes.get(label)) for label, item in items.items()]
    done = [(item, each) for _, item, each in ran if isinstance(each, StepResult)]
    failed = [_Failure(at, item, each) for at, item, each in ran if isinstance(each, StepError)]
    if failed and not spare:
        raise _naming(failed)
    results = [result for _, result in done]
    outputs = [result.output for result in results]
    contents = [
        "\n".join(output.text for output in outputs),
        [output.value for output in outputs],
        *(file for output in outputs for file in files_of(output.parts)),
    ]
    given = [output.evidence for output in outputs if output.evidence is not None]
    given += [each.error.evidence for each in failed if each.error.evidence]
    output = Output(
        [to_part(content) for content in contents],
        [each for evidence in given for each in evidence] if given else None,
        errors=[
            {"step": label, "item": item, "error": str(error)[:_MAX_REASON]}
            for label, item, error in failed
        ],
        results=[{"item": item, "output": result.output.value} for item, result in done],
    )
    agents = ", ".join(dict.fromkeys(result.agent for result in results))
    inputs = "\n".join(result.input for result in results)
    return StepResult(output, agents, inputs, total_usage(results))


def _naming(failed: Sequence[_Failure]) -> StepError:
    reasons = [f"{label} ({_brief(item)}): {error}" for label, item, error in failed[:_NAMED_ITEMS]]
    if more := len(failed) - len(reasons):
        reasons.append(f"{more} more of its items failed.")
    return StepError(
        " ".join(reasons),
        final=any(each.error.final for each in failed),
        denied=all(each.error.denied for each in failed),
    )


def _brief(item: Any) -> str:
    """A record's long fields are cut, so that they cannot hide the one that identifies it."""
    if isinstance(item, dict):
        return ", ".join(f"{key}: {as_text(value)[:30]}" for key, value in item.items())[:300]
    return as_text(item)[:80]
