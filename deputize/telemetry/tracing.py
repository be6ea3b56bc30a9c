"""Making spans, and carrying them to other services.

Until `use` is called, nothing of OpenTelemetry is imported and no span is made.
"""

import sys
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING, Literal

from deputize.telemetry.content import describe

if TYPE_CHECKING:
    from opentelemetry import trace

Attributes = Mapping[str, str | bool | int | float | list[str] | None]
Kind = Literal["INTERNAL", "SERVER", "CLIENT"]

TRACE_HEADERS = ("traceparent", "tracestate")
_tracer: "trace.Tracer | None" = None


class Span:
    """One that is not being recorded ignores what it is told."""

    def __init__(self, recorded: "trace.Span | None" = None) -> None:
        self._span = recorded

    def set(self, attributes: Attributes) -> None:
        if self._span is not None:
            self._span.set_attributes(_given(attributes))

    def fail(self, kind: str, description: str = "") -> None:
        if self._span is not None:
            from opentelemetry.trace import StatusCode

            self._span.set_attribute("error.type", kind)
            self._span.set_status(StatusCode.ERROR, description or kind)


_UNRECORDED = nullcontext(Span())


def use(tracer: "trace.Tracer") -> None:
    global _tracer
    _tracer = tracer


def is_on() -> bool:
    return _tracer is not None


def span(name: str, attributes: Attributes, *, kind: Kind) -> AbstractContextManager[Span]:
    return _UNRECORDED if _tracer is None else _record(_tracer, name, attributes, kind)


def trace_headers() -> dict[str, str]:
    """The W3C headers that make a request part of the current span. Baggage is never sent."""
    headers: dict[str, str] = {}
    # A program that uses `Client` may be tracing itself, with no help from us.
    if "opentelemetry.trace" in sys.modules:
        from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

        TraceContextTextMapPropagator().inject(headers)
    return headers


@contextmanager
def continuing(headers: Mapping[str, str]) -> Iterator[None]:
    """Carry on the trace that `headers` name. Headers that are malformed name none."""
    if _tracer is None or "traceparent" not in headers:
        yield
        return
    from opentelemetry import context
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

    token = context.attach(TraceContextTextMapPropagator().extract(headers))
    try:
        yield
    finally:
        context.detach(token)


def save() -> str:
    """The current span as text, to be stored with a task."""
    headers = trace_headers()
    return " ".join(headers[name] for name in TRACE_HEADERS if name in headers)


def restore(saved: str) -> dict[str, str]:
    return dict(zip(TRACE_HEADERS, saved.split(maxsplit=1), strict=False))


def trace_id(saved: str) -> str | None:
    return saved.split("-")[1] if saved else None


@contextmanager
def _record(
    tracer: "trace.Tracer", name: str, attributes: Attributes, kind: Kind
) -> Iterator[Span]:
    from opentelemetry.trace import SpanKind

    with tracer.start_as_current_span(
        name,
        kind=SpanKind[kind],
        attributes=_given(attributes),
        record_exception=False,
        set_status_on_exception=False,
    ) as recorded:
        current = Span(recorded)
        try:
            yield current
        except Exception as error:
            current.fail(type(error).__name__, describe(error))
            raise


def _given(attributes: Attributes) -> dict[str, str | bool | int | float | list[str]]:
    return {name: value for name, value in attributes.items() if value is not None}
