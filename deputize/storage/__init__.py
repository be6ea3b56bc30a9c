"""A service's database, its migrations, and the replicas that share it."""

from deputize.storage.database import (
    PROCESS,
    REPLICAS,
    CommitInDoubtError,
    Database,
    storage_errors,
)
from deputize.storage.membership import Membership

__all__ = [
    "PROCESS",
    "REPLICAS",
    "CommitInDoubtError",
    "Database",
    "Membership",
    "storage_errors",
]
