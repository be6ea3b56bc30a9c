"""Running an agent: a task's turns, its durable steps and delegations, and recovery."""

from deputize.runtime.approval import ask_approval
from deputize.runtime.context import (
    TaskContext,
    current_turn,
    earlier_files,
    host_of,
    question_for,
    steps_of,
)
from deputize.runtime.delegation import Answers, Delegation
from deputize.runtime.draft import DraftWriter
from deputize.runtime.driver import Driver, FunctionDriver
from deputize.runtime.executor import ExecutorDriver
from deputize.runtime.forwarding import Forwarding
from deputize.runtime.host import Host
from deputize.runtime.ledger import (
    Begun,
    Ended,
    Ledger,
    OpenDelegation,
    Sent,
    entries,
    pack,
    usage_by_agent,
)
from deputize.runtime.open_delegations import open_at
from deputize.runtime.recovery import ReplicaWatcher, reconcile
from deputize.runtime.relay import Relayed, announce, as_text
from deputize.runtime.runner import TurnRunner
from deputize.runtime.schedules import Schedules
from deputize.runtime.steps import PLACE, Steps
from deputize.runtime.turn import Turn
from deputize.runtime.workflows import detached

__all__ = [
    "PLACE",
    "Answers",
    "Begun",
    "Delegation",
    "DraftWriter",
    "Driver",
    "Ended",
    "ExecutorDriver",
    "Forwarding",
    "FunctionDriver",
    "Host",
    "Ledger",
    "OpenDelegation",
    "Relayed",
    "ReplicaWatcher",
    "Schedules",
    "Sent",
    "Steps",
    "TaskContext",
    "Turn",
    "TurnRunner",
    "announce",
    "as_text",
    "ask_approval",
    "current_turn",
    "detached",
    "earlier_files",
    "entries",
    "host_of",
    "open_at",
    "pack",
    "question_for",
    "reconcile",
    "steps_of",
    "usage_by_agent",
]
