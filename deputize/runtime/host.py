"""What a running service lends to its tasks."""

from dataclasses import dataclass

from deputize.auth.vault import Vault
from deputize.remote.outbound import Outbound
from deputize.settings import Settings
from deputize.storage import Database
from deputize.tasks import TaskLog


@dataclass(kw_only=True)
class Host:
    settings: Settings
    name: str
    url: str
    """Its public address, which is also the audience of its tokens."""
    database: Database
    log: TaskLog
    outbound: Outbound
    vault: Vault
    network: str = ""
    """The name of the network whose tokens it issues, if it is an orchestrator."""
