"""Turning tracing on, if OpenTelemetry's standard variables ask for it."""

import logging
import os
from collections.abc import Mapping

from deputize.telemetry import tracing

logger = logging.getLogger(__name__)

_OTLP = {"http/protobuf": "otlp_proto_http", "grpc": "otlp_proto_grpc"}
_EXTRA = "pip install 'deputize[otlp]'"
_INSTALL = {
    "otlp_proto_http": _EXTRA,
    "otlp_proto_grpc": f"{_EXTRA} opentelemetry-exporter-otlp-proto-grpc",
}


def wanted_exporters(environment: Mapping[str, str]) -> list[str]:
    """The exporters that the variables ask for, by the names of their entry points."""

    def otlp(option: str) -> str:
        names = (f"OTEL_EXPORTER_OTLP_TRACES_{option}", f"OTEL_EXPORTER_OTLP_{option}")
        return next(filter(None, (environment.get(name, "").strip() for name in names)), "")

    # The specification's default is to export to localhost, which nobody has asked for.
    chosen = environment.get("OTEL_TRACES_EXPORTER") or ("otlp" if otlp("ENDPOINT") else "")
    names = chosen.lower().replace(",", " ").split()
    if "none" in names or environment.get("OTEL_SDK_DISABLED", "").strip().lower() == "true":
        return []
    protocol = otlp("PROTOCOL").lower() or "http/protobuf"
    return [_OTLP.get(protocol, f"otlp {protocol}") if name == "otlp" else name for name in names]


def start_tracing(service: str) -> None:
    """A platform may set the variables for every process, so a fault here stops no service."""
    if not (names := wanted_exporters(os.environ)):
        return
    from importlib.metadata import entry_points

    installed = entry_points(group="opentelemetry_traces_exporter")
    if missing := next((name for name in names if name not in installed.names), None):
        remedy = _INSTALL.get(missing, f"no exporter {missing!r} is installed")
        logger.warning("OTEL_* variables ask for traces, but none will be sent: %s.", remedy)
        return
    from deputize.telemetry.provider import open_tracer

    try:
        tracing.use(open_tracer(service, [installed[name].load() for name in names]))
    except (ValueError, OSError, RuntimeError) as error:
        logger.warning("No traces will be sent, since an OTEL_* variable is wrong: %s", error)
