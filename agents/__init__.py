"""The planner, the worker and the reviewer: three services built on the public API."""
