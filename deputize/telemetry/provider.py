"""The OpenTelemetry SDK, set up. It is imported only by a service that sends traces."""

from collections.abc import Callable, Sequence
from importlib.metadata import version

from opentelemetry import trace
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import Event, ReadableSpan, TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExporter, SpanExportResult

from deputize.telemetry.content import is_recorded

_SCOPE = "deputize"


def open_tracer(service: str, exporters: Sequence[Callable[[], SpanExporter]]) -> trace.Tracer:
    """The provider is the global one, so that an agent's own spans join its task's trace.

    One that the agent's code or `opentelemetry-instrument` has set up is left as it is.
    """
    if isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider):
        ours = {"service.name": service, "service.namespace": "deputize"}
        resource = Resource.create(ours).merge(OTELResourceDetector().detect())
        provider = TracerProvider(resource=resource)
        for exporter in exporters:
            provider.add_span_processor(BatchSpanProcessor(_RedactingExporter(exporter())))
        trace.set_tracer_provider(provider)
    return trace.get_tracer(_SCOPE, version("deputize"))


class _RedactingExporter(SpanExporter):
    """Libraries put exceptions' messages in their spans, and those may quote a task."""

    def __init__(self, exporter: SpanExporter) -> None:
        self._exporter = exporter

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        return self._exporter.export(spans if is_recorded() else [*map(_without_messages, spans)])

    def shutdown(self) -> None:
        self._exporter.shutdown()


def _without_messages(span: ReadableSpan) -> ReadableSpan:
    scope = span.instrumentation_scope
    if (scope and scope.name == _SCOPE) or (span.status.is_ok and not span.events):
        return span
    return ReadableSpan(
        name=span.name,
        context=span.context,
        parent=span.parent,
        resource=span.resource,
        attributes=span.attributes,
        events=[*map(_type_only, span.events)],
        links=span.links,
        kind=span.kind,
        status=trace.Status(span.status.status_code),
        start_time=span.start_time,
        end_time=span.end_time,
        instrumentation_scope=scope,
    )


def _type_only(event: Event) -> Event:
    if event.name != "exception":
        return event
    kind = (event.attributes or {}).get("exception.type", "")
    return Event(event.name, {"exception.type": kind}, event.timestamp)
