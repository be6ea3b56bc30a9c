"""Running an agent: a task's turns, its durable steps, and recovery after a crash."""

from deputize.runtime.context import TaskContext, earlier_files, host_of, loose_ends_of
from deputize.runtime.driver import AgentFunction, Driver, FunctionDriver
from deputize.runtime.executor import ExecutorDriver
from deputize.runtime.host import Host
from deputize.runtime.journal import Journal, results_of
from deputize.runtime.recovery import ReplicaWatcher, reconcile
from deputize.runtime.runner import TurnRunner
from deputize.runtime.turn import Turn
from deputize.runtime.workflows import detached

__all__ = [
    "AgentFunction",
    "Driver",
    "ExecutorDriver",
    "FunctionDriver",
    "Host",
    "Journal",
    "ReplicaWatcher",
    "TaskContext",
    "Turn",
    "TurnRunner",
    "detached",
    "earlier_files",
    "host_of",
    "loose_ends_of",
    "reconcile",
    "results_of",
]
