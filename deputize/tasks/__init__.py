"""Keeping tasks: their log, the messages sent to them, push notifications and retention."""

from deputize.tasks import reading
from deputize.tasks.capacity import ContendedError
from deputize.tasks.finding import (
    follows_running_task,
    referring_to,
    result_in_context,
    unfinished_with,
)
from deputize.tasks.gist import Gist, gists
from deputize.tasks.inbox import Incoming
from deputize.tasks.large_parts import split_at_large
from deputize.tasks.log import Follower, TaskLog
from deputize.tasks.push_configs import PushConfigs, Webhook
from deputize.tasks.push_sender import PushSender
from deputize.tasks.record import QUESTIONS, Change, LogEntry, Received, TaskRecord, owned
from deputize.tasks.replies import VERBATIM, names_verbatim
from deputize.tasks.retention import delete_expired
from deputize.tasks.tables import migrate, tasks
from deputize.tasks.telemetry import observe_change, span_attributes, turn_of

__all__ = [
    "QUESTIONS",
    "VERBATIM",
    "Change",
    "ContendedError",
    "Follower",
    "Gist",
    "Incoming",
    "LogEntry",
    "PushConfigs",
    "PushSender",
    "Received",
    "TaskLog",
    "TaskRecord",
    "Webhook",
    "delete_expired",
    "follows_running_task",
    "gists",
    "migrate",
    "names_verbatim",
    "observe_change",
    "owned",
    "reading",
    "referring_to",
    "result_in_context",
    "span_attributes",
    "split_at_large",
    "tasks",
    "turn_of",
    "unfinished_with",
]
