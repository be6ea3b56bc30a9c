"""What `/metrics` shows. No label is a caller's to choose, or names a caller or a task."""

from prometheus_client import Counter, Gauge, Histogram

_BUCKETS = (0.01, 0.05, 0.25, 1, 2.5, 5, 15, 60, 300, 1800)


def _seconds(name: str, meaning: str, *labels: str) -> Histogram:
    return Histogram(f"deputize_{name}_seconds", meaning, labels, buckets=_BUCKETS)


ACCEPTED = Counter("deputize_tasks_accepted", "Tasks that were accepted.")
ENDED = Counter("deputize_tasks_ended", "Tasks that reached a terminal state.", ["state"])
PAUSED = Counter("deputize_tasks_paused", "Times that a task began to wait for a person.")
RECOVERED = Counter("deputize_tasks_recovered", "Times that a task was resumed after a stop.")
RUNNING = Gauge("deputize_tasks_running", "Tasks that this process is working on.")
STREAMS = Gauge("deputize_streams_open", "Requests that are waiting for a task's events.")
REFUSED = Counter("deputize_requests_refused", "Requests turned away, by status.", ["status"])
TASK_SECONDS = _seconds("task", "From a task's acceptance to its end, with any wait for a person.")
DELEGATION_SECONDS = _seconds("delegation", "From a message to an agent to its outcome.", "outcome")
MODEL_SECONDS = _seconds("model_call", "Each try of a model call.", "model", "outcome")
TOOL_SECONDS = _seconds("tool_call", "Each tool call that ran.", "tool", "outcome")
TOKENS = Counter("deputize_model_tokens", "Tokens read and written.", ["model", "type"])
COST = Counter("deputize_model_cost_dollars", "Spent, where the price is known.", ["model"])
