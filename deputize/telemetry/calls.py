"""Calls to models, tools and other agents, under OpenTelemetry's conventions for generative AI."""

import json
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from prometheus_client import Histogram

from deputize.telemetry import metrics, tracing
from deputize.telemetry.content import is_recorded


@dataclass
class Observed:
    """A call in progress. One that raises, or is cancelled, needs no `end`."""

    span: tracing.Span
    outcome: str = "canceled"

    def end(self, outcome: str, *, failed: bool, reason: str = "") -> None:
        self.outcome = outcome
        self.span.set({"deputize.outcome": outcome})
        if failed:
            self.span.fail(outcome, reason if is_recorded() else "")


@contextmanager
def delegation(agent: str, step: str | None) -> Iterator[Observed]:
    attributes = {"gen_ai.agent.name": agent, "deputize.step": step}
    with observe("invoke_agent", agent, attributes, "CLIENT", metrics.DELEGATION_SECONDS) as call:
        yield call


@contextmanager
def tool_call(tool: str, call_id: str, arguments: Mapping[str, Any]) -> Iterator[Observed]:
    attributes = {"gen_ai.tool.name": tool, "gen_ai.tool.call.id": call_id}
    with observe("execute_tool", tool, attributes, "INTERNAL", metrics.TOOL_SECONDS, tool) as call:
        record(call, "gen_ai.tool.call.arguments", lambda: arguments)
        yield call


def tool_returned(call: Observed, result: str, *, failed: bool) -> None:
    call.end("failed" if failed else "completed", failed=failed, reason=result)
    record(call, "gen_ai.tool.call.result", lambda: result)


@contextmanager
def observe(
    operation: str,
    target: str,
    attributes: tracing.Attributes,
    kind: tracing.Kind,
    seconds: Histogram,
    *labels: str,
) -> Iterator[Observed]:
    began = time.perf_counter()
    named = {"gen_ai.operation.name": operation, **attributes}
    with tracing.span(f"{operation} {target}", named, kind=kind) as span:
        call = Observed(span)
        try:
            yield call
        except Exception:
            call.outcome = "failed"
            raise
        finally:
            seconds.labels(*labels, call.outcome).observe(time.perf_counter() - began)


def record(call: Observed, name: str, content: Callable[[], object]) -> None:
    if is_recorded() and tracing.is_on():
        call.span.set({name: json.dumps(content(), default=str)})
