"""A service's database, its migrations, and the replicas that share it."""

from deputize.storage.database import (
    GROUP_SIZE,
    REPLICAS,
    CommitInDoubtError,
    Database,
    storage_errors,
)
from deputize.storage.engines import this_process, upsert
from deputize.storage.membership import Membership

__all__ = [
    "GROUP_SIZE",
    "REPLICAS",
    "CommitInDoubtError",
    "Database",
    "Membership",
    "storage_errors",
    "this_process",
    "upsert",
]
