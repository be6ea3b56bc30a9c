"""A model call in traces and metrics, under OpenTelemetry's conventions for generative AI."""

from typing import Any

from deputize.models.messages import Backend, Completion, Message, Report, Request
from deputize.telemetry import metrics
from deputize.telemetry.calls import observe, record

# Where the conventions know a provider by another name than we do.
_PROVIDERS = {"google": "gcp.gemini", "bedrock": "aws.bedrock", "mistral": "mistral_ai"}


async def chat(backend: Backend, request: Request, report: Report) -> Completion:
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
    with observe("chat", model, attributes, "CLIENT", metrics.MODEL_SECONDS, model) as call:
        record(call, "gen_ai.input.messages", lambda: [*map(_message, request.messages)])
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
        record(call, "gen_ai.output.messages", lambda: [_message(reply.as_message()) | output])
        metrics.TOKENS.labels(model, "input").inc(usage.input_tokens)
        metrics.TOKENS.labels(model, "output").inc(usage.output_tokens)
        metrics.COST.labels(model).inc(usage.cost)
        return reply


def _message(message: Message) -> dict[str, Any]:
    parts: list[dict[str, Any]]
    if message.role == "tool":
        answered = message.calls[0].id if message.calls else None
        parts = [{"type": "tool_call_response", "id": answered, "response": message.text}]
    else:
        parts = [{"type": "text", "content": message.text}] if message.text else []
        parts += [{"type": "tool_call", **call.model_dump()} for call in message.calls]
    return {"role": message.role, "parts": parts}
