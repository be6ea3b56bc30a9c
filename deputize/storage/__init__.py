"""A service's database, its migrations, and the replicas that share it."""

from deputize.storage.database import (
    GROUP_SIZE,
    PROCESS,
    REPLICAS,
    CommitInDoubtError,
    Database,
    storage_errors,
)
from deputize.storage.membership import Membership

__all__ = [
    "GROUP_SIZE",
    "PROCESS",
    "REPLICAS",
    "CommitInDoubtError",
    "Database",
    "Membership",
    "storage_errors",
]
