"""Calls to models, tools and other agents, under OpenTelemetry's conventions for generative AI."""

import json
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from prometheus_client import Histogram

from deputize.telemetry import metrics, tracing
from deputize.telemetry.content import is_recorded

if TYPE_CHECKING:
    from deputize.models.messages import Backend, Completion, Message, Report, Request

# Where the conventions know a provider by another name than we do.
_PROVIDERS = {"google": "gcp.gemini", "bedrock": "aws.bedrock", "mistral": "mistral_ai"}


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
    with _observe("invoke_agent", agent, attributes, "CLIENT", metrics.DELEGATION_SECONDS) as call:
        yield call


@contextmanager
def tool_call(tool: str, call_id: str, arguments: Mapping[str, Any]) -> Iterator[Observed]:
    attributes = {"gen_ai.tool.name": tool, "gen_ai.tool.call.id": call_id}
    with _observe("execute_tool", tool, attributes, "INTERNAL", metrics.TOOL_SECONDS, tool) as call:
        _record(call, "gen_ai.tool.call.arguments", lambda: arguments)
        yield call


def tool_returned(call: Observed, result: str, *, failed: bool) -> None:
    call.end("failed" if failed else "completed", failed=failed, reason=result)
    _record(call, "gen_ai.tool.call.result", lambda: result)


async def chat(backend: "Backend", request: "Request", report: "Report") -> "Completion":
    """Make one try of a model call."""
    provider, model = backend.identity
    attributes = {
        "gen_ai.provider.name": _PROVIDERS.get(provider, provider),
        "gen_ai.request.model": model,
        "gen_ai.request.temperature": request.temperature,
        "gen_ai.request.max_tokens": request.max_tokens,
        "gen_ai.request.seed": request.seed,
        "gen_ai.output.type": "json" if request.json_schema else None,
    }
    with _observe("chat", model, attributes, "CLIENT", metrics.MODEL_SECONDS, model) as call:
        _record(call, "gen_ai.input.messages", lambda: [*map(_message, request.messages)])
        reply = await backend.complete(request, report)
        usage = reply.usage
        finish = "length" if reply.cut_off else "tool_call" if reply.calls else "stop"
        call.end("completed", failed=False)
        call.span.set(
            {
                "gen_ai.usage.input_tokens": usage.input_tokens,
                "gen_ai.usage.output_tokens": usage.output_tokens,
                "gen_ai.response.finish_reasons": [finish],
                "deputize.cost": usage.cost or None,
            }
        )
        output = {"finish_reason": finish}
        _record(call, "gen_ai.output.messages", lambda: [_message(reply.as_message()) | output])
        metrics.TOKENS.labels(model, "input").inc(usage.input_tokens)
        metrics.TOKENS.labels(model, "output").inc(usage.output_tokens)
        metrics.COST.labels(model).inc(usage.cost)
        return reply


@contextmanager
def _observe(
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


def _record(call: Observed, name: str, content: Callable[[], object]) -> None:
    if is_recorded() and tracing.is_on():
        call.span.set({name: json.dumps(content(), default=str)})


def _message(message: "Message") -> dict[str, Any]:
    parts: list[dict[str, Any]]
    if message.role == "tool":
        answered = message.calls[0].id if message.calls else None
        parts = [{"type": "tool_call_response", "id": answered, "response": message.text}]
    else:
        parts = [{"type": "text", "content": message.text}] if message.text else []
        parts += [{"type": "tool_call", **call.model_dump()} for call in message.calls]
    return {"role": message.role, "parts": parts}
