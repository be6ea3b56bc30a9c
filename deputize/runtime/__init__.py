"""Running an agent: a task's turns, its durable steps and delegations, and recovery."""

from deputize.runtime.context import (
    TaskContext,
    current_turn,
    earlier_files,
    host_of,
    question_for,
    steps_of,
)
from deputize.runtime.delegation import Answers, Delegation
from deputize.runtime.draft import Draft
from deputize.runtime.driver import Driver, FunctionDriver
from deputize.runtime.executor import ExecutorDriver
from deputize.runtime.host import Host
from deputize.runtime.ledger import Ended, Ledger, Sent, entries, pack
from deputize.runtime.recovery import ReplicaWatcher, reconcile
from deputize.runtime.relay import Relayed, announce, as_text, ask_approval
from deputize.runtime.runner import TurnRunner
from deputize.runtime.steps import PLACE, Steps
from deputize.runtime.turn import Turn
from deputize.runtime.workflows import detached

__all__ = [
    "PLACE",
    "Answers",
    "Delegation",
    "Draft",
    "Driver",
    "Ended",
    "ExecutorDriver",
    "FunctionDriver",
    "Host",
    "Ledger",
    "Relayed",
    "ReplicaWatcher",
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
    "pack",
    "question_for",
    "reconcile",
    "steps_of",
]
