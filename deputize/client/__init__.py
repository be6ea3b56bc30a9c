"""Using a network from Python."""

from deputize.client.client import Client
from deputize.client.draft import Draft
from deputize.client.task import Task

__all__ = ["Client", "Draft", "Task"]
