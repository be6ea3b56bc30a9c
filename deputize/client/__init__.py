"""Using a network from Python."""

from deputize.client.client import Client
from deputize.client.task import Task

__all__ = ["Client", "Task"]
