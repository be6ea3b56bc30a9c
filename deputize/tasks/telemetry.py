"""A task's life, in its trace, the metrics and the log.

The span that accepts a task is stored with it, and is the parent of all its turns. So the trace
stays one across a restart or a wait of days, with no span held open meanwhile.
"""

import logging
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from a2a.types import a2a_pb2 as pb

from deputize.protocol import INTERRUPTED, state_name
from deputize.tasks.record import Change, TaskRecord
from deputize.telemetry import logs, metrics, tracing

logger = logging.getLogger("deputize.tasks")


def span_attributes(record: TaskRecord) -> tracing.Attributes:
    return {"deputize.task.id": record.id, "gen_ai.conversation.id": record.context_id}


@contextmanager
def turn_of(agent: str, record: TaskRecord, *, recovered: bool) -> Iterator[tracing.Span]:
    if recovered:
        metrics.RECOVERED.inc()
    attributes = {
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.agent.name": agent,
        "deputize.turn": record.turn,
        "deputize.recovered": recovered,
        **span_attributes(record),
    }
    with (
        _about(record),
        tracing.continuing(tracing.restore(record.trace)),
        tracing.span(f"invoke_agent {agent}", attributes, kind="INTERNAL") as span,
    ):
        yield span


def observe_change(change: Change) -> None:
    """Listens to the task log."""
    record = change.record
    if change.new:
        metrics.ACCEPTED.inc()
        _log("Task accepted.", record)
    elif change.entries and record.ended:
        seconds = (record.updated_at - record.created_at) / 1000
        metrics.ENDED.labels(state_name(record.state)).inc()
        metrics.TASK_SECONDS.observe(seconds)
        level = logging.WARNING if record.state == pb.TASK_STATE_FAILED else logging.INFO
        _log("Task ended.", record, level, state=state_name(record.state), seconds=seconds)
    elif change.entries and change.entries[-1].state in INTERRUPTED:
        metrics.PAUSED.inc()
        _log("Task waits.", record, state=state_name(record.state))


def _log(message: str, record: TaskRecord, level: int = logging.INFO, **fields: object) -> None:
    if logger.isEnabledFor(level):
        with _about(record, **fields):
            logger.log(level, message)


def _about(record: TaskRecord, **fields: object) -> AbstractContextManager[None]:
    return logs.about(task_id=record.id, trace_id=tracing.trace_id(record.trace), **fields)
